#pragma once

#include <array>
#include <string_view>

#include "layer/core/encoder.h"
#include "layer/core/fields.h"

namespace clwitness::layer {

// The first bytes of a trace. Their number never changes, so they are written again in place.
struct TraceHeader {
  Ending ending = Ending::kNone;
  std::uint32_t error_number = 0;
  std::uint64_t unrecorded_commands = 0;
  std::uint64_t file_size = 0;
  std::uint64_t ring_size = 0;
  std::uint64_t overwritten_commands = 0;
  std::uint64_t overwritten_until = 0;

  struct Encoded {
    std::array<char, 128> buffer;
    std::size_t size;
    std::size_t unrecorded_commands_offset;

    std::string_view bytes() const { return {buffer.data(), size}; }
  };

  // Followed by the head of a `free` field that ends at `page_size`.
  Encoded encode(std::size_t page_size) const;
};

}  // namespace clwitness::layer
