#include "tools/trace/reader.h"

#include <google/protobuf/stubs/logging.h>

#include <fstream>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/os/system.h"
#include "tools/trace/framing.h"
#include "tools/trace/kept_sources.h"
#include "tools/trace/record_decoder.h"

namespace clwitness {
namespace {

// The header is copied last, and so tells what was overwritten meanwhile.
void copy_ring(const std::filesystem::path& ring, const std::filesystem::path& copy) {
  std::filesystem::copy_file(ring, copy);
  std::filesystem::permissions(
      copy, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  InputFile original(ring);
  const std::string_view start = original.read(0, kChunkAlignment);
  const auto header = field_at(start);
  std::fstream(copy, std::ios::binary | std::ios::in | std::ios::out)
      << start.substr(0, header ? header->size() : 0);
}

}  // namespace

Table read_trace(const std::filesystem::path& file, Progress* progress) {
  return read_trace(file, InputFile(file), progress);
}

Table read_trace(const std::filesystem::path& file, InputFile input, Progress* progress) try {
  // What protobuf cannot parse is reported as damage, in our own words.
  const google::protobuf::LogSilencer quiet;
  // The process may still be overwriting such a ring.
  if (const v1::Header header = read_header(input);
      header.ring_size() != 0 && header.ending() == v1::ENDING_NONE) {
    input = InputFile::temporary([&](const auto& copy) { copy_ring(file, copy); });
  }
  Table table = decode_records(input, index_chunks(input), progress);
  label_variants(table, file.parent_path());
  TraceInfo& info = table.info;
  info.path = valid_utf8(file.string());
  if (info.integrity.ending != Integrity::Ending::kUnfinished) return table;
  // A chunk that was being overwritten, at a kill or during the copy, is no damage.
  if (info.integrity.ring) info.integrity.damaged_parts = 0;
  info.integrity.live = os::is_running(info.process.host, static_cast<int>(info.process.pid));
  return table;
} catch (const InputError& error) {
  throw InputError(file.string() + ": " + error.what());
}

}  // namespace clwitness
