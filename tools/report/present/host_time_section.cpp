#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "tools/base/text.h"
#include "tools/model/kernel_name.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

using CallMode = CallSignature::Mode;

// Less than this is not worth a sentence.
constexpr double kMentionable = 1e6;
constexpr std::size_t kMentionsOfATopic = 2;
constexpr std::int64_t kOutlierFactor = 5;

std::string subject_text(const CallSignature& call) {
  if (call.kernel) return short_name(call.command);
  if (call.bytes > 0) return bytes_text(static_cast<double>(call.bytes));
  return "";
}

// "clEnqueueReadBuffer 4.19 MB"; an imported table knows only the command.
std::string call_label(const CallSignature& call) {
  std::string label = call.function.empty() && !call.kernel ? call.command : call.function;
  const std::string subject = subject_text(call);
  return label + (label.empty() || subject.empty() ? "" : " ") + subject;
}

std::string call_phrase(const CallSignature& call) {
  const std::string subject =
      call.kernel ? "kernel `" + subject_text(call) + "`" : subject_text(call);
  if (call.function.empty()) return "the enqueue of " + (call.kernel ? subject : call.command);
  return fmt::format("`{}`{}{}", call.function, subject.empty() ? "" : " of ", subject);
}

std::string causes_text(const std::vector<Cause>& causes, double waiting) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> names;
  for (const Cause& cause : causes) {
    if (cause.time < waiting / 100 && !names.empty()) break;
    if (names.size() == kNamed) {
      names.emplace_back("others");
      break;
    }
    names.push_back(cause.what +
                    (cause.commands > 1 ? " (" + counted(cause.commands, "time") + ")" : ""));
  }
  return listed(names);
}

// "905 ms, of which 904 ms waiting for kernel `slow`".
std::string split_text(const SlowCall& call) {
  const TimeParts& parts = call.split.parts;
  std::vector<std::pair<double, std::string>> pieces = {
      {parts.waiting, "waiting for " + causes_text(call.split.causes, parts.waiting)},
      {parts.own, call.signature.kernel ? "running the kernel" : "in its own transfer"},
      {parts.driver, "in the driver"},
      {parts.unknown,
       fmt::format("in the driver or on {}, which has no usable counters", call.split.untimed)}};
  std::ranges::stable_sort(pieces, std::greater(), [](const auto& piece) { return piece.first; });
  const std::string whole = duration_text(call.duration());
  if (pieces[1].first == 0) return fmt::format("{}, all of it {}", whole, pieces[0].second);
  std::vector<std::string> texts;
  for (const auto& [time, what] : pieces) {
    if (time >= call.duration() / 50) texts.push_back(duration_text(time) + " " + what);
  }
  return fmt::format("{}, of which {}", whole, listed(texts));
}

void add_signature(ReportRow& row, const CallSignature& call) {
  constexpr const char* kModeNames[] = {"other", "build", "wait", "blocking", "non-blocking"};
  const bool blocking = call.mode == CallMode::kBlocking;
  row.text("call", "call", call_label(call) + (blocking ? ", blocking" : ""))
      .text("function", "", call.function)
      .text("mode", "", kModeNames[static_cast<int>(call.mode)])
      .text("command", "", call.command)
      .count("bytes", "", only_if(call.bytes > 0, call.bytes))
      .count("work_items", "", only_if(call.work_items > 0, call.work_items));
}

void add_parts(ReportRow& row, const TimeParts& parts) {
  row.time("waiting_ns", "waiting", only_if(parts.waiting > 0, parts.waiting))
      .time("own_ns", "own", only_if(parts.own > 0, parts.own))
      .time("driver_ns", "driver", only_if(parts.driver > 0, parts.driver))
      .time("unknown_ns", "unknown", only_if(parts.unknown > 0, parts.unknown));
}

// The calls that took many times the median of their kind, and noticeably long.
std::uint64_t outliers_of(const CallSignature& call, const CallGroup& group) {
  if (call.command.empty() || !is_typical(group.durations)) return 0;
  const std::int64_t median = group.durations.median();
  return group.durations.count_above(nearest_integer(std::max(
      static_cast<double>(median) * kOutlierFactor, static_cast<double>(median) + kMentionable)));
}

