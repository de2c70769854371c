#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>

#include "tools/base/error.h"
#include "tools/base/text.h"

// What the reader takes. docs/exchange.md lists these for users.
namespace clwitness::limits {

inline constexpr std::uint64_t kChunkBytes = 2U << 20;
inline constexpr std::uint64_t kChunks = 1U << 20;
inline constexpr std::uint64_t kHeldBytes = 1ULL << 32;  // one chunk of each writer
inline constexpr std::uint64_t kWriters = 1U << 16;
inline constexpr std::uint64_t kCommandTypes = 128;
inline constexpr std::uint64_t kTimeSpan = 1ULL << 58;

// Past these, input is shortened instead of refused.
inline constexpr std::uint64_t kDevices = 256;
inline constexpr std::size_t kRegionDepth = 64;
inline constexpr std::size_t kTextBytes = 1024;

inline void require(std::uint64_t amount, std::uint64_t limit, std::string_view what) {
  if (amount <= limit) return;
  throw InputError(fmt::format("past the reader's limit of {} {}", grouped(limit), what));
}

}  // namespace clwitness::limits
