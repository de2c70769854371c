#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/verdict/verdict.h"

namespace clwitness {

using Json = nlohmann::ordered_json;

template <typename Value, typename Result = Json>
Result or_null(const std::optional<Value>& value) {
  return value ? Result(*value) : Result();
}

// As every subcommand prints it. ASCII only, so that no name can act on a terminal.
std::string json_text(const Json& json);

// The object that check prints. Other subcommands add their own keys to it.
Json verdict_json(const RunVerdict& run);

Json finding_json(const Finding& finding);

}  // namespace clwitness
