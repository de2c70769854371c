#pragma once

#include <cstdint>

namespace clwitness::layer::sycl {

// XPTI's function_with_args_t, as Unified Runtime fills it in.
struct Announcement {
  std::uint32_t function_id;
  const char* function_name;
  void* const* arguments;  // a pointer to each
  const std::int32_t* result;
};

// False when the recorder cannot work.
bool start_subscriber();

void call_begins(const Announcement& announcement) noexcept;
void call_ends(const Announcement& announcement) noexcept;

}  // namespace clwitness::layer::sycl
