#include "tools/trace/handshakes.h"

#include <fmt/core.h>

#include <fstream>

#include "tools/base/error.h"
#include "tools/trace/chunk_index.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {
namespace {

std::uint32_t unused_writer(const std::filesystem::path& trace) {
  InputFile file(trace);
  const ChunkIndex index = index_chunks(file);
  return index.writers.empty() ? 0 : index.writers.rbegin()->first + 1;
}

}  // namespace

void append_handshakes(const std::filesystem::path& trace, std::span<const Handshake> handshakes) {
  constexpr int kRecordsInChunk = 4096;
  if (handshakes.empty()) return;
  v1::Chunk chunk;
  chunk.set_writer(unused_writer(trace));
  std::ofstream file(trace, std::ios::binary | std::ios::app);
  std::uint64_t time = 0;
  for (const Handshake& handshake : handshakes) {
    if (chunk.records().empty()) chunk.set_start_time(time = handshake.running_until);
    v1::Record& record = *chunk.add_records();
    record.set_time_delta(handshake.running_until - time);
    record.mutable_handshake()->set_command(handshake.command);
    record.mutable_handshake()->set_duration(handshake.running_until - handshake.running_from);
    time = handshake.running_until;
    if (chunk.records_size() < kRecordsInChunk && &handshake != &handshakes.back()) continue;
    file << encode_chunk(chunk);
    chunk.clear_records();
    chunk.set_sequence(chunk.sequence() + 1);
  }
  if (!file.flush()) throw InputError(fmt::format("cannot add to {}", trace.string()));
}

}  // namespace clwitness
