#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "layer/os/lock.h"
#include "layer/os/process.h"

namespace clwitness::layer {

// Handles are aligned addresses, so only the high bits of the product are well mixed.
inline std::uint64_t hash_handle(const void* handle) {
  return reinterpret_cast<std::uintptr_t>(handle) * 0x9E3779B97F4A7C15ULL >> 32;
}

// What the layer knows of the program's objects of one kind, in bounded memory.
//
// Each bucket has its own lock, so threads that use different objects share nothing. A full bucket
// forgets an entry, as happens to a program that leaks; the object is then merely unknown.
// The functions passed in run under the bucket's lock, and must not call a driver.
template <typename Value, std::size_t kBuckets>
class HandleTable {
 public:
  bool allocate() {
    if (buckets_ != nullptr) return true;
    buckets_ = static_cast<Bucket*>(os::allocate_zeroed_pages(kBytes));
    return buckets_ != nullptr;
  }
  void clear() {
    if (buckets_ != nullptr) os::zero_pages(buckets_, kBytes);
  }

  // Calls `use` on the handle's entry, if there is one.
  template <typename Use>
  void with(const void* handle, Use use) {
    erase_if(handle, [&](Value& value) {
      use(value);
      return false;
    });
  }

  // A zeroed value when the handle is unknown.
  Value get(const void* handle) {
    Value copy{};
    with(handle, [&](const Value& value) { copy = value; });
    return copy;
  }

  // Calls `use` on the handle's entry, which is zeroed if it is new.
  template <typename Use>
  void with_new_or_old(const void* handle, Use use) {
    if (handle == nullptr) return;
    Bucket& bucket = bucket_of(handle);
    const Locked locked(bucket.lock);
    std::size_t way = bucket.way_of(handle);
    if (way == kWays) {
      way = bucket.way_of(nullptr);
      if (way == kWays) way = bucket.evictions++ % kWays;
      bucket.handles[way] = handle;
      bucket.values[way] = {};
    }
    use(bucket.values[way]);
  }

  void set(const void* handle, const Value& value) {
    with_new_or_old(handle, [&](Value& entry) { entry = value; });
  }

  template <typename Done>
  void erase_if(const void* handle, Done done) {
    if (handle == nullptr) return;
    Bucket& bucket = bucket_of(handle);
    const Locked locked(bucket.lock);
    const std::size_t way = bucket.way_of(handle);
    if (way != kWays && done(bucket.values[way])) bucket.handles[way] = nullptr;
  }

 private:
  static constexpr std::size_t kWays = 7;
  static_assert(std::has_single_bit(kBuckets));

  struct alignas(64) Bucket {
    Lock lock;
    std::uint32_t evictions;
    std::array<const void*, kWays> handles;
    std::array<Value, kWays> values;

    std::size_t way_of(const void* handle) const {
      std::size_t way = 0;
      while (way < kWays && handles[way] != handle) ++way;
      return way;
    }
  };
  static constexpr std::size_t kBytes = kBuckets * sizeof(Bucket);

  Bucket& bucket_of(const void* handle) { return buckets_[hash_handle(handle) * kBuckets >> 32]; }

  Bucket* buckets_ = nullptr;
};

}  // namespace clwitness::layer
