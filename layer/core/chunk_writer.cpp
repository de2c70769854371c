#include "layer/core/chunk_writer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

// Chunks grow with the writer's output, so that a small program leaves a small file.
constexpr std::size_t kSmallestChunk = 8 << 10;
constexpr std::size_t kLargestChunk = 256 << 10;
constexpr std::size_t kPreambleBound = 128;
constexpr HostTime kChecksumPatience = 500 * kMillisecond;

std::uint64_t checksum_over(const char* begin, const char* end) {
  const std::uint64_t size = end - begin;
  return size << 32 | static_cast<std::uint32_t>(XXH3_64bits(begin, size));
}

}  // namespace

void ChunkWriter::commit_long(int body_field, std::size_t body_size, std::size_t size) {
  char* body_head = cursor() + kHeadBytes;
  const std::size_t body_head_size = kHeadBytes + (body_field > kLastShortField ? 1 : 0);
  std::memmove(body_head + body_head_size, body_head, size - kHeadBytes);
  Encoder out(body_head);
  out.nested(body_field, SIZE_MAX, [&] { out.skip(body_size); });
  const std::size_t record_size = size - kHeadBytes + body_head_size;
  commit(field_head(field::Chunk::kRecords, record_size), kHeadBytes + record_size);
}

bool ChunkWriter::begin_chunk(std::size_t bytes) {
  end_chunk();
  if (file_.stopped()) return false;
  may_map_ = file_.may_map_here();
  const std::size_t least = bytes + kPreambleBound;
  const std::size_t usual =
      std::clamp<std::uint64_t>(bytes_taken_ / 4, kSmallestChunk, kLargestChunk);
  const Extent extent = file_.take(std::max(least, usual), least, may_map_);
  if (extent.bytes == nullptr) return false;

  start_time_ = time_;
  last_queued_ = 0;
  commands_before_chunk_ = commands();
  bytes_taken_ += extent.size;

  using field::Chunk;
  Encoder out(extent.bytes + kHeadBytes);
  char* checksum = out.fixed<std::uint64_t>(Chunk::kSeal, 0);
  out.fixed(Chunk::kOpenCall, written_open_call_ = encoded_open_call());
  out.number(Chunk::kWriter, id_);
  out.number(Chunk::kSequence, chunks_++);
  out.number(Chunk::kStartTime, start_time_);
  out.number(Chunk::kFirstEvent, next_event_);
  out.number(Chunk::kThread, thread());
  store(checksum, checksum_over(extent.bytes + kCheckedOffset, out.cursor()));

  const Locked locked(lock_);
  extent_ = extent;
  written_ = 0;
  limit_ = extent.bytes + extent.size - kHeadBytes;
  cursor_.store(extent.bytes, std::memory_order_relaxed);
  commit(field_head(field::Trace::kChunks, extent.size - kHeadBytes), out.cursor() - extent.bytes);
  write_back();
  return true;
}

void ChunkWriter::end_chunk() {
  if (extent_.bytes == nullptr) return;
  const Locked locked(lock_);
  if (is_in_file()) {
    // If no chunk follows, this one must not claim that the call never returned.
    store<std::uint64_t>(extent_.bytes + kOpenCallOffset, 0);
    write_back();
    renew_checksum();
  }
  limit_ = nullptr;
  cursor_.store(nullptr, std::memory_order_relaxed);
  extent_.contents = {commands() - commands_before_chunk_, time_};
  file_.give_back(extent_);
}

void ChunkWriter::adopt_thread() {
  thread_ = os::thread_id();
  may_map_ = file_.may_map_here();
  if (extent_.mapped && !may_map_) end_chunk();
}

// In the order of commit(), so that the file parses between the writes too.
void ChunkWriter::write_back() {
  if (extent_.mapped) return;
  const std::size_t end = cursor() - extent_.bytes;
  if (end > written_) {
    file_.write_back(extent_, written_ + kHeadBytes, end + kHeadBytes);
    file_.write_back(extent_, written_, written_ + kHeadBytes);
    written_ = end;
  }
  const auto open_call = load<std::uint64_t>(extent_.bytes + kOpenCallOffset);
  if (open_call != written_open_call_) file_.write_back(extent_, kOpenCallOffset, kCheckedOffset);
  written_open_call_ = open_call;
}

void ChunkWriter::renew_checksum() {
  const char* end =
      extent_.mapped ? cursor_.load(std::memory_order_acquire) : extent_.bytes + written_;
  store(extent_.bytes + kChecksumOffset, checksum_over(extent_.bytes + kCheckedOffset, end));
  if (!extent_.mapped) file_.write_back(extent_, kChecksumOffset, kChecksumOffset + 8);
}

void ChunkWriter::sync_slowly() {
  if (extent_.bytes == nullptr) return;
  const Locked locked(lock_);
  const std::size_t written_before = written_;
  write_back();
  if (written_ != written_before) file_.look_for_truncation();
  // Nothing later will put under the checksum what a late exit handler adds.
  if (file_.ending() == Ending::kClosed) renew_checksum();
}

void ChunkWriter::update_checksum() {
  const Locked locked(lock_, kChecksumPatience);
  if (locked && extent_.bytes != nullptr && is_in_file()) renew_checksum();
}

void ChunkWriter::disown() {
  extent_ = {};
  cursor_.store(limit_ = nullptr, std::memory_order_relaxed);
}

}  // namespace clwitness::layer