Listing calls_table(const HostCalls& calls) {
  Listing table{
      "calls", "Host calls",
      "Waiting: while earlier commands that the call needed were running. Own: while its "
      "own command was. Driver: while neither was; this includes waking up and waiting for "
      "a processor. Unknown: the counters cannot say."};
  for (const auto& [call, group] : calls.groups) {
    ReportRow& row = table.add_row();
    add_signature(row, call);
    row.count("count", "count", group.durations.count())
        .time("total_ns", "total", group.durations.total())
        .time("median_ns", "median", group.durations.median())
        .withhold_if(!is_typical(group.durations))
        .time("max_ns", "max", group.durations.max());
    add_parts(row, group.parts);
    row.text("waited_for", "mostly for", group.waited_for.heaviest())
        .count("outliers", "", outliers_of(call, group))
        .count("blocked", "", only_if(call.mode == CallMode::kNonBlocking, group.blocked));
  }
  table.sort_descending("total_ns");
  return table;
}

Listing slowest_table(const Report& report) {
  Listing table{.key = "slowest_calls", .title = "Slowest single calls", .in_text = false};
  for (const SlowCall& call : report.analysis.calls.slowest) {
    ReportRow& row = table.add_row();
    add_signature(row, call.signature);
    row.text("process", report.verdict.files > 1 ? "process" : "", call.process)
        .count("thread", "", call.thread)
        .time("entered_ns", "at", call.entered)
        .time("duration_ns", "took", call.duration());
    add_parts(row, call.split.parts);
    row.text("waited_for", "waited for", causes_text(call.split.causes, call.split.parts.waiting));
  }
  return table;
}

Listing first_launch_table(const Report& report) {
  Listing table{
      .key = "first_launches",
      .title = "First launches",
      .note =
          "From the enqueue call to START, less any wait for other commands. A launch is a "
          "first one after each build, and with each work-group size.",
      .in_text = false};
  for (const auto& [kind, costs] : report.analysis.first_launches) {
    add_device_row(table, report, kind.device)
        .name("name", "kernel", kind.label())
        .count("count", "first launches", costs.first.count())
        .time("total_ns", "together", costs.first.total())
        .time("first_ns", "each", costs.first.median())
        .time("later_ns", "later, median", only_if(!costs.later.empty(), costs.later.median()))
        .withhold_if(!is_typical(costs.later));
  }
  table.sort_descending("first_ns");
  return table;
}

// Sentences on one topic, of which only the weightiest are said. The first is a hint if its weight
// is noticeable.
class Mentions {
 public:
  void offer(double weight, std::string text) { offers_.emplace(weight, std::move(text)); }

  void say(Section& section, std::string_view topic, double noticeable) const {
    std::size_t said = 0;
    for (const auto& [weight, text] : offers_) {
      if (weight < kMentionable || said++ == kMentionsOfATopic) break;
      section.say(topic, text,
                  said == 1 && weight >= noticeable ? Prominence::kHint : Prominence::kDetail);
    }
  }

 private:
  std::multimap<double, std::string, std::greater<>> offers_;
};

void say_hangs(Section& section, const Report& report) {
  for (const Hang& hang : report.analysis.hangs) {
    std::string text = fmt::format("`{}` never returned{}.", hang.call.function,
                                   report.verdict.files > 1 ? " in " + hang.process : "");
    if (!hang.first_pending.empty()) {
      text += fmt::format(" {} never seen to finish, starting with {}.",
                          counted(hang.pending, "command") + (hang.pending == 1 ? " was" : " were"),
                          hang.first_pending);
    }
    section.say("never-returned", text, Prominence::kWarning);
  }
}

// The slowest call that enqueued or waited; builds have a sentence of their own.
const SlowCall* slowest_wait(const HostCalls& calls) {
  const SlowCall* slowest = nullptr;
  for (const auto& [call, group] : calls.groups) {
    if (call.mode < CallMode::kWait) continue;
    if (slowest == nullptr || group.slowest.duration() > slowest->duration()) {
      slowest = &group.slowest;
    }
  }
  return slowest;
}

