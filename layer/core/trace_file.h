#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "layer/core/fields.h"
#include "layer/core/settings.h"
#include "layer/os/file.h"
#include "layer/os/lock.h"

namespace clwitness::layer {

// Whole pages of the trace, and the memory through which they are written.
struct Extent {
  char* bytes = nullptr;
  std::size_t size = 0;
  std::uint64_t offset = 0;
  // Stores into a mapped extent are in the file at once. Others need TraceFile::write_back.
  bool mapped = false;

  void release();
};

// One process's trace: its name, its header, and the space that writers take from its end.
//
// The file parses after any store and any partial write, because it grows by pages that each hold
// one complete `free` field. The first failure stops the recording for good, with one warning.
class TraceFile {
 public:
  explicit TraceFile(const Settings& settings) : settings_(settings) {}

  // Makes the file under a temporary name, so that no reader meets it half made.
  void create();
  // Gives it its final name, or removes it if the recording has stopped already.
  void publish();

  // At least `least` bytes, and `wanted` when the limits allow. Empty once stopped.
  Extent grow(std::size_t wanted, std::size_t least);
  void write_back(const Extent& extent, std::size_t from, std::size_t to);

  // Neither replaces an ending that says why the recording stopped.
  void mark_closed();
  void mark_open();
  void stop(os::Error error);
  void count_unrecorded_command();

  // Differs between any two files that a process or its ancestors have written.
  std::uint32_t number() const { return number_.load(std::memory_order_relaxed); }
  bool stopped() const { return ending() >= Ending::kSizeLimit; }
  Ending ending() const { return ending_.load(std::memory_order_relaxed); }

  // For a forked child, which must leave its parent's file alone.
  void disown();

 private:
  struct HeaderFields {
    char* ending = nullptr;
    char* error_number = nullptr;
    char* unrecorded_commands = nullptr;
    char* file_size = nullptr;
  };

  Extent append_free_pages(std::size_t wanted, std::size_t least);
  void encode_header();
  void set_ending(Ending ending, os::Error error);
  void update_header();
  void stop_with(Ending ending, os::Error error, const std::string& reason);
  void fail(os::Error error);
  template <typename Attempt>
  os::Error with_free_name(std::string_view suffix, Attempt attempt);

  const Settings& settings_;
  std::atomic<Ending> ending_{Ending::kNone};
  std::atomic<std::uint32_t> number_{0};

  alignas(64) Lock lock_;  // for all below
  os::File file_;
  bool created_ = false;
  bool mapping_ = false;
  std::uint64_t size_ = 0;
  std::uint64_t unrecorded_commands_ = 0;
  std::string free_pages_;
  Extent header_;
  HeaderFields fields_;
};

}  // namespace clwitness::layer
