#pragma once

#include <array>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <span>
#include <string_view>

namespace clwitness {

// The fields of a small message, by number. For the records that come with every command, this is
// several times faster than libprotobuf. Bytes that are no message throw protozero::exception.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : message_(bytes.data(), bytes.size()) {
    for (protozero::pbf_reader field = message_; field.next();) {
      const std::uint32_t number = field.tag();
      const bool known = number < values_.size();
      if (known) present_ |= 1U << number;
      if (known && field.wire_type() == Wire::varint) {
        values_[number] = field.get_uint64();
      } else if (known && field.wire_type() == Wire::fixed64) {
        values_[number] = field.get_fixed64();
      } else {
        field.skip();
      }
    }
  }

  bool has(int number) const { return (present_ >> number & 1) != 0; }
  std::uint64_t uint64(int number) const { return values_[number]; }
  std::uint32_t uint32(int number) const { return static_cast<std::uint32_t>(values_[number]); }
  std::int32_t sint32(int number) const { return protozero::decode_zigzag32(uint32(number)); }

  std::string_view bytes(int number) const {
    protozero::pbf_reader field = message_;
    if (!has(number) || !field.next(number, Wire::length_delimited)) return {};
    const protozero::data_view view = field.get_view();
    return {view.data(), view.size()};
  }

  // Visits the varints of a repeated field, packed or not.
  template <typename Visit>
  void for_each(int number, Visit visit) const {
    for (protozero::pbf_reader field = message_; has(number) && field.next(number);) {
      if (field.wire_type() == Wire::length_delimited) {
        const protozero::data_view packed = field.get_view();
        const char* const end = packed.data() + packed.size();
        for (const char* at = packed.data(); at != end;) visit(protozero::decode_varint(&at, end));
      } else if (field.wire_type() == Wire::varint) {
        visit(field.get_uint64());
      } else {
        field.skip();
      }
    }
  }

  // Takes as many of them as fit, and returns their count.
  std::size_t read_into(int number, std::span<std::uint64_t> values) const {
    std::size_t count = 0;
    for_each(number, [&](std::uint64_t value) {
      if (count < values.size()) values[count++] = value;
    });
    return count;
  }

 private:
  using Wire = protozero::pbf_wire_type;

  protozero::pbf_reader message_;
  std::array<std::uint64_t, 12> values_{};
  std::uint32_t present_ = 0;
};

}  // namespace clwitness
