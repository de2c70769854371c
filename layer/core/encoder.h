#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <protozero/varint.hpp>
#include <string_view>

namespace clwitness::layer {

static_assert(std::endian::native == std::endian::little, "fixed-width fields are copied as is");

// A tag and the longest varint.
inline constexpr std::size_t kNumberBytes = 12;
// A one-byte tag and a length stretched to three bytes, which one store can replace.
inline constexpr std::size_t kHeadBytes = 4;
inline constexpr std::size_t kMaxTextBytes = 1024;
inline constexpr std::size_t kTextFieldBytes = kHeadBytes + kMaxTextBytes;
// Later fields have tags of two bytes.
inline constexpr int kLastShortField = 15;

constexpr std::uint32_t delimited_tag(int field) { return field << 3 | 2; }

// The first kHeadBytes of a field with `size` bytes after them; `size` is below 2 MiB,
// and `field` at most kLastShortField.
constexpr std::uint32_t field_head(int field, std::size_t size) {
  // Each sum moves the higher bits up by one, to leave seven in a byte.
  size += size & ~std::size_t{0x7F};
  size += size & ~std::size_t{0x7FFF};
  return delimited_tag(field) | size << 8 | 0x808000;
}

// Neither needs an aligned address.
template <typename Word>
void store(void* at, Word word) {
  std::memcpy(at, &word, sizeof word);
}

template <typename Word>
Word load(const void* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Another process that reads the file sees the stores before this no later than those after it.
// ThreadSanitizer, which GCC says cannot follow a fence, sees no such reader anyway.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wtsan"
inline void publish_earlier_stores() { std::atomic_thread_fence(std::memory_order_release); }
#pragma GCC diagnostic pop

// Writes protobuf fields, numbered below 2048, into memory that the caller has found room in.
// protozero's own writer is not used: it appends to a growing buffer and cannot work in place.
class Encoder {
 public:
  explicit Encoder(char* start) : cursor_(start) {}
  char* cursor() const { return cursor_; }

  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) *cursor_++ = static_cast<char>(value | 0x80);
    *cursor_++ = static_cast<char>(value);
  }
  void signed_varint(std::int64_t value) { varint(protozero::encode_zigzag64(value)); }

  void present_number(int field, std::uint64_t value) {
    varint(field << 3);
    varint(value);
  }
  // Leaves out a zero, as proto3 does.
  template <typename Value>
  void number(int field, Value value) {
    if (value != Value{}) present_number(field, static_cast<std::uint64_t>(value));
  }
  void signed_number(int field, std::int64_t value) {
    number(field, protozero::encode_zigzag64(value));
  }

  // Returns where the value lies.
  template <typename Word>
  char* fixed(int field, Word value) {
    varint(field << 3 | (sizeof value == 8 ? 1 : 5));
    char* at = cursor_;
    store(at, value);
    cursor_ = at + sizeof value;
    return at;
  }

  // Cut at kMaxTextBytes.
  void text(int field, std::string_view value) {
    if (value.empty()) return;
    value = value.substr(0, kMaxTextBytes);
    varint(delimited_tag(field));
    varint(value.size());
    cursor_ += value.copy(cursor_, value.size());
  }

  // A message or packed list of at most `bound` bytes, which `fill` writes through this encoder.
  template <typename Fill>
  [[gnu::always_inline]] void nested(int field, std::size_t bound, Fill fill) {
    varint(delimited_tag(field));
    char* length = cursor_;
    const bool brief = bound < 0x80;
    cursor_ += brief ? 1 : kHeadBytes - 1;
    const char* content = cursor_;
    fill();
    const std::size_t size = cursor_ - content;
    if (brief) {
      *length = static_cast<char>(size);
    } else {
      const std::uint32_t stretched = field_head(0, size) >> 8;
      std::memcpy(length, &stretched, kHeadBytes - 1);
    }
  }

  // Steps over bytes that are in place already.
  void skip(std::size_t size) { cursor_ += size; }

  // A packed list of `item(0)` to `item(count - 1)`.
  template <typename Item>
  [[gnu::always_inline]] void list(int field, std::size_t count, Item item) {
    if (count == 0) return;
    nested(field, count * protozero::max_varint_length, [&] {
      for (std::size_t i = 0; i < count; ++i) varint(item(i));
    });
  }

 private:
  char* cursor_;
};

}  // namespace clwitness::layer
