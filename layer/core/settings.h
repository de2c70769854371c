#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace clwitness::layer {

enum class WriteMode { kAuto, kMap, kWrite };

// What the environment said when the layer was attached. A forked child keeps them.
struct Settings {
  std::string directory;  // absolute, since the program may change its own
  std::uint32_t sample = 1;
  std::uint64_t max_size = 500U << 20;
  std::uint64_t keep_last = 0;          // the size of the ring; 0 for none
  std::optional<std::uint32_t> budget;  // in millionths; absent for no limit
  WriteMode write_mode = WriteMode::kAuto;
  bool call_sites = false;
  std::string run;  // marks the files of one `clwitness run`
  std::optional<std::uint32_t> rank;
  bool serialize = false;
  std::string repair;  // the path of a repair profile; empty for none
  bool keep_source = false;
  std::string capture;  // names of kernels, with commas between
  std::uint64_t capture_limit = std::uint64_t{2} << 30;
  std::uint32_t capture_wait = 10;  // in seconds
};

// Warns of a value that makes no sense, and uses the default.
Settings read_settings();

}  // namespace clwitness::layer
