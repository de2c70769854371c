#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tools/model/trace_info.h"
#include "tools/trace/input_file.h"

namespace clwitness {

struct ChunkEntry {
  std::uint64_t begin = 0;  // of the records, in the file
  std::uint64_t end = 0;
  bool cut = false;
  std::uint32_t thread = 0;
  std::uint64_t sequence = 0;
  std::uint64_t start_time = 0;
  std::uint64_t first_event = 0;
  std::uint64_t open_call = 0;
};

struct ChunkIndex {
  std::map<std::uint32_t, std::vector<ChunkEntry>> writers;  // each in order of sequence
  Integrity integrity;
  std::uint64_t unrecorded_commands = 0;
  std::uint64_t overwritten_until = 0;
};

// Reads the header and finds every chunk whose seal holds.
ChunkIndex index_chunks(InputFile& file);

// Whether the file is a ring whose process may still be overwriting it.
bool is_open_ring(InputFile& file);

// Copies such a ring, and then its header, which so tells what was overwritten meanwhile.
void copy_ring(const std::filesystem::path& ring, const std::filesystem::path& copy);

void note_damage(Integrity& integrity, std::uint64_t offset);

}  // namespace clwitness
