#include "tools/check/check.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "tools/base/parallel.h"
#include "tools/check/device_judge.h"
#include "tools/check/labels.h"
#include "tools/trace/replay.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"

namespace clwitness {
namespace {

// What passes over one trace hand to each other.
struct Dossier {
  Labels labels;
  // Empty until the first look has ended: a snapshot can come too late for the commands that it
  // excuses, and a conflict that it would have excused only costs further passes.
  SystemClocks system_clocks;
  // The same for a device that reads one of them: left open if the trace has no closing snapshot.
  SystemClocks followed_clocks;
  std::deque<Hindsight> hindsight;  // by device

  Hindsight& on(std::size_t device) {
    if (hindsight.size() <= device) hindsight.resize(device + 1);
    return hindsight[device];
  }

  const SystemClocks& clocks_for(bool reads_system_clock) const {
    return reads_system_clock ? followed_clocks : system_clocks;
  }
};

// One pass: hands each part of a trace to the judge of its device.
class Hearing : public TraceObserver {
 public:
  Hearing(Pass pass, Dossier& dossier, const TraceSource& source) : pass_(pass), dossier_(dossier) {
    final_info_ = source(*this);
    info_ = &final_info_;
  }

  std::size_t devices() const { return info_->devices.size(); }

  DeviceJudge& judge(std::size_t device) {
    while (judges_.size() <= device) {
      const std::size_t next = judges_.size();
      judges_.push_back(std::make_unique<DeviceJudge>(
          pass_, info_->devices.at(next), info_->process,
          dossier_.clocks_for(dossier_.on(next).reads_system_clock), dossier_.on(next)));
    }
    return *judges_[device];
  }

  FileVerdict verdict() {
    FileVerdict file{.info = *info_};
    for (std::size_t device = 0; device < devices(); ++device) {
      const std::size_t first = file.findings.size();
      file.devices.push_back(judge(device).conclude(file.findings, info_->process.host_origin));
      for (Finding& finding : std::span(file.findings).subspan(first)) {
        finding.device = device;
        finding.witness.file = info_->path;
        finding.witness.host_origin = info_->process.host_origin;
      }
    }
    return file;
  }

  void on_begin(const TraceInfo& info) override { info_ = &info; }

  void on_command(const Command& command) override {
    const Queue& queue = command.shape->queue;
    if (queue.id != 0) judge(queue.device).on_command(command, dossier_.labels.of(command.shape));
  }

  void on_call(const Call& call) override {
    for (const auto& device_judge : judges_) device_judge->on_call(call);
  }

  void on_query(const ProfilingQuery& query) override {
    const auto& shape = query.command->shape;
    if (shape->queue.id != 0) judge(shape->queue.device).on_query(query, dossier_.labels.of(shape));
  }

  void on_timer_sample(const TimerSample& sample) override {
    judge(sample.device).on_timer_sample(sample);
  }

  void on_snapshot(const ClockSnapshot& snapshot) override { snapshots_.add(snapshot); }

  void on_end() override {
    if (pass_ == Pass::kFirstLook) dossier_.system_clocks = dossier_.followed_clocks = snapshots_;
  }

 private:
  Pass pass_;
  Dossier& dossier_;
  const TraceInfo* info_ = nullptr;
  TraceInfo final_info_;
  SystemClocks snapshots_;
  std::vector<std::unique_ptr<DeviceJudge>> judges_;
};

// Missing and blank counters need no hindsight; all other blame does.
bool needs_hindsight(const Finding& finding) {
  return finding.level != Level::kAdvice && finding.rule != "counter-unavailable" &&
         finding.rule != "counter-placeholder";
}

// Absent when more passes are needed; the dossier then holds what this one learnt.
std::optional<FileVerdict> take_first_look(Dossier& dossier, const TraceSource& source) {
  Hearing hearing(Pass::kFirstLook, dossier, source);
  FileVerdict verdict = hearing.verdict();
  bool settled = std::ranges::none_of(verdict.findings, needs_hindsight);
  if (!verdict.info.integrity.whole()) dossier.followed_clocks.leave_open();
  for (std::size_t device = 0; device < hearing.devices(); ++device) {
    DeviceJudge& judge = hearing.judge(device);
    const auto opening = judge.opening_reading();
    const bool reads_system_clock = opening && dossier.followed_clocks.is_read_by(*opening);
    dossier.on(device) = judge.first_lessons(dossier.clocks_for(reads_system_clock));
    dossier.on(device).reads_system_clock = reads_system_clock;
    settled &= !judge.in_doubt() && !dossier.on(device).rate;
  }
  return settled ? std::optional(std::move(verdict)) : std::nullopt;
}

void survey_clocks(Dossier& dossier, const TraceSource& source) {
  Hearing hearing(Pass::kSurvey, dossier, source);
  for (std::size_t device = 0; device < hearing.devices(); ++device) {
    dossier.on(device).course = hearing.judge(device).course();
  }
}

FileVerdict judge_counters(const TraceSource& source) {
  Dossier dossier;
  if (auto verdict = take_first_look(dossier, source)) return std::move(*verdict);
  survey_clocks(dossier, source);
  return Hearing(Pass::kFinal, dossier, source).verdict();
}

}  // namespace

FileVerdict check_trace(const TraceSource& source) {
  return with_durations(source, judge_counters);
}

FileVerdict check_file(const std::filesystem::path& file, Progress* progress) {
  bool again = false;
  return check_trace([&](TraceObserver& observer) {
    if (std::exchange(again, true) && progress != nullptr) progress->extend(total_size({file}));
    return replay_trace(file, observer, progress);
  });
}

RunVerdict check_files(const std::vector<std::filesystem::path>& files, const KnownFaults& known) {
  Progress progress("checking", total_size(files));
  VerdictMerger merger(known);
  parallel_in_order(
      files.size(), [&](std::size_t index) { return check_file(files[index], &progress); },
      [&](const FileVerdict& file) { merger.add(file); });
  return merger.result();
}

}  // namespace clwitness
