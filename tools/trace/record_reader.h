#pragma once

#include <cstdint>
#include <memory>

#include "clwitness/v1/trace.pb.h"
#include "tools/base/progress.h"
#include "tools/trace/chunk_index.h"

namespace clwitness {

// Takes the records of all writers in time order.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // The writer's following records come from this chunk.
  virtual void on_chunk(std::uint32_t writer, const ChunkEntry& chunk) = 0;
  virtual void on_record(std::uint32_t writer, std::uint64_t time, const v1::Record& record) = 0;
  virtual void on_writer_end(std::uint32_t writer, const ChunkEntry& last_chunk) = 0;
};

// Parses the indexed chunks and merges them on one thread, while the sink takes them on the calling
// one. Damage found on the way is added to `integrity`.
void merge_records(InputFile& file, const ChunkIndex& index, RecordSink& sink, Integrity& integrity,
                   Progress* progress);

}  // namespace clwitness
