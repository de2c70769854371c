#include "layer/core/trace_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "layer/core/encoder.h"
#include "layer/core/log.h"
#include "layer/core/trace_name.h"
#include "layer/os/mapping_guard.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

constexpr std::size_t kFreePageBytes = 4096;
// An exit handler may run on a thread that a signal stopped while it held the lock.
constexpr HostTime kClosingPatience = 500 * kMillisecond;

std::atomic<std::uint32_t> files_created{0};

std::size_t in_whole_pages(std::size_t bytes) {
  const std::size_t page = os::page_size();
  return (bytes + page - 1) / page * page;
}

}  // namespace

void Extent::release() {
  if (mapped) os::unguard_mapping(bytes);
  if (bytes != nullptr) os::release_pages(bytes, size);
  *this = {};
}

// A process id comes round again after exec, in a container, and in a later run.
template <typename Attempt>
os::Error TraceFile::with_free_name(std::string_view suffix, Attempt attempt) {
  constexpr int kMostNamesakes = 100'000;
  const std::string stem = settings_.directory + "/" + trace_stem(settings_);
  os::Error error = attempt(std::string(stem).append(suffix));
  for (int number = 2; error == EEXIST && number <= kMostNamesakes; ++number) {
    error = attempt((stem + "." + std::to_string(number)).append(suffix));
  }
  return error;
}

void TraceFile::create(Overwritten earlier) {
  const Locked locked(lock_);
  if (size_ != 0) close_truncated();
  revoked_ = new std::atomic<bool>(false);
  os::Error error = os::make_directories(settings_.directory);
  if (error == 0) error = with_free_name(".part", [&](auto path) { return file_.create(path); });
  if (error != 0) return fail(error);

  creating_thread_ = os::thread_id();
  number_ = ++files_created;
  mapping_ = settings_.write_mode == WriteMode::kMap ||
             (settings_.write_mode == WriteMode::kAuto && file_.suits_mapping());
  size_at_ending_ = 0;
  overwritten_ = earlier;
  append_free_pages(1, 1);
  write_header();
}

// What a partial truncation has left is still a trace, and stays.
void TraceFile::close_truncated() {
  log_info("{} was truncated", file_.path());
  if (file_.reopen() && file_.read_byte(0).value_or(0) == 0) file_.remove();
  file_.close();
  header_page_.release();
  ended_chunks_.clear();
  size_ = 0;
}

void TraceFile::publish() {
  const Locked locked(lock_);
  if (std::exchange(creating_thread_, 0) == 0) return;
  if (!stopped()) {
    const os::Error error = with_free_name(".clwt", [&](auto path) { return file_.rename(path); });
    if (error == 0) return log_info("recording to {}", file_.path());
    fail(error);
  }
  size_ = 0;
  file_.remove();
}

Extent TraceFile::append_free_pages(std::size_t wanted, std::size_t least) {
  const std::uint64_t own_limit = is_ring() ? UINT64_MAX : settings_.max_size;
  const std::uint64_t limit = std::min(own_limit, os::file_size_limit());
  const std::size_t page = os::page_size();
  const std::uint64_t room = limit > size_ ? (limit - size_) / page * page : 0;
  const std::size_t size = std::min<std::uint64_t>(in_whole_pages(wanted), room);
  if (size < least) {
    stop_with(Ending::kSizeLimit, 0,
              limit == own_limit ? "the trace reached CLWITNESS_MAX_SIZE"
                                 : "the trace reached the file size limit (ulimit -f)");
    return {};
  }

  while (free_pages_.size() < size) {
    free_pages_.append(kFreePageBytes, '\0');
    store(&free_pages_[free_pages_.size() - kFreePageBytes],
          field_head(field::Trace::kFree, kFreePageBytes - kHeadBytes));
  }
  if (const os::Error error = file_.write(size_, {free_pages_.data(), size})) {
    file_.truncate(size_);
    fail(error);
    return {};
  }
  return {.size = size, .offset = std::exchange(size_, size_ + size)};
}

