#include "tools/model/error_name.h"

#include <algorithm>
#include <iterator>

namespace clwitness {
namespace {

struct NamedError {
  std::int32_t code;
  const char* name;
};

// From CL/cl.h, where errors come before the other negative constants.
constexpr NamedError kNamedErrors[] = {
#include "named_errors.inc"
};

}  // namespace

std::string error_name(std::int32_t code) {
  const NamedError* found = std::ranges::find(kNamedErrors, code, &NamedError::code);
  if (found != std::end(kNamedErrors)) return found->name;
  // OpenCL's errors are negative, and a SYCL runtime's positive.
  return (code < 0 ? "error " : "ur_result_t ") + std::to_string(code);
}

std::string error_name(const Command& command) {
  const std::int32_t code = command.result != 0 ? command.result : command.status;
  return code != 0 ? error_name(code) : "";
}

}  // namespace clwitness
