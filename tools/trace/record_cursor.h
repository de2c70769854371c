#pragma once

#include <protozero/pbf_reader.hpp>
#include <span>
#include <string>
#include <string_view>

#include "tools/trace/chunk_index.h"

namespace clwitness {

// One writer's place among its records.
class RecordCursor {
 public:
  explicit RecordCursor(std::span<const ChunkEntry> chunks)
      : unread_(chunks), time_(chunks.front().head.start_time()) {}

  // Moves to just before the first record of the next chunk, if there is one.
  bool next_chunk(InputFile& file) {
    record_ = {};
    std::string().swap(bytes_);
    if (unread_.empty()) return false;
    chunk_ = &unread_.front();
    unread_ = unread_.subspan(1);
    bytes_ = file.read(chunk_->begin, chunk_->end - chunk_->begin);
    // If the file has shrunk meanwhile, the zeros count as damage.
    bytes_.resize(chunk_->end - chunk_->begin);
    rest_ = protozero::pbf_reader(bytes_);
    time_ = chunk_->head.start_time();
    return true;
  }

  // False at the end of the chunk. Bytes that are no record throw protozero::exception.
  bool next_record() {
    using Wire = protozero::pbf_wire_type;
    unread_bytes_ = rest_.length();
    if (!rest_.next(v1::Chunk::kRecordsFieldNumber, Wire::length_delimited)) return false;
    record_ = rest_.get_view();
    kind_ = 0;
    for (protozero::pbf_reader field(record_); field.next();) {
      if (field.tag() == v1::Record::kTimeDeltaFieldNumber && field.wire_type() == Wire::varint) {
        time_ += field.get_uint64();
      } else if (field.tag() <= kLastShortTag && field.wire_type() == Wire::length_delimited) {
        kind_ = field.tag();
        body_ = field.get_view();
      } else {
        field.skip();
      }
    }
    return true;
  }

  const ChunkEntry& chunk() const { return *chunk_; }
  bool at_record() const { return record_.data() != nullptr; }
  std::uint64_t offset() const { return chunk_->end - unread_bytes_; }
  std::uint64_t time() const { return time_; }
  std::string_view record() const { return {record_.data(), record_.size()}; }
  // The field number and bytes of its body. The kind is 0 for the rarer ones, which have long tags.
  std::uint32_t kind() const { return kind_; }
  std::string_view body() const { return {body_.data(), body_.size()}; }

 private:
  static constexpr std::uint32_t kLastShortTag = 15;

  std::span<const ChunkEntry> unread_;
  const ChunkEntry* chunk_ = nullptr;
  std::string bytes_;
  protozero::pbf_reader rest_;
  std::size_t unread_bytes_ = 0;  // of the chunk, with the current record
  protozero::data_view record_;
  protozero::data_view body_;
  std::uint32_t kind_ = 0;
  std::uint64_t time_;
};

}  // namespace clwitness