void say_slow_calls(Section& section, const HostCalls& calls, double noticeable) {
  const SlowCall* slowest = slowest_wait(calls);
  if (slowest == nullptr) return section.say("nothing", "The trace has no host times.");
  section.say("slowest-call", fmt::format("The slowest enqueue or wait was {}: {}.",
                                          call_phrase(slowest->signature), split_text(*slowest)));
  Mentions mentions;
  for (const auto& [call, group] : calls.groups) {
    const std::uint64_t outliers = outliers_of(call, group);
    // Beside much longer calls, a millisecond lost to the scheduler is noise.
    if (outliers == 0 || group.slowest.duration() < slowest->duration() / 10) continue;
    mentions.offer(
        group.slowest.duration(),
        fmt::format(
            "{} usually takes {}, but {} of {} identical calls took over {} times that.{}",
            call_phrase(call), duration_text(static_cast<double>(group.durations.median())),
            grouped(outliers), grouped(group.durations.count()), kOutlierFactor,
            &group.slowest == slowest ? "" : " The worst took " + split_text(group.slowest) + "."));
  }
  mentions.say(section, "outliers", noticeable);
}

void say_blocking(Section& section, const HostCalls& calls, double noticeable) {
  const BackPressure& pressure = calls.back_pressure;
  if (pressure.time >= kMentionable) {
    section.say("back-pressure",
                fmt::format("A queue pushes back when it holds about {}: {} waited for room, for "
                            "{} in all.",
                            counted(pressure.depth, "unfinished command"),
                            counted(pressure.calls, "enqueue call"), duration_text(pressure.time)),
                pressure.time >= noticeable ? Prominence::kHint : Prominence::kDetail);
  }
  Mentions mentions;
  for (const auto& [call, group] : calls.groups) {
    const TimeParts& parts = group.blocked_parts;
    const bool for_room = pressure.calls > 0 && parts.waiting > parts.own;
    // A call that now and then outlasts its command has only lost its processor.
    if (group.blocked * 2 < group.durations.count() || for_room || call.function.empty()) continue;
    mentions.offer(
        parts.total(),
        fmt::format("{} is non-blocking, yet {} of {} returned only after {}, for {} in all.",
                    call_phrase(call), grouped(group.blocked),
                    counted(group.durations.count(), "call"),
                    parts.own > 0 ? "the command had run" : "earlier commands had run",
                    duration_text(parts.total())));
  }
  mentions.say(section, "non-blocking-blocked", noticeable);
}

void say_one_time_costs(Section& section, const Analysis& analysis, double noticeable) {
  Mentions mentions;
  for (const auto& [kind, costs] : analysis.first_launches) {
    const auto first = static_cast<double>(costs.first.median());
    const auto later = static_cast<double>(costs.later.median());
    if (first < 10 * (costs.later.empty() ? kMentionable : later)) continue;
    mentions.offer(
        first,
        fmt::format("The first launch of {} took {} to start{}.", kind.phrase(),
                    duration_text(first),
                    is_typical(costs.later) ? "; later ones took " + duration_text(later) : ""));
  }
  mentions.say(section, "first-launch", noticeable);
  Distribution builds;
  for (const auto& [call, group] : analysis.calls.groups) {
    if (call.mode == CallMode::kBuild) builds.merge(group.durations);
  }
  if (builds.total() >= kMentionable) {
    section.say("build",
                fmt::format("Building programs took {}, in {}.", duration_text(builds.total()),
                            counted(builds.count(), "call")));
  }
}

}  // namespace

Section host_time_section(const Report& report) {
  const HostCalls& calls = report.analysis.calls;
  Section section{"host_time", "Why did host calls take so long?"};
  section.tables = {calls_table(calls), slowest_table(report), first_launch_table(report)};
  say_hangs(section, report);
  const double noticeable = report.analysis.budget.total() / 20;
  say_slow_calls(section, calls, noticeable);
  say_blocking(section, calls, noticeable);
  say_one_time_costs(section, report.analysis, noticeable);
  return section;
}

}  // namespace clwitness
