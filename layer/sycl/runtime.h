#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "layer/core/records.h"
#include "layer/sycl/vocabulary.h"

namespace clwitness::layer::sycl {

// Any of Unified Runtime's objects.
using Handle = void*;
// A ur_result_t.
using Result = std::int32_t;
inline constexpr Result kSuccess = 0;

// The values that the release in use gives to the constants that the recorder needs.
struct Constants {
  std::uint32_t out_of_order_flag, profiling_flag, discard_events_flag;
  std::uint32_t queue_properties_type, kernel_name;
  std::uint32_t execution_status;
  std::array<std::uint32_t, 4> statuses;          // complete, running, submitted, queued
  std::array<std::uint32_t, kCounters> counters;  // in the trace's order
};

// The recorder's own calls into Unified Runtime. The subscriber is told of them like any others.
class Runtime {
 public:
  // `caller` lies in the library that announced a call. Null, after a warning, when its release
  // cannot be understood.
  static const Runtime* open(const void* caller);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  const Constants& constants() const { return constants_; }

  // In the trace's terms: 0 for complete, and negative for failed.
  std::int32_t trace_status(std::uint32_t status) const;
  // An event whose status is not given seems unfinished.
  std::int32_t status_of(Handle event) const;
  Result read_counter(Handle event, std::size_t counter, std::uint64_t& value) const;
  bool retain_event(Handle event) const { return retain_event_(event) == kSuccess; }
  void release_event(Handle event) const { release_event_(event); }

  // Without its id.
  DeviceRecord describe_device(Handle device) const;
  std::string kernel_name(Handle kernel) const;
  bool supports_profiling(Handle device) const;
  bool shares_host_memory(Handle device) const;

 private:
  using Query = Result (*)(Handle, std::uint32_t name, std::size_t room, void*, std::size_t* size);
  using Action = Result (*)(Handle);

  explicit Runtime(os::Library loader) : loader_(loader), vocabulary_(loader) {}

  // Each gives the name of what the release lacks, or nothing.
  std::string find_functions();
  std::string find_constants();
  std::string start_own_copy();

  // By the name of the constant, which is slow.
  std::string device_info(Handle device, std::string_view name) const;
  std::string platform_info(Handle platform, std::string_view name) const;

  os::Library loader_;
  Vocabulary vocabulary_;
  Constants constants_{};
  Query query_platform_ = nullptr;
  Query query_device_ = nullptr;
  Query query_kernel_ = nullptr;
  Query query_event_ = nullptr;
  Query query_counter_ = nullptr;
  Action retain_event_ = nullptr;
  Action release_event_ = nullptr;
};

// Null until the first call that has a hook.
inline std::atomic<const Runtime*> open_runtime{nullptr};
inline const Runtime& runtime() { return *open_runtime.load(std::memory_order_relaxed); }

}  // namespace clwitness::layer::sycl
