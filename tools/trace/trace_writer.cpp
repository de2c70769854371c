#include "tools/trace/trace_writer.h"

#include <protozero/pbf_writer.hpp>

#include "tools/trace/framing.h"
#include "tools/trace/limits.h"

namespace clwitness {
namespace {

constexpr std::size_t kWrittenChunkBytes = 128U << 10;

std::string as_field(std::uint32_t number, const std::string& body) {
  std::string field;
  protozero::pbf_writer(field).add_message(number, body);
  return field;
}

}  // namespace

// These two use protozero, since libprotobuf would leave out the fixed fields that are zero.
std::string encode_header(v1::Ending ending, std::uint64_t file_size) {
  std::string body;
  protozero::pbf_writer header(body);
  header.add_string(v1::Header::kMagicFieldNumber, kMagic.data(), kMagic.size());
  header.add_uint32(v1::Header::kMajorVersionFieldNumber, kMajorVersion);
  header.add_uint32(v1::Header::kMinorVersionFieldNumber, kMinorVersion);
  header.add_fixed32(v1::Header::kEndingFieldNumber, ending);
  header.add_fixed64(v1::Header::kFileSizeFieldNumber, file_size);
  return as_field(v1::Trace::kHeaderFieldNumber, body);
}

std::string encode_chunk(const v1::Chunk& chunk) {
  constexpr std::size_t kFixedFieldBytes = kSealedFrom / 2;
  std::string covered = chunk.SerializeAsString();
  covered.erase(0, kFixedFieldBytes * ((chunk.seal() != 0) + (chunk.open_call() != 0)));
  std::string body;
  protozero::pbf_writer slots(body);
  slots.add_fixed64(v1::Chunk::kSealFieldNumber, seal_of(covered));
  slots.add_fixed64(v1::Chunk::kOpenCallFieldNumber, chunk.open_call());
  return as_field(v1::Trace::kChunksFieldNumber, body + covered);
}

TraceWriter::TraceWriter(const std::filesystem::path& file) : output_(file) {
  const std::string header = encode_header(v1::ENDING_CLOSED, 0);
  output_.write(header);
  file_size_ = header.size();
  chunk_.set_writer(1);
}

void TraceWriter::add(const v1::Record& record) {
  const std::size_t size = record.ByteSizeLong();
  limits::require(size, limits::kChunkBytes / 2, "bytes in one record");
  *chunk_.add_records() = record;
  rows_ += record.has_table_row() ? 1 : 0;
  chunk_bytes_ += size + 2;
  if (chunk_bytes_ >= kWrittenChunkBytes) write_chunk();
}

void TraceWriter::write_chunk() {
  const std::string bytes = encode_chunk(chunk_);
  output_.write(bytes);
  file_size_ += bytes.size();
  chunk_.clear_records();
  chunk_.set_sequence(chunk_.sequence() + 1);
  chunk_.set_first_event(rows_);
  chunk_bytes_ = 0;
}

// Among records of one time, those of the lowest writer come first.
void TraceWriter::commit(std::span<const v1::Record> first) {
  if (chunk_bytes_ > 0) write_chunk();
  chunk_.Clear();
  chunk_.mutable_records()->Add(first.begin(), first.end());
  write_chunk();
  std::rewind(output_.stream());
  output_.write(encode_header(v1::ENDING_CLOSED, file_size_));
  output_.commit();
}

}  // namespace clwitness