Extent TraceFile::find_space_in_ring(std::size_t least) {
  // Many, since each thread keeps one; but each costs some system calls.
  constexpr std::uint64_t kChunksInRing = 128;
  const std::uint64_t usual =
      std::clamp<std::uint64_t>(settings_.keep_last / kChunksInRing, 8 << 10, 256 << 10);
  const std::size_t size = in_whole_pages(std::max<std::uint64_t>(usual, least));
  const std::uint64_t room = settings_.keep_last - std::min(size_, settings_.keep_last);
  if (room >= size) return append_free_pages(size, least);
  if (room >= in_whole_pages(std::max<std::size_t>(least, size / 2))) {
    return append_free_pages(room / os::page_size() * os::page_size(), least);
  }
  const auto oldest =
      std::ranges::find_if(ended_chunks_, [&](const auto& chunk) { return chunk.size >= least; });
  if (oldest == ended_chunks_.end()) return append_free_pages(size, least);
  const Extent chunk = *oldest;
  ended_chunks_.erase(oldest);
  return chunk;
}

// A reader adds the commands that it finds to those that the header counts. So a chunk must leave
// the file at the moment when it enters that count. A kill takes effect at the end of any system
// call or page fault, and there is neither between the last two stores.
void TraceFile::overwrite(const Extent& chunk) {
  overwritten_.commands += chunk.contents.commands;
  overwritten_.until = std::max(overwritten_.until, chunk.contents.until);
  const std::uint32_t head = field_head(field::Trace::kFree, chunk.size - kHeadBytes);
  char* count = chunk.mapped ? mapped_header_field(field::Header::kOverwrittenCommands) : nullptr;
  if (count == nullptr) {
    write_header();
    write(chunk.offset, {reinterpret_cast<const char*>(&head), sizeof head});
    return;
  }
  const std::uint64_t commands = overwritten_.commands;
  volatile char* first_byte = chunk.bytes;
  *first_byte = *first_byte;  // takes the page's fault now
  store(mapped_header_field(field::Header::kOverwrittenUntil), overwritten_.until);
  publish_earlier_stores();
  store(chunk.bytes, head);
  store(count, commands);
}

// Empty when the recording has stopped, or needs a new file.
Extent TraceFile::find_space(std::size_t wanted, std::size_t least) {
  const bool creating = creating_thread_ != 0;
  if (stopped() || (creating && creating_thread_ != os::thread_id())) return {};
  const bool faulted = truncated();
  const bool intact = is_intact();
  // A new file would fare no better.
  if ((faulted && intact) || (creating && !intact)) fail(EIO);
  if (!intact) *revoked_ = true;
  if (*revoked_) return {};
  return is_ring() ? find_space_in_ring(least) : append_free_pages(wanted, least);
}

void TraceFile::map(Extent& extent) {
  extent.bytes = mapping_ ? file_.map(extent.offset, extent.size) : nullptr;
  if (extent.bytes == nullptr) return;
  extent.mapped = os::guard_mapping(extent.bytes, extent.size, *revoked_);
  if (!extent.mapped) os::release_pages(std::exchange(extent.bytes, nullptr), extent.size);
}

// Where one of the header's fixed64 fields lies; null when it cannot be mapped.
char* TraceFile::mapped_header_field(int field) {
  constexpr std::size_t kFirstOffset = 34;
  if (std::exchange(header_page_.size, os::page_size()) == 0) map(header_page_);
  if (!header_page_.mapped) return nullptr;
  return header_page_.bytes + kFirstOffset + 9 * (field - field::Header::kUnrecordedCommands);
}

Extent TraceFile::take(std::size_t wanted, std::size_t least, bool may_map) {
  Extent extent;
  while (extent.size == 0) {
    {
      const Locked locked(lock_);
      extent = find_space(wanted, least);
      extent.revoked = revoked_;
      if (extent.size != 0 && may_map) map(extent);
      if (extent.contents.until != 0) overwrite(extent);
      if (stopped()) {
        extent.release();
        return {};
      }
    }
    if (extent.size == 0) start_again_();
  }

  if (!extent.mapped) extent.bytes = static_cast<char*>(os::allocate_zeroed_pages(extent.size));
  os::Error error = extent.bytes == nullptr ? ENOMEM : 0;
  if (extent.mapped) error = os::prepare_for_writing(extent.bytes, extent.size);
  if (error == 0) return extent;
  // The pages may be missing because the file has just been truncated. The guard copes with that.
  look_for_truncation();
  if (extent.mapped && *extent.revoked) return extent;
  extent.release();
  stop(error);
  return {};
}

