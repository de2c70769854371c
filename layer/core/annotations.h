#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "layer/core/chunk_writer.h"

namespace clwitness::layer {

// What a CallSite record says.
struct CallSite {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module;
  std::uint64_t address = 0;

  bool operator==(const CallSite&) const = default;
};

// Where one thread's commands come from: the regions that it is in, and the calling line.
class Annotations {
 public:
  void enter_region(ChunkWriter& writer, HostTime time, std::string_view name);
  // Does nothing outside all regions.
  void leave_region(ChunkWriter& writer, HostTime time);
  // For a thread that has ended.
  void leave_all_regions(ChunkWriter& writer);

  // Of the next command.
  void set_call_site(const CallSite& site);
  // For a command that is not written. Null for none; it lasts until the next is set.
  const CallSite* take_call_site() {
    return next_site_ != nullptr ? &std::exchange(next_site_, nullptr)->site : nullptr;
  }

  // Whether the next command needs write(), and the most bytes that takes.
  bool any() const { return any_; }
  std::size_t bound() const;
  // Just before an Enqueue or Skipped record, with bound() reserved.
  void write(ChunkWriter& writer, HostTime time);

 private:
  // Deeper regions count as the one around them.
  static constexpr std::size_t kMaxDepth = 64;
  static constexpr std::size_t kMaxNameBytes = 256;
  static constexpr std::size_t kSlots = 127;  // of one byte

  struct Slot {
    CallSite site;
    std::uint64_t chunk = 0;  // that holds it in full
  };

  std::size_t regions_bound() const;
  void write_regions(ChunkWriter& writer, HostTime time);
  void write_call_site(ChunkWriter& writer, HostTime time);

  bool any_ = false;
  std::size_t depth_ = 0;
  std::vector<std::string> regions_;
  std::uint64_t regions_chunk_ = 0;
  std::vector<Slot> slots_;
  Slot* next_site_ = nullptr;
};

}  // namespace clwitness::layer
