#include "tests/fuzz/examine.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <unordered_set>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/trace/reader.h"
#include "tools/verdict/merge.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness::fuzz {
namespace {

std::filesystem::path file_holding(std::string_view bytes) {
  static const int descriptor = memfd_create("trace", 0);
  require(ftruncate(descriptor, 0) == 0 &&
              pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input can be written");
  return fmt::format("/proc/self/fd/{}", descriptor);
}

class PromiseKeeper : public TraceObserver {
 public:
  void on_begin(const TraceInfo& info) override { info_ = &info; }

  void on_command(const Command& command) override {
    require(delivered_.insert(command.id).second, "a command comes once");
    const Shape& shape = *command.shape;
    require(shape.queue.id == 0 || shape.queue.device < info_->devices.size(),
            "a known queue has a known device");
    require(valid_utf8(shape.name) == shape.name, "text is UTF-8");
    for (const EventRef& event : command.wait_list) {
      require(event.user_event || event.id < command.id, "a command waits only for earlier ones");
    }
  }

  void on_call(const Call& call) override {
    require(call.entered <= call.returned, "a call returns after it is entered");
  }

  void on_query(const ProfilingQuery& query) override {
    require(query.command->shape != nullptr && query.counter < kCounterCount,
            "a query names a command and a counter");
  }

  void on_timer_sample(const TimerSample& sample) override {
    require(sample.device < info_->devices.size(), "a timer sample has a known device");
  }

  void on_end() override {
    require(info_->commands.enqueued() >= delivered_.size() &&
                info_->commands.enqueued() - info_->commands.lost <= delivered_.size(),
            "every command is accounted for");
  }

 private:
  const TraceInfo* info_ = nullptr;
  std::unordered_set<CommandId> delivered_;
};

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

bool read_bytes(std::string_view trace) try {
  PromiseKeeper keeper;
  read_trace(file_holding(trace), keeper);
  return true;
} catch (const InputError&) {
  return false;
}

std::optional<RunVerdict> check_bytes(std::string_view trace) try {
  VerdictMerger merger;
  merger.add(check_file(file_holding(trace)));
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
