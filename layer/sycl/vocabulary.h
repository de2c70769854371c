#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layer/os/library.h"

namespace clwitness::layer::sycl {

struct QueueProperties {
  std::uint32_t type = 0;
  void* next = nullptr;
  std::uint32_t flags = 0;
};

// Unified Runtime moves parameters and renumbers its constants without changing its version. But
// each release can print its own calls and constants by name, so this asks the release in use.
class Vocabulary {
 public:
  explicit Vocabulary(os::Library loader) : loader_(loader) {}

  // The names of a function's parameters, in order. Empty unless the release gives `name` the
  // number `function`.
  std::vector<std::string> parameters(std::uint32_t function, std::string_view name) const;

  // `printer` is the release's function for the enumeration, such as "urPrintDeviceInfo".
  std::optional<std::uint32_t> value_of(const char* printer, std::string_view name) const;
  std::string name_of(const char* printer, std::uint32_t value) const;

  // Whether the release lays ur_queue_properties_t out as QueueProperties is.
  bool reads_as_profiling(const QueueProperties& properties) const;

 private:
  os::Library loader_;
};

}  // namespace clwitness::layer::sycl
