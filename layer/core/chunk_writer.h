#pragma once

#include <algorithm>
#include <atomic>

#include "layer/core/encoder.h"
#include "layer/core/trace_file.h"

namespace clwitness::layer {

// An event's name in the whole trace: an odd reference, in the schema's terms.
using EventId = std::uint64_t;
inline constexpr EventId kUnknownEvent = 0;

constexpr bool same_writer(EventId a, EventId b) { return ((a ^ b) & 0x1FFFF) == 0; }
constexpr EventId event_after(EventId event) { return event + 0x20000; }

struct CallTimes {
  HostTime entered = 0;
  HostTime returned = 0;
};

// The call that a thread is inside of. Function 0 is none.
struct OpenCall {
  HostTime entered = 0;
  std::uint64_t function = 0;  // wide, so that a copy is two plain moves
};

// Appends records to chunks of the trace, for one thread at a time.
//
// A chunk always ends in a `free` field. A record is built inside that field, behind it goes the
// head of a shorter one, and one store then turns the old head into the record's first bytes. So
// the chunk parses at every instant, and a record is either whole or absent.
class ChunkWriter {
 public:
  ChunkWriter(TraceFile& file, std::uint32_t id) : file_(file), id_(id) {}

  // Makes sure that records of `bytes` in all will go into one chunk. False once the recording
  // has stopped.
  bool reserve(std::size_t bytes) {
    const auto room = static_cast<std::size_t>(limit_ - cursor());
    return (bytes < room && !extent_.revoked->load(std::memory_order_relaxed)) ||
           begin_chunk(bytes);
  }

  // The bytes that a record can take, given the most that its body can.
  static constexpr std::size_t record_bound(std::size_t body_bound) {
    return body_bound + 3 * kHeadBytes + kNumberBytes;
  }

  // `encode` takes an Encoder and writes a body of at most `body_bound` bytes. It may use time().
  template <typename Encode>
  [[gnu::always_inline]] bool append(int body_field, HostTime time, std::size_t body_bound,
                                     Encode encode) {
    if (!reserve(record_bound(body_bound))) return false;
    append_reserved(body_field, time, encode);
    return true;
  }

  // The same, once there is room.
  template <typename Encode>
  [[gnu::always_inline]] void append_reserved(int body_field, HostTime time, Encode encode) {
    const HostTime delta = time > time_ ? time - time_ : 0;
    time_ += delta;
    char* start = cursor();
    Encoder out(start + kHeadBytes);
    encode(out);
    const std::size_t body_size = out.cursor() - start - kHeadBytes;
    out.number(field::Record::kTimeDelta, delta);
    const std::size_t size = out.cursor() - start;
    if (size >= 0x80 || body_field > kLastShortField) {
      commit_long(body_field, body_size, size);
    } else {
      commit(delimited_tag(field::Chunk::kRecords) | (size - 2) << 8 |
                 delimited_tag(body_field) << 16 | body_size << 24,
             size);
    }
  }

  const TraceFile& file() const { return file_; }
  // Of the latest record. It never goes back, so it may be later than the time asked for.
  HostTime time() const { return time_; }
  // For a record that is written at the call's return.
  HostTime duration(CallTimes times) const {
    return std::max(time_, times.returned) - times.entered;
  }
  // Changes when slots are emptied by a new chunk.
  std::uint64_t chunks() const { return chunks_; }

  EventId take_event() { return (next_event_++ << 16 | id_) << 1 | 1; }
  std::uint64_t reference_to(EventId event) const {
    return same_writer(event, id_ << 1 | 1) ? (next_event_ - (event >> 17)) << 1 : event;
  }
  // What the next QUEUED counter is written relative to.
  std::uint64_t& last_queued() { return last_queued_; }

  OpenCall open_call() const { return open_call_; }
  void set_open_call(OpenCall call) {
    open_call_ = call;
    if (extent_.bytes != nullptr) store(extent_.bytes + kOpenCallOffset, encoded_open_call());
  }

  // The calling thread writes from now on.
  void adopt_thread();
  std::uint32_t thread() const { return thread_.load(std::memory_order_relaxed); }
  bool is_mapped() const { return extent_.mapped; }

  // Commands, recorded or only counted, for the header of a file that comes to lack them.
  void count_commands(std::uint64_t count) {
    commands_.store(commands() + count, std::memory_order_relaxed);
  }
  std::uint64_t commands() const { return commands_.load(std::memory_order_relaxed); }
  // For commands that come after the recording has stopped.
  void count_unrecorded(std::uint64_t count) { file_.count_unrecorded_commands(count, may_map_); }

  // Makes the records so far and the open call outlast the process. Free in the usual case.
  void sync() {
    if (!extent_.mapped || file_.ending() == Ending::kClosed) sync_slowly();
  }
  // Puts the records so far under the checksum. Any thread may call this.
  void update_checksum();
  // For a forked child, which must leave its parent's chunk alone.
  void disown();

 private:
  static constexpr std::size_t kChecksumOffset = kHeadBytes + 1;
  static constexpr std::size_t kOpenCallOffset = kChecksumOffset + 9;
  static constexpr std::size_t kCheckedOffset = kOpenCallOffset + 8;

  char* cursor() const { return cursor_.load(std::memory_order_relaxed); }

  // False for a chunk of a file that has been truncated.
  bool is_in_file() const { return !*extent_.revoked || file_.stopped(); }

  std::uint64_t encoded_open_call() const {
    if (open_call_.function == 0) return 0;
    return (std::max(open_call_.entered, start_time_) - start_time_) << 10 | open_call_.function;
  }

  void commit(std::uint32_t first_bytes, std::size_t size) {
    char* start = cursor();
    store(start + size, field_head(field::Chunk::kFree, limit_ - start - size));
    publish_earlier_stores();
    store(start, first_bytes);
    cursor_.store(start + size, std::memory_order_release);
  }

  void commit_long(int body_field, std::size_t body_size, std::size_t size);
  bool begin_chunk(std::size_t bytes);
  void end_chunk();
  void sync_slowly();
  void write_back();
  void renew_checksum();

  TraceFile& file_;
  const std::uint32_t id_;
  std::atomic<std::uint32_t> thread_{0};
  std::atomic<char*> cursor_{nullptr};  // the head of the chunk's free field
  char* limit_ = nullptr;               // the last place for such a head
  HostTime time_ = os::now();
  HostTime start_time_ = 0;
  OpenCall open_call_;
  std::uint64_t next_event_ = 0;
  std::uint64_t last_queued_ = 0;
  std::uint64_t chunks_ = 0;
  std::atomic<std::uint64_t> commands_{0};
  std::uint64_t commands_before_chunk_ = 0;
  std::uint64_t bytes_taken_ = 0;
  bool may_map_ = false;
  std::uint64_t written_open_call_ = 0;

  Lock lock_;  // for changing what update_checksum() reads
  Extent extent_;
  std::size_t written_ = 0;  // how much of an extent that is not mapped is in the file
};

}  // namespace clwitness::layer
