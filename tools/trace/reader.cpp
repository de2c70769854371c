#include "tools/trace/reader.h"

#include <google/protobuf/stubs/logging.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/os/system.h"
#include "tools/trace/kept_sources.h"
#include "tools/trace/record_decoder.h"

namespace clwitness {

namespace {

Table decode_trace(const std::filesystem::path& file, InputFile input, Progress* progress) {
  // What protobuf cannot parse is reported as damage, in our own words.
  const google::protobuf::LogSilencer quiet;
  if (is_open_ring(input)) {
    input = InputFile::temporary([&](const auto& copy) { copy_ring(file, copy); });
  }
  const ChunkIndex index = index_chunks(input);

  Table table;
  TraceInfo& info = table.info = {.path = valid_utf8(file.string()), .integrity = index.integrity};
  info.commands.lost = index.unrecorded_commands + index.integrity.overwritten;
  info.process.host_origin = index.writers.empty() ? 0 : UINT64_MAX;
  for (const auto& [writer, chunks] : index.writers) {
    info.process.host_origin = std::min(info.process.host_origin, chunks.front().start_time);
  }

  RecordDecoder decoder(table, index.overwritten_until);
  merge_records(input, index, decoder, info.integrity, progress);
  decoder.finish();
  label_variants(table, file.parent_path());
  if (info.integrity.ending != Integrity::Ending::kUnfinished) return table;
  // A chunk that was being overwritten, at a kill or during the copy, is no damage.
  if (info.integrity.ring) info.integrity.damaged_parts = 0;
  info.integrity.live = os::is_running(info.process.host, static_cast<int>(info.process.pid));
  return table;
}

}  // namespace

Table read_trace(const std::filesystem::path& file, Progress* progress) try {
  return decode_trace(file, InputFile(file), progress);
} catch (const InputError& error) {
  throw InputError(file.string() + ": " + error.what());
}

Table read_trace(const std::filesystem::path& file, InputFile input, Progress* progress) try {
  return decode_trace(file, std::move(input), progress);
} catch (const InputError& error) {
  throw InputError(file.string() + ": " + error.what());
}

}  // namespace clwitness
