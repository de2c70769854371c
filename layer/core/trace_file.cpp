#include "layer/core/trace_file.h"

#include <algorithm>

#include "layer/core/encoder.h"
#include "layer/core/log.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

constexpr std::size_t kFreePageBytes = 4096;
constexpr std::size_t kHeaderBound = 64;
// An exit handler may run on a thread that a signal stopped while it held the lock.
constexpr HostTime kClosingPatience = 500 * kMillisecond;

std::atomic<std::uint32_t> files_created{0};

// Safe in a shell and on any file system, and neither hidden nor like an option.
std::string name_part(std::string text) {
  constexpr std::size_t kLongest = 64;
  text.resize(std::min(text.size(), kLongest));
  const auto unsafe = [](char c) {
    return !(c >= '0' && c <= '9') && !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') &&
           c != '-';
  };
  std::ranges::replace_if(text, unsafe, '_');
  return text.empty() || text.starts_with('-') ? "_" + text : text;
}

std::string file_stem(const Settings& settings) {
  const std::string host = os::host_name();
  std::string stem =
      name_part(os::program_name()) + "." + name_part(host.substr(0, host.find('.')));
  if (settings.rank) stem += ".rank" + std::to_string(*settings.rank);
  stem += "." + std::to_string(os::process_id());
  return settings.run.empty() ? stem : stem + "." + name_part(settings.run);
}

}  // namespace

void Extent::release() {
  if (bytes != nullptr) os::release_pages(bytes, size);
  *this = {};
}

// A process id comes round again after exec, in a container, and in a later run.
template <typename Attempt>
os::Error TraceFile::with_free_name(std::string_view suffix, Attempt attempt) {
  constexpr int kMostNamesakes = 100'000;
  const std::string stem = settings_.directory + "/" + file_stem(settings_);
  os::Error error = attempt(std::string(stem).append(suffix));
  for (int number = 2; error == EEXIST && number <= kMostNamesakes; ++number) {
    error = attempt((stem + "." + std::to_string(number)).append(suffix));
  }
  return error;
}

void TraceFile::create() {
  const Locked locked(lock_);
  os::Error error = os::make_directories(settings_.directory);
  if (error == 0) error = with_free_name(".part", [&](auto path) { return file_.create(path); });
  if (error != 0) return fail(error);
  created_ = true;
  number_ = ++files_created;
  mapping_ = settings_.write_mode == WriteMode::kMap ||
             (settings_.write_mode == WriteMode::kAuto && file_.suits_mapping());
  header_ = append_free_pages(1, 1);
  if (header_.bytes != nullptr) encode_header();
}

void TraceFile::encode_header() {
  using field::Header;
  Encoder out(header_.bytes);
  out.nested(field::Trace::kHeader, kHeaderBound, [&] {
    out.text(Header::kMagic, "clwitness trace");
    out.number(Header::kMajorVersion, 1);
    out.number(Header::kMinorVersion, 1);
    fields_ = {out.fixed<std::uint32_t>(Header::kEnding, 0),
               out.fixed<std::uint32_t>(Header::kErrorNumber, 0),
               out.fixed<std::uint64_t>(Header::kUnrecordedCommands, 0),
               out.fixed<std::uint64_t>(Header::kFileSize, 0)};
  });
  const std::size_t used = out.cursor() - header_.bytes + kHeadBytes;
  store(out.cursor(), field_head(field::Trace::kFree, header_.size - used));
  if (const os::Error error = header_.mapped ? 0 : file_.write(0, {header_.bytes, used})) {
    fail(error);
  }
}

void TraceFile::publish() {
  const Locked locked(lock_);
  if (!created_) return;
  if (!stopped()) {
    const os::Error error = with_free_name(".clwt", [&](auto path) { return file_.rename(path); });
    if (error == 0) return log_info("recording to {}", file_.path());
    fail(error);
  }
  header_.release();
  file_.remove();
}

Extent TraceFile::append_free_pages(std::size_t wanted, std::size_t least) {
  if (stopped()) return {};
  const std::size_t page = os::page_size();
  const std::uint64_t limit = std::min(settings_.max_size, os::file_size_limit());
  const std::uint64_t room = limit > size_ ? (limit - size_) / page * page : 0;
  const std::size_t size = std::min<std::uint64_t>((wanted + page - 1) / page * page, room);
  if (size < least) {
    stop_with(Ending::kSizeLimit, 0,
              limit == settings_.max_size ? "the trace reached CLWITNESS_MAX_SIZE"
                                          : "the trace reached the file size limit (ulimit -f)");
    return {};
  }

  while (free_pages_.size() < size) {
    free_pages_.append(kFreePageBytes, '\0');
    store(&free_pages_[free_pages_.size() - kFreePageBytes],
          field_head(field::Trace::kFree, kFreePageBytes - kHeadBytes));
  }
  Extent extent{.size = size, .offset = size_};
  os::Error error = file_.write(size_, {free_pages_.data(), size});
  if (error == 0 && mapping_) extent.bytes = file_.map(size_, size);
  extent.mapped = extent.bytes != nullptr;
  if (error == 0 && !extent.mapped) {
    extent.bytes = static_cast<char*>(os::allocate_zeroed_pages(size));
    if (extent.bytes == nullptr) error = ENOMEM;
  }
  if (error != 0) {
    file_.truncate(size_);
    fail(error);
    return {};
  }
  size_ += size;
  return extent;
}

Extent TraceFile::grow(std::size_t wanted, std::size_t least) {
  Extent extent;
  {
    const Locked locked(lock_);
    extent = append_free_pages(wanted, least);
  }
  if (const os::Error error =
          extent.mapped ? os::prepare_for_writing(extent.bytes, extent.size) : 0) {
    extent.release();
    stop(error);
  }
  return extent;
}

void TraceFile::write_back(const Extent& extent, std::size_t from, std::size_t to) {
  const Locked locked(lock_);
  if (ending() == Ending::kWriteFailed) return;
  const os::Error error = file_.write(extent.offset + from, {extent.bytes + from, to - from});
  if (error != 0) fail(error);
}

void TraceFile::update_header() {
  if (!header_.mapped) file_.write(0, {header_.bytes, kHeaderBound});
}

void TraceFile::set_ending(Ending ending, os::Error error) {
  ending_.store(ending, std::memory_order_relaxed);
  if (header_.bytes == nullptr) return;
  store<std::uint64_t>(fields_.file_size, size_);
  store<std::uint32_t>(fields_.error_number, error);
  store(fields_.ending, static_cast<std::uint32_t>(ending));
  update_header();
}

void TraceFile::mark_closed() {
  const Locked locked(lock_, kClosingPatience);
  if (locked && !stopped()) set_ending(Ending::kClosed, 0);
}

void TraceFile::mark_open() {
  const Locked locked(lock_);
  if (!stopped()) set_ending(Ending::kNone, 0);
}

void TraceFile::stop_with(Ending ending, os::Error error, const std::string& reason) {
  if (stopped()) return;
  set_ending(ending, error);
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

void TraceFile::count_unrecorded_command() {
  const Locked locked(lock_);
  if (header_.bytes == nullptr) return;
  store(fields_.unrecorded_commands, ++unrecorded_commands_);
  update_header();
}

void TraceFile::disown() {
  ending_.store(Ending::kWriteFailed, std::memory_order_relaxed);
  header_ = {};
  file_.close();
}

}  // namespace clwitness::layer
