#pragma once

#include "tools/render/render.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

template <typename Value, typename Result = Json>
Result or_null(const std::optional<Value>& value) {
  return value ? Result(*value) : Result();
}

// The object that check prints. Other subcommands add their own keys to it.
Json verdict_json(const RunVerdict& run);

Json finding_json(const Finding& finding);

}  // namespace clwitness
