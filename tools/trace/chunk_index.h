#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "clwitness/v1/trace.pb.h"
#include "tools/model/trace_info.h"
#include "tools/trace/input_file.h"

namespace clwitness {

struct ChunkEntry {
  v1::Chunk head;           // all but the records
  std::uint64_t begin = 0;  // of the records, in the file
  std::uint64_t end = 0;
  bool cut = false;
};

struct ChunkIndex {
  std::map<std::uint32_t, std::vector<ChunkEntry>> writers;  // each in order of sequence
  Integrity integrity;
  std::uint64_t unrecorded_commands = 0;
  std::uint64_t overwritten_until = 0;
};

// An empty, foreign or too new file is an InputError.
v1::Header read_header(InputFile& file);

// Finds every chunk whose seal holds.
ChunkIndex index_chunks(InputFile& file);

void note_damage(Integrity& integrity, std::uint64_t offset);

inline bool parse(google::protobuf::MessageLite& message, std::string_view bytes) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace clwitness
