#include "layer/core/trace_header.h"

namespace clwitness::layer {

TraceHeader::Encoded TraceHeader::encode(std::size_t page_size) const {
  using field::Header;
  Encoded encoded{};
  char* start = encoded.buffer.data();
  Encoder out(start);
  out.nested(field::Trace::kHeader, encoded.buffer.size() - 2 * kHeadBytes, [&] {
    out.text(Header::kMagic, "clwitness trace");
    out.number(Header::kMajorVersion, 1);
    out.number(Header::kMinorVersion, 2);
    out.fixed(Header::kEnding, static_cast<std::uint32_t>(ending));
    out.fixed(Header::kErrorNumber, error_number);
    encoded.unrecorded_commands_offset =
        out.fixed(Header::kUnrecordedCommands, unrecorded_commands) - start;
    out.fixed(Header::kFileSize, file_size);
    out.fixed(Header::kRingSize, ring_size);
    out.fixed(Header::kOverwrittenCommands, overwritten_commands);
    out.fixed(Header::kOverwrittenUntil, overwritten_until);
  });
  encoded.size = out.cursor() - start + kHeadBytes;
  store(out.cursor(), field_head(field::Trace::kFree, page_size - encoded.size));
  return encoded;
}

}  // namespace clwitness::layer
