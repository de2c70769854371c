#include "tests/fuzz/examine.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/trace/reader.h"
#include "tools/verdict/merge.h"
#include "tools/verdict/verdict_document.h"

namespace clwitness::fuzz {
namespace {

std::filesystem::path file_holding(std::string_view bytes) {
  static const int descriptor = memfd_create("trace", 0);
  require(ftruncate(descriptor, 0) == 0 &&
              pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input can be written");
  return fmt::format("/proc/self/fd/{}", descriptor);
}

void require_promises(const Table& table) {
  const TraceInfo& info = table.info;
  for (CommandId id = 0; id < table.commands.size; ++id) {
    const Shape& shape = table.shape_of(id);
    require(shape.queue.id == 0 || shape.queue.device < info.devices.size(),
            "a known queue has a known device");
    require(valid_utf8(shape.name) == shape.name, "text is UTF-8");
    for (const EventRef& event : table.wait_list(id)) {
      require(event.user_event || event.id < id, "a command waits only for earlier ones");
    }
  }
  for (std::uint64_t index = 0; index < table.calls.size; ++index) {
    require(table.calls.entered[index] <= table.calls.returned[index],
            "a call returns after it is entered");
  }
  for (std::uint64_t index = 0; index < table.queries.size; ++index) {
    const std::optional<EventRef> event = table.query(index).event;
    require(!event || event->user_event || event->id < table.commands.size,
            "a query names a command of the table");
  }
  for (const TimerSample& sample : table.timer_samples) {
    require(sample.device < info.devices.size(), "a timer sample has a known device");
  }
  require(info.commands.enqueued() >= table.commands.size &&
              info.commands.enqueued() - info.commands.lost <= table.commands.size,
          "every command is accounted for");
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

bool read_bytes(std::string_view trace) try {
  require_promises(read_trace(file_holding(trace)));
  return true;
} catch (const InputError&) {
  return false;
}

std::optional<RunVerdict> check_bytes(std::string_view trace) try {
  VerdictMerger merger;
  merger.add(JudgedTrace(read_trace(file_holding(trace))).verdict());
  RunVerdict run = merger.result();
  for (const Finding& finding : run.findings) {
    require(finding.device < run.devices.size(), "a finding names a device");
    require(finding.level != Level::kProven || run.verdict == Verdict::kFaulty,
            "a proven fault makes the verdict faulty");
  }
  const std::string text = verdict_text(run, Detail::kFull, Palette{});
  require(text.find('\x1b') == std::string::npos, "a trace cannot send escapes to the terminal");
  return run;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace clwitness::fuzz