void TraceFile::give_back(Extent& extent) {
  const Extent given = extent;
  extent.release();
  if (!is_ring()) return;
  const Locked locked(lock_);
  if (!*given.revoked)
    ended_chunks_.push_back(
        {.size = given.size, .offset = given.offset, .contents = given.contents});
}

void TraceFile::write_back(const Extent& extent, std::size_t from, std::size_t to) {
  const Locked locked(lock_);
  if (ending() == Ending::kWriteFailed || extent.revoked != revoked_ || truncated()) return;
  write(extent.offset + from, {extent.bytes + from, to - from});
}

void TraceFile::write(std::uint64_t offset, std::string_view bytes) {
  if (const os::Error error = file_.write(offset, bytes)) fail(error);
}

bool TraceFile::may_map_here() const {
  return settings_.write_mode == WriteMode::kMap || os::can_guard_this_thread();
}

// A write after the truncation may have made the file long again, but has left zeros at its start.
bool TraceFile::is_intact() {
  return file_.read_byte(0).value_or(0) != 0 && file_.read_byte(size_ - 1).has_value();
}

void TraceFile::look_for_truncation() {
  const Locked locked(lock_, kClosingPatience);
  if (locked && size_ != 0 && !is_intact()) *revoked_ = true;
}

bool TraceFile::truncated() const {
  const std::atomic<bool>* revoked = revoked_;
  return revoked != nullptr && *revoked && !stopped();
}

// Its size never changes, so it is written again in place. A `free` field fills the page.
void TraceFile::write_header() {
  using field::Header;
  if (size_ == 0) return;
  std::array<char, 128> bytes;
  Encoder out(bytes.data());
  out.nested(field::Trace::kHeader, bytes.size() - 2 * kHeadBytes, [&] {
    out.text(Header::kMagic, "clwitness trace");
    out.number(Header::kMajorVersion, 1);
    out.number(Header::kMinorVersion, 2);
    out.fixed(Header::kEnding, static_cast<std::uint32_t>(ending()));
    out.fixed(Header::kErrorNumber, error_);
    out.fixed(Header::kUnrecordedCommands, unrecorded_commands_);
    out.fixed(Header::kFileSize, size_at_ending_);
    out.fixed(Header::kRingSize, settings_.keep_last);
    out.fixed(Header::kOverwrittenCommands, overwritten_.commands);
    out.fixed(Header::kOverwrittenUntil, overwritten_.until);
  });
  const std::size_t size = out.cursor() - bytes.data() + kHeadBytes;
  store(out.cursor(), field_head(field::Trace::kFree, os::page_size() - size));
  write(0, {bytes.data(), size});
}

void TraceFile::set_ending(Ending ending, os::Error error) {
  ending_.store(ending, std::memory_order_relaxed);
  error_ = error;
  size_at_ending_ = size_;
  write_header();
}

void TraceFile::mark_closed() {
  const Locked locked(lock_, kClosingPatience);
  if (locked && !stopped()) set_ending(Ending::kClosed, 0);
}

void TraceFile::mark_open() {
  const Locked locked(lock_);
  if (ending() == Ending::kClosed) set_ending(Ending::kNone, 0);
}

void TraceFile::stop_with(Ending ending, os::Error error, const std::string& reason) {
  if (stopped()) return;
  set_ending(ending, error);
  if (revoked_ != nullptr) *revoked_ = true;
  log_warning("recording stopped, and the program goes on: {}", reason);
}

void TraceFile::fail(os::Error error) {
  stop_with(Ending::kWriteFailed, error,
            "cannot write a trace in " + settings_.directory + ": " + os::error_text(error));
}

void TraceFile::stop(os::Error error) {
  const Locked locked(lock_);
  fail(error);
}

void TraceFile::count_unrecorded_commands(std::uint64_t count, bool may_map) {
  const Locked locked(lock_);
  if (size_ == 0) return;
  unrecorded_commands_ += count;
  // A store spares each command a system call.
  char* mapped = may_map ? mapped_header_field(field::Header::kUnrecordedCommands) : nullptr;
  mapped != nullptr ? store(mapped, unrecorded_commands_) : write_header();
}

void TraceFile::disown() {
  ending_.store(Ending::kWriteFailed, std::memory_order_relaxed);
  size_ = 0;
  file_.close();
}

}  // namespace clwitness::layer
