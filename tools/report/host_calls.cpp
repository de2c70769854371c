// "Why does clEnqueueReadBuffer sometimes take ten times longer?": the host time of each call.

#include <numeric>
#include <unordered_map>

#include "tools/model/kernel_name.h"
#include "tools/report/back_pressure.h"
#include "tools/report/question.h"

namespace clwitness {
namespace {

// Less than this is not worth a sentence.
constexpr double kMentionable = 1e6;
constexpr std::int64_t kOutlierFactor = 5;
constexpr std::size_t kSlowestKept = 20;

// What identical calls have in common.
struct Signature {
  std::string function;  // empty in an imported table
  CallMode mode = CallMode::kOther;
  std::string command;  // a CommandKind::label; empty for a call that is no enqueue
  bool kernel = false;
  std::uint64_t bytes = 0;
  std::uint64_t work_items = 0;

  auto operator<=>(const Signature&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string subject() const {
    return kernel ? short_name(command) : bytes > 0 ? bytes_text(bytes) : "";
  }
  std::string phrase() const {
    const std::string what = kernel ? "kernel `" + subject() + "`" : subject();
    if (function.empty()) return "the enqueue of " + (kernel ? what : command);
    return fmt::format("`{}`{}{}", function, what.empty() ? "" : " of ", what);
  }
  // Its first field is "clEnqueueReadBuffer 4.19 MB"; an imported table knows only the command.
  ReportRow row() const {
    constexpr const char* kModeNames[] = {"other", "build",    "wait",
                                          "wait",  "blocking", "non-blocking"};
    std::string label = function.empty() && !kernel ? command : function;
    label += (label.empty() || subject().empty() ? "" : " ") + subject();
    return ReportRow()
        .text("call", "call", label + (mode == CallMode::kBlocking ? ", blocking" : ""))
        .text("function", "", function)
        .text("mode", "", kModeNames[static_cast<int>(mode)])
        .text("command", "", command)
        .count("bytes", "", only_if(bytes > 0, bytes))
        .count("work_items", "", only_if(work_items > 0, work_items));
  }
};

Signature signature_of(const HostCall& call) {
  if (call.shape == nullptr) return {std::string(call.function), call.mode};
  const Shape& shape = *call.shape;
  const std::vector<std::uint64_t>& sizes = shape.global_size;
  return {shape.function,
          call.mode,
          shape.kind->label(),
          !shape.name.empty(),
          shape.bytes,
          std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{!sizes.empty()},
                          std::multiplies())};
}

struct SlowCall {
  const Signature* signature = nullptr;
  std::string process;
  std::uint32_t thread = 0;
  HostTime entered = 0;
  TimeParts parts;
  std::string waited_for;

  double duration() const { return parts.total(); }
};

struct CallGroup {
  Distribution durations;
  TimeParts parts;
  Weights waited_for;
  // Non-blocking calls that returned only once a command had ended, and their time.
  std::uint64_t blocked = 0;
  TimeParts blocked_parts;
  SlowCall slowest;

