#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The parts of the format that lie below protobuf's parser: field boundaries and seals.
namespace clwitness {

inline constexpr std::string_view kMagic = "clwitness trace";
inline constexpr std::uint32_t kMajorVersion = 1;
inline constexpr std::uint32_t kMinorVersion = 2;
inline constexpr std::size_t kChunkAlignment = 4096;
// A chunk's seal and open call take this many bytes; the seal covers what follows them.
inline constexpr std::size_t kSealedFrom = 18;

// Where a protobuf field ends, known from its first few bytes.
struct FieldSpan {
  std::uint32_t number = 0;
  bool delimited = false;
  std::uint64_t head = 0;  // the tag, and the length or value
  std::uint64_t body = 0;

  std::uint64_t size() const { return head + body; }
};

inline constexpr std::size_t kMaxFieldHead = 15;

// Absent when `bytes` does not begin with the head of a field.
std::optional<FieldSpan> field_at(std::string_view bytes);

std::uint64_t seal_of(std::string_view covered);

}  // namespace clwitness
