#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "layer/sycl/call.h"

namespace clwitness::layer::sycl {

// For the trace's Process record.
std::vector<FunctionName> function_names();

// Null when the recorder has no hook for it.
const Function* find_function(std::string_view name);

// Nothing when the release does not name all that the hook reads.
std::optional<Signature> read_signature(const Function& function, std::uint32_t id,
                                        const Vocabulary& vocabulary);

}  // namespace clwitness::layer::sycl