  // The calls that took many times the median of their kind, and noticeably long.
  std::uint64_t outliers() const {
    if (slowest.signature->command.empty() || !is_typical(durations)) return 0;
    const auto median = static_cast<double>(durations.median());
    return durations.count_above(
        nearest_integer(std::max(median * kOutlierFactor, median + kMentionable)));
  }
};

std::string causes_text(const ReportedTrace& trace, const CallSplit& split) {
  std::multimap<double, std::string, std::greater<>> longest;
  for (const auto& [kind, cause] : split.causes) {
    if (cause.time < split.parts.waiting / 100) continue;
    const std::string times =
        cause.commands > 1 ? " (" + counted(cause.commands, "time") + ")" : "";
    longest.emplace(cause.time, trace.phrases[kind] + times);
  }
  std::vector<std::string> names;
  for (const auto& [time, name] : longest) names.push_back(name);
  return names.empty() && !split.causes.empty() ? "many commands" : first_few(names);
}

// "905 ms, of which 904 ms waiting for kernel `slow`".
std::string split_text(const SlowCall& call) {
  const TimeParts& parts = call.parts;
  std::vector<std::pair<double, std::string>> pieces = {
      {parts.waiting, "waiting for " + call.waited_for},
      {parts.own, call.signature->kernel ? "running the kernel" : "in its own transfer"},
      {parts.driver, "in the driver"},
      {parts.unknown, "in the driver or waiting for work with no usable counters"}};
  std::ranges::stable_sort(pieces, std::greater(), [](const auto& piece) { return piece.first; });
  const std::string whole = duration_text(call.duration());
  if (pieces[1].first == 0) return fmt::format("{}, all of it {}", whole, pieces[0].second);
  std::vector<std::string> texts;
  for (const auto& [time, what] : pieces) {
    if (time >= call.duration() / 50) texts.push_back(duration_text(time) + " " + what);
  }
  return fmt::format("{}, of which {}", whole, listed(texts));
}

void add_parts(ReportRow& row, const TimeParts& parts) {
  for (const auto& [key, name, time] :
       {std::tuple("waiting_ns", "waiting", parts.waiting), std::tuple("own_ns", "own", parts.own),
        std::tuple("driver_ns", "driver", parts.driver),
        std::tuple("unknown_ns", "unknown", parts.unknown)}) {
    row.time(key, name, only_if(time > 0, time)).bar(name, time, name);
  }
}

class HostCalls : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    // By the shape of an enqueue call, or else by the function.
    std::unordered_map<std::uint64_t, CallGroup*> known;
    trace.for_each_call([&](const HostCall& call) {
      if (call.shape != nullptr && call.mode == CallMode::kOther) return;
      const std::uint64_t what =
          call.shape != nullptr ? call.shape->id : trace.table().calls.function[call.row];
      CallGroup*& group = known[what << 8 | static_cast<std::uint8_t>(call.mode)];
      if (group == nullptr) {
        auto& [signature, found] = *groups_.try_emplace(signature_of(call)).first;
        group = &found;
        group->slowest.signature = &signature;
      }
      record(trace, call, *group);
    });
    back_pressure_.add(trace);
    note_hangs(trace);
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(Section{
        .key = "host_time", .question = "Why did host calls take so long?", .name = "Calls"});
    section.tables = {calls_table(section), slowest_table(run)};
    for (const auto& [process, text] : hangs_) {
      section.say("never-returned",
                  run.verdict.files > 1 ? fmt::format("In {}, {}", process, text) : text,
                  section.answers.size() < 2 ? Prominence::kWarning : Prominence::kDetail);
    }
    say_slow_calls(run, section);
    say_blocking(run, section);
    Distribution builds;
    for (const auto& [call, group] : groups_) {
      if (call.mode == CallMode::kBuild) builds.merge(group.durations);
    }
    if (builds.total() < kMentionable) return;
    section.say("build",
                fmt::format("Building programs took {}, in {}.", duration_text(builds.total()),
                            counted(builds.count(), "call")));
  }

 private:
  void record(const ReportedTrace& trace, const HostCall& call, CallGroup& group) {
    const CallSplit split = trace.split(call);
    const double duration = split.parts.total();
    const bool slowest_of_group = group.durations.empty() || duration > group.slowest.duration();
    group.durations.add(call.time.length());
    group.parts += split.parts;
    for (const auto& [kind, cause] : split.causes)
      group.waited_for[trace.phrases[kind]] += cause.time;
    if (split.waited && call.mode == CallMode::kNonBlocking &&
        !is_known(trace.table().commands.isolated_until[call.command])) {
      ++group.blocked;
      group.blocked_parts += split.parts;
    }
    if (!slowest_of_group && slowest_.size() == kSlowestKept &&
        duration <= slowest_.back().duration())
      return;
    const SlowCall slow{group.slowest.signature, trace.process, call.thread,
                        call.time.begin,         split.parts,   causes_text(trace, split)};
    if (slowest_of_group) group.slowest = slow;
    keep_longest(slowest_, slow, kSlowestKept);
  }

  void note_hangs(const ReportedTrace& trace) {
    const TraceInfo& info = trace.info();
    if (info.open_calls.empty()) return;
    std::string pending;
    for (CommandId id = 0; id < trace.table().commands.size && pending.empty(); ++id) {
      const CommandKind* kind = trace.table().shape_of(id).kind;
      if (trace.table().commands.outcome[id] != Outcome::kPending || kind == nullptr) continue;
      pending = fmt::format(" {} {} never seen to finish, starting with {}.",
                            counted(info.commands.pending, "command"),
                            info.commands.pending == 1 ? "was" : "were", kind->phrase());
    }
    for (const OpenCall& call : info.open_calls) {
      hangs_.emplace_back(
          trace.process,
          fmt::format("`{}` {}.{}", call.function,
                      info.integrity.live ? "has not returned" : "never returned", pending));
    }
  }

