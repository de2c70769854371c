#include "layer/core/kernel_name.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "layer/core/encoder.h"

namespace clwitness::layer {

SharedKernelName make_kernel_name(std::string_view text, std::uint64_t program,
                                  std::uint64_t build) {
  const std::uint64_t key = XXH3_64bits_withSeed(text.data(), text.size(), program + build) | 1;
  return std::make_shared<const KernelName>(
      KernelName{std::string(text.substr(0, kMaxTextBytes)), program, build, key});
}

}  // namespace clwitness::layer
