#include "tools/trace/reader.h"

#include <google/protobuf/stubs/logging.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/trace/record_decoder.h"

namespace clwitness {

TraceInfo read_trace(const std::filesystem::path& file, TraceObserver& observer,
                     Progress* progress) try {
  // What protobuf cannot parse is reported as damage, in our own words.
  const google::protobuf::LogSilencer quiet;
  if (InputFile original(file); !original.is_substitute() && is_open_ring(original)) {
    InputFile::substitute(file, [&](const auto& copy) { copy_ring(file, copy); });
  }
  InputFile input(file);
  const ChunkIndex index = index_chunks(input);

  TraceInfo info{.path = valid_utf8(file.string()), .integrity = index.integrity};
  info.commands.lost = index.unrecorded_commands + index.integrity.overwritten;
  info.process.host_origin = index.writers.empty() ? 0 : UINT64_MAX;
  for (const auto& [writer, chunks] : index.writers) {
    info.process.host_origin = std::min(info.process.host_origin, chunks.front().start_time);
  }

  observer.on_begin(info);
  RecordDecoder decoder(info, observer, index.overwritten_until);
  merge_records(input, index, decoder, info.integrity, progress);
  decoder.finish();
  // A chunk that was being overwritten, at a kill or during the copy, is no damage.
  if (info.integrity.ring && info.integrity.ending == Integrity::Ending::kUnfinished)
    info.integrity.damaged_parts = 0;
  observer.on_end();
  return info;
} catch (const InputError& error) {
  throw InputError(file.string() + ": " + error.what());
}

}  // namespace clwitness
