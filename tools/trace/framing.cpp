#include "tools/trace/framing.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <protozero/exception.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

namespace clwitness {

std::optional<FieldSpan> field_at(std::string_view bytes) try {
  using protozero::pbf_wire_type;
  const char* cursor = bytes.data();
  const char* const end = cursor + bytes.size();
  const std::uint64_t tag = protozero::decode_varint(&cursor, end);
  if (tag < 8 || tag > UINT32_MAX) return std::nullopt;

  FieldSpan field{.number = static_cast<std::uint32_t>(tag >> 3)};
  switch (static_cast<pbf_wire_type>(tag & 7)) {
    case pbf_wire_type::varint:
      protozero::skip_varint(&cursor, end);
      break;
    case pbf_wire_type::fixed64:
      field.body = 8;
      break;
    case pbf_wire_type::fixed32:
      field.body = 4;
      break;
    case pbf_wire_type::length_delimited:
      field.delimited = true;
      field.body = protozero::decode_varint(&cursor, end);
      if (field.body > INT32_MAX) return std::nullopt;
      break;
    default:
      return std::nullopt;
  }
  field.head = cursor - bytes.data();
  return field;
} catch (const protozero::exception&) {
  return std::nullopt;
}

std::uint64_t seal_of(std::string_view covered) {
  const auto hash = static_cast<std::uint32_t>(XXH3_64bits(covered.data(), covered.size()));
  return std::uint64_t{covered.size()} << 32 | hash;
}

}  // namespace clwitness
