#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace clwitness::layer {

// What a Kernel record says.
struct KernelName {
  std::string text;
  std::uint64_t program = 0;
  std::uint64_t build = 0;
  // A hash of the rest, which stands for the kernel in a Shape. Never 0.
  std::uint64_t key = 0;
};

// Only tables of a fixed size hold these, so a program may make kernels without end.
using SharedKernelName = std::shared_ptr<const KernelName>;

SharedKernelName make_kernel_name(std::string_view text, std::uint64_t program = 0,
                                  std::uint64_t build = 0);

}  // namespace clwitness::layer
