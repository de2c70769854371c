#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

#include "layer/core/fields.h"
#include "layer/core/settings.h"
#include "layer/os/file.h"
#include "layer/os/lock.h"

namespace clwitness::layer {

// What a trace no longer holds.
struct Overwritten {
  std::uint64_t commands = 0;
  HostTime until = 0;
};

// Whole pages of the trace, and the memory through which they are written.
struct Extent {
  char* bytes = nullptr;
  std::size_t size = 0;
  std::uint64_t offset = 0;
  // Stores into a mapped extent are in the file at once. Others need TraceFile::write_back.
  bool mapped = false;
  // Set once its file takes no more records: the recording has stopped, or the file was truncated.
  const std::atomic<bool>* revoked = nullptr;
  Overwritten contents;  // what a ring loses by using it again

  void release();
};

// One process's trace, and the space that writers take from it: from its end, or in a ring that has
// reached its size, from the chunk that ended first.
//
// The file parses after any store and any partial write, because it grows by pages that each hold
// one complete `free` field. The first failure stops the recording for good, with one warning.
class TraceFile {
 public:
  // `start_again` is called when the file turns out to have been truncated. Unless another thread
  // has done so already, it must create() and publish() a new one.
  TraceFile(const Settings& settings, std::function<void()> start_again)
      : settings_(settings), start_again_(std::move(start_again)) {}

  // Makes the file under a temporary name, so that no reader meets it half made.
  void create(Overwritten earlier = {});
  // Gives it its final name, or removes it if the recording has stopped already.
  void publish();

  // At least `least` bytes, and `wanted` when the limits allow. Empty once stopped.
  Extent take(std::size_t wanted, std::size_t least, bool may_map);
  // The writer is done with it. A ring will use it again.
  void give_back(Extent& extent);
  void write_back(const Extent& extent, std::size_t from, std::size_t to);

  // Whether the calling thread may store into a mapping of the file.
  bool may_map_here() const;
  // Revokes the extents if the file has been truncated. Without a mapping, nothing else shows it.
  void look_for_truncation();
  bool truncated() const;

  // Neither replaces an ending that says why the recording stopped.
  void mark_closed();
  void mark_open();
  void stop(os::Error error);
  void count_unrecorded_commands(std::uint64_t count, bool may_map);

  // Differs between any two files that a process or its ancestors have written.
  std::uint32_t number() const { return number_.load(std::memory_order_relaxed); }
  bool is_ring() const { return settings_.keep_last != 0; }
  bool stopped() const { return ending() >= Ending::kSizeLimit; }
  Ending ending() const { return ending_.load(std::memory_order_relaxed); }

  // For a forked child, which must leave its parent's file alone.
  void disown();

 private:
  Extent find_space(std::size_t wanted, std::size_t least);
  Extent find_space_in_ring(std::size_t least);
  Extent append_free_pages(std::size_t wanted, std::size_t least);
  void map(Extent& extent);
  char* mapped_header_field(int field);
  void overwrite(const Extent& chunk);
  bool is_intact();
  void close_truncated();
  void write(std::uint64_t offset, std::string_view bytes);
  void write_header();
  void set_ending(Ending ending, os::Error error);
  void stop_with(Ending ending, os::Error error, const std::string& reason);
  void fail(os::Error error);
  template <typename Attempt>
  os::Error with_free_name(std::string_view suffix, Attempt attempt);

  const Settings& settings_;
  const std::function<void()> start_again_;
  std::atomic<Ending> ending_{Ending::kNone};
  std::atomic<std::uint32_t> number_{0};
  // The current file's. It is never freed, since extents of an earlier file still point to theirs.
  std::atomic<std::atomic<bool>*> revoked_{nullptr};

  alignas(64) Lock lock_;  // for all below
  os::File file_;
  std::uint32_t creating_thread_ = 0;  // between create() and publish()
  bool mapping_ = false;
  std::uint64_t size_ = 0;
  // What the header says.
  os::Error error_ = 0;
  std::uint64_t unrecorded_commands_ = 0;
  std::uint64_t size_at_ending_ = 0;
  Overwritten overwritten_;
  Extent header_page_;  // mapped when it is first needed
  std::string free_pages_;
  std::deque<Extent> ended_chunks_;
};

}  // namespace clwitness::layer
