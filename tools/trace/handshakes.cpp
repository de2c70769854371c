#include "tools/trace/handshakes.h"

#include <fmt/core.h>

#include <fstream>

#include "tools/base/error.h"
#include "tools/trace/chunk_index.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {

void append_handshakes(const std::filesystem::path& trace, std::span<const Handshake> handshakes) {
  if (handshakes.empty()) return;
  InputFile input(trace);
  const auto writers = index_chunks(input).writers;
  v1::Chunk chunk;
  chunk.set_writer(writers.empty() ? 0 : writers.rbegin()->first + 1);
  v1::Handshake& record = *chunk.add_records()->mutable_handshake();
  std::ofstream file(trace, std::ios::binary | std::ios::app);
  for (const Handshake& handshake : handshakes) {
    chunk.set_start_time(handshake.running_until);
    record.set_command(handshake.command);
    record.set_duration(handshake.running_until - handshake.running_from);
    file << encode_chunk(chunk);
    chunk.set_sequence(chunk.sequence() + 1);
  }
  if (!file.flush()) throw InputError(fmt::format("cannot add to {}", trace.string()));
}

}  // namespace clwitness