  Listing calls_table(Section& section) const {
    Listing table{.key = "calls",
                  .title = "Host calls",
                  .note =
                      "Waiting: while earlier commands that the call needed were running. Own: "
                      "while its own command was. Driver: while neither was; this includes waking "
                      "up and waiting for a processor. Unknown: the counters cannot say.",
                  .ranked = true};
    const auto weight = [](const CallGroup& group) { return group.durations.total(); };
    for (const auto& [call, group] : heaviest_entries(groups_, weight, section)) {
      ReportRow& row = table.rows.emplace_back(call.row());
      row.count("count", "count", group.durations.count())
          .time("total_ns", "total", group.durations.total())
          .time("median_ns", "median", group.durations.median())
          .withhold_if(!is_typical(group.durations))
          .time("max_ns", "max", group.durations.max());
      add_parts(row, group.parts);
      row.prose("waited_for", "mostly for", heaviest(group.waited_for).first)
          .count("outliers", "", group.outliers())
          .count("blocked", "", only_if(call.mode == CallMode::kNonBlocking, group.blocked));
    }
    return table;
  }

  Listing slowest_table(const ReportedRun& run) const {
    Listing table{.key = "slowest_calls", .title = "Slowest single calls", .in_text = false};
    for (const SlowCall& call : slowest_) {
      ReportRow& row = table.rows.emplace_back(call.signature->row());
      row.text("process", heading_if(run.verdict.files > 1, "process"), call.process)
          .count("thread", "", call.thread)
          .time("entered_ns", "at", call.entered)
          .time("duration_ns", "took", call.duration());
      add_parts(row, call.parts);
      row.prose("waited_for", "waited for", call.waited_for);
    }
    return table;
  }

  // The group that weighs most, if that is worth a sentence.
  template <typename Weigh>
  const CallGroup* weightiest(Weigh weigh, double least = kMentionable) const {
    const CallGroup* found = nullptr;
    for (const auto& [call, group] : groups_) {
      const double weight = weigh(group);
      if (weight < least) continue;
      least = weight;
      found = &group;
    }
    return found;
  }

  void say_slow_calls(const ReportedRun& run, Section& section) const {
    const CallGroup* slowest = weightiest(
        [](const CallGroup& group) {
          return group.slowest.signature->mode < CallMode::kPolls ? -1 : group.slowest.duration();
        },
        0);
    if (slowest == nullptr) return section.say("nothing", "The trace has no host times.");
    section.say("slowest-call",
                fmt::format("The slowest enqueue or wait was {}: {}.",
                            slowest->slowest.signature->phrase(), split_text(slowest->slowest)));
    // Beside much longer calls, a millisecond lost to the scheduler is noise.
    const CallGroup* odd = weightiest(
        [](const CallGroup& group) { return group.outliers() > 0 ? group.slowest.duration() : 0; },
        std::max(kMentionable, slowest->slowest.duration() / 10));
    if (odd == nullptr) return;
    section.say(
        "outliers",
        fmt::format("{} usually takes {}, but {} of {} identical calls took over {} times that. "
                    "The worst took {}.",
                    odd->slowest.signature->phrase(), median_text(odd->durations),
                    grouped(odd->outliers()), grouped(odd->durations.count()), kOutlierFactor,
                    split_text(odd->slowest)),
        run.prominence_of(odd->slowest.duration()));
  }

  void say_blocking(const ReportedRun& run, Section& section) const {
    const auto& [calls, time, depth] = back_pressure_;
    if (time >= kMentionable) {
      section.say("back-pressure",
                  fmt::format("A queue pushes back when it holds about {}: {} waited for room, "
                              "for {} in all.",
                              counted(depth, "unfinished command"), counted(calls, "enqueue call"),
                              duration_text(time)),
                  run.prominence_of(time));
    }
    const CallGroup* blocking = weightiest([&](const CallGroup& group) {
      const TimeParts& parts = group.blocked_parts;
      const bool for_room = back_pressure_.calls > 0 && parts.waiting > parts.own;
      // A call that now and then outlasts its command has only lost its processor.
      const bool seldom = group.blocked * 2 < group.durations.count();
      return for_room || seldom || group.slowest.signature->function.empty() ? 0 : parts.total();
    });
    if (blocking == nullptr) return;
    const TimeParts& parts = blocking->blocked_parts;
    section.say("non-blocking-blocked",
                fmt::format("{} is non-blocking, yet {} of {} returned only after {} had run, for "
                            "{} in all.",
                            blocking->slowest.signature->phrase(), grouped(blocking->blocked),
                            counted(blocking->durations.count(), "call"),
                            parts.own > 0 ? "the command" : "earlier commands",
                            duration_text(parts.total())),
                run.prominence_of(parts.total()));
  }

  std::map<Signature, CallGroup> groups_;
  std::vector<SlowCall> slowest_;  // slowest first
  BackPressure back_pressure_;
  std::vector<std::pair<std::string, std::string>> hangs_;  // a process, and sentences on it
};

}  // namespace

std::unique_ptr<Question> host_calls_question() { return std::make_unique<HostCalls>(); }

}  // namespace clwitness
