#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "clwitness/v1/trace.pb.h"
#include "tools/base/output_file.h"

namespace clwitness {

// Writes a closed, sealed trace from ready-made records. Chunks break wherever they
// fill, so the records must not rely on a chunk's slots or running values: table rows do not.
class TraceWriter {
 public:
  explicit TraceWriter(const std::filesystem::path& file);

  void add(const v1::Record& record);

  // Until this is called, the file is untouched. Readers meet `first` before all other records.
  void commit(std::span<const v1::Record> first);

 private:
  void write_chunk();

  OutputFile output_;
  v1::Chunk chunk_;
  std::size_t chunk_bytes_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t file_size_ = 0;
};

// The bytes of a header, or of a sealed chunk, as a field of a Trace message.
std::string encode_header(v1::Ending ending, std::uint64_t file_size);
std::string encode_chunk(const v1::Chunk& chunk);

}  // namespace clwitness
