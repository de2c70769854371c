// "Where did the time go?": the account of the run, from the first OpenCL call to the last.

#include <fmt/core.h>

#include <numeric>

#include "tools/base/text.h"
#include "tools/model/kernel_name.h"
#include "tools/report/question.h"

namespace clwitness {
namespace {

// Each moment goes to the first of these that applies to it, so the parts add up to the whole.
enum RunPart : std::uint8_t {
  kInBuilds,
  kInKernels,
  kInTransfers,  // and every other command that does work
  kInPauses,
  kInFirstLaunches,  // in a call, while the driver gets a kernel ready
  kInOtherWaits,     // for commands that counters do not place, or that are not selected
  kInPolls,
  kInDriver,
  kOutside,
  kInRecording,  // has no moments of its own: it is taken out of the others
  kRunParts,
};

struct PartName {
  const char* id;
  const char* label;
  const char* phrase;  // after "went to"
  const char* colour;
  const char* detail = "";
};

constexpr PartName kPartNames[kRunParts] = {
    {"builds", "builds", "building programs", "build"},
    {"kernels", "kernels", "kernels", "host"},
    {"transfers", "transfers", "transfers", "own"},
    {"unrecorded", "not recorded", "", "wash", "commands were only counted, to keep the budget"},
    {"first-launches", "first launches", "the driver preparing kernels for their first launch",
     "cold", "many drivers compile a kernel then"},
    {"other-waits", "waiting", "waiting for commands", "waiting",
     "for work with no usable counters, or for a user event"},
    {"polling", "polling", "polling for events", "region", "while no command ran"},
    {"driver", "in the driver", "calls into the driver", "driver"},
    {"outside", "outside OpenCL", "host code outside OpenCL", "unknown"},
    {"recording", "clwitness", "", "bad", "what recording added, taken out of the rows above"},
};

// A time with no call in progress and no command known to run.
struct IdleGap {
  Interval time;
  std::string process;
  std::string after = "the region's start";
  std::string before = "the region's end";
};

constexpr std::size_t kGapsKept = 5;
constexpr Interval kAllTime = {INT64_MIN / 4, INT64_MAX / 4};

void keep_if_long(std::vector<IdleGap>& gaps, Interval time) {
  const auto length = [](const IdleGap& gap) { return gap.time.length(); };
  if (gaps.size() == kGapsKept && time.length() <= length(gaps.back())) return;
  gaps.insert(std::ranges::upper_bound(gaps, time.length(), std::greater(), length), {time});
  gaps.resize(std::min(gaps.size(), kGapsKept));
}

// Works out the account of one trace.
class Account {
 public:
  explicit Account(const ReportedTrace& trace) : trace_(trace), table_(trace.table()) {
    find_scope();
    find_waits();
    trace.for_each_start([&](CommandId id, HostTime ready) {
      if (!table_.commands.first_launch[id] || !trace.activity().placed(id)) return;
      const HostTime entered = table_.commands.entered[id];
      if (!is_known(entered)) return;
      first_launches_.add({std::max(entered, ready), trace.activity().execution(id).begin});
    });

    // The intervals of a long trace would take more memory than its table, so it is cut up.
    const CommandId size = table_.commands.size;
    const CommandId slabs = std::min<CommandId>(size / 500'000 + 1, 8);
    HostTime begin = kAllTime.begin;
    for (CommandId slab = 1; slab <= slabs; ++slab) {
      const HostTime cut =
          slab < slabs ? table_.commands.entered[size / slabs * slab] : kAllTime.end;
      if (cut > begin) add_slab({std::exchange(begin, cut), cut});
    }
    if (open_gap_.known()) keep_if_long(gaps, open_gap_);
    name_gaps();
    if (trace.selector().selection().is_whole()) take_out_recording();
    if (trace.info().commands.untimed > 0) add_estimates();
  }

  std::array<double, kRunParts> parts{};
  std::map<std::string_view, double> in_driver;  // by function
  std::vector<IdleGap> gaps;
  std::map<const CommandKind*, std::pair<std::uint64_t, double>> estimated;  // a count and a time

 private:
  void find_scope() {
    const Selector& selector = trace_.selector();
    if (!selector.selection().region.empty()) {
      for (const RegionSpan& stay : table_.region_spans) {
        scope_.add(trace_.selected(stay.region, {stay.entered, stay.left}));
      }
      return;
    }
    Interval run = trace_.activity().run();
    for (const OpenCall& call : trace_.info().open_calls) {
      run = {is_known(run.begin) ? run.begin : call.entered, trace_.info().end};
    }
    scope_.add(trace_.selected(0, run));
  }

  void find_waits() {
    IntervalSet others = trace_.unplaced();
    for (std::size_t device = 0; device < trace_.info().devices.size(); ++device) {
      if (trace_.selector().selection().region.empty()) continue;
      for (const CommandId id : trace_.activity().order(device)) {
        if (!trace_.has_command(id)) others.add(trace_.activity().execution(id));
      }
    }
    IntervalSet waits;
    trace_.activity().for_each_wait([&](const HostWait& wait) {
      const Interval time = trace_.selected(wait.region, wait.time);
      if (wait.kind == WaitKind::kPoll) polls_.add(time);
      if (time.known() && others.length_within(time) > 0) waits.add(time);
    });
    for (const OpenCall& call : trace_.info().open_calls) {
      waits.add({call.entered, trace_.info().end});
    }
    // A table shows no waits, so the host's window is all that is known of such a command.
    other_waits_ = trace_.imported() ? others : others & waits;
  }

  // visit(part, time, function, kind) takes each selected call and placed command.
  template <typename Visit>
  void for_each_span(Interval within, Visit visit) const {
    const CommandColumns& commands = table_.commands;
    for (CommandId id = 0; id < commands.size; ++id) {
      const Interval ran = trace_.activity().execution(id);
      const Interval call = {commands.entered[id], commands.returned[id]};
      const HostTime first = is_known(call.begin) ? call.begin : ran.begin;
      if (first > within.end || std::max(call.end, ran.end) < within.begin) continue;
      const Shape& shape = table_.shape_of(id);
      const RegionId region = commands.region[id];
      if (const Interval time = clip(region, trace_.enqueue_call(id), within); time.known()) {
        visit(kInDriver, time, shape.function, shape.kind);
      }
      if (!trace_.activity().placed(id)) continue;
      if (const Interval time = clip(region, ran, within); time.known()) {
        visit(shape.kind->is_kernel() ? kInKernels : kInTransfers, time, "", shape.kind);
      }
    }
    for (std::uint64_t index = 0; index < table_.calls.size; ++index) {
      const Interval time = clip(table_.calls.region[index], trace_.call(index), within);
      if (!time.known()) continue;
      const bool builds = table_.is_build(index);
      visit(builds ? kInBuilds : kInDriver, time, table_.function_of(index), nullptr);
    }
    for (std::uint64_t index = 0; index < table_.queries.size; ++index) {
      const Interval time =
          clip(0, {table_.queries.entered[index], table_.queries.returned[index]}, within);
      if (time.known()) visit(kInDriver, time, "clGetEventProfilingInfo", nullptr);
    }
    for (const OpenCall& call : trace_.info().open_calls) {
      const Interval time = clip(0, {call.entered, trace_.info().end}, within);
      if (time.known()) visit(kInDriver, time, call.function, nullptr);
    }
  }

  Interval clip(RegionId region, Interval time, Interval within) const {
    if (time.end < within.begin || time.begin > within.end) return {};
    time = trace_.selected(region, time);
    if (!time.known()) return {};
    return {std::max(time.begin, within.begin), std::min(time.end, within.end)};
  }

  void add_slab(Interval slab) {
    std::array<IntervalSet, kRunParts> sets;
    std::map<std::string_view, IntervalSet> functions;
    for_each_span(slab, [&](RunPart part, Interval time, std::string_view function, auto) {
      (part == kInDriver ? functions[function] : sets[part]).add(time);
    });
    for (const auto& [function, calls] : functions) sets[kInDriver] = sets[kInDriver] | calls;
    const IntervalSet scope = scope_ & IntervalSet(slab);
    sets[kInPauses] = trace_.unrecorded() & scope;
    sets[kInFirstLaunches] = first_launches_ & sets[kInDriver];
    sets[kInOtherWaits] = other_waits_ & scope;
    sets[kInPolls] = polls_ & scope;
    sets[kOutside] = scope;

    IntervalSet taken;
    for (std::size_t part = 0; part < kRunParts; ++part) {
      if (sets[part].parts().empty()) continue;
      const IntervalSet own = sets[part] - taken;
      parts[part] += static_cast<double>(own.length());
      if (part == kOutside) return find_gaps(own);
      taken = taken | own;
      if (part != kInDriver) continue;
      for (const auto& [function, calls] : functions) {
        in_driver[function] += static_cast<double>((calls & own).length());
      }
    }
  }

  // Timing a kernel lengthens it. The rest of the cost falls in the calls, and between them.
  void take_out_recording() {
    auto left = static_cast<double>(trace_.timings().estimator().recording_cost().value_or(0));
    if (left <= 0) return;
    double in_kernels = 0;
    trace_.for_each_timing([&](CommandId /*id*/, const Timing& timing) {
      if (timing.shape->event == Shape::Event::kAdded) in_kernels += timing.timing_cost;
    });
    left -= move_time(std::clamp(in_kernels, 0.0, left), {kInKernels}, kInRecording);
    move_time(left, {kInDriver, kOutside, kInPauses}, kInRecording);
  }

  // Untimed commands ran while the host waited, went unrecorded, or did something else.
  void add_estimates() {
    const auto add = [&](const auto& /*which*/, const Timing& timing) {
      if (!timing.estimate || !timing.works()) return;
      auto& [count, time] = estimated[timing.shape->kind];
      count += timing.count;
      time += timing.estimate->duration * static_cast<double>(timing.count);
    };
    trace_.for_each_timing(add);
    trace_.for_each_counted(add);
    auto room = static_cast<double>(((trace_.unplaced() | trace_.unrecorded()) & scope_).length());
    for (const auto& [kind, sum] : estimated) {
      room -= move_time(std::min(sum.second, room), {kInOtherWaits, kInPauses, kInDriver, kOutside},
                        kind->is_kernel() ? kInKernels : kInTransfers);
    }
  }

  // Returns how much of `time` there was to take.
  double move_time(double time, std::initializer_list<RunPart> from, RunPart to) {
    double moved = 0;
    for (const RunPart part : from) {
      const double share = std::min(time - moved, parts[part]);
      parts[part] -= share;
      moved += share;
    }
    parts[to] += moved;
    return moved;
  }

  // A gap may go on in the next slab.
  void find_gaps(const IntervalSet& outside) {
    for (const Interval& time : outside.parts()) {
      if (open_gap_.end != time.begin) {
        if (open_gap_.known()) keep_if_long(gaps, open_gap_);
        open_gap_.begin = time.begin;
      }
      open_gap_.end = time.end;
    }
  }

  void name_gaps() {
    for (IdleGap& gap : gaps) {
      gap.process = process_label(trace_.info().process);
      if (trace_.selector().selection().region.empty()) {
        gap.after = gap.before = "time that is not shown";
      }
    }
    for_each_span(kAllTime,
                  [&](RunPart, Interval time, std::string_view function, const CommandKind* kind) {
                    for (IdleGap& gap : gaps) {
                      if (time.end != gap.time.begin && time.begin != gap.time.end) continue;
                      (time.end == gap.time.begin ? gap.after : gap.before) =
                          kind != nullptr ? kind->phrase() : std::string(function);
                    }
                  });
  }

  const ReportedTrace& trace_;
  const Table& table_;
  IntervalSet scope_;
  IntervalSet first_launches_;
  IntervalSet other_waits_;
  IntervalSet polls_;
  Interval open_gap_;
};

// "`blur` (240 ms), `sharpen` (61.0 ms) and 3 more".
std::string slowest_to_compile(Weights kernels) {
  std::vector<std::string> names;
  while (names.size() < 2 && !kernels.empty()) {
    const auto slowest = std::ranges::max_element(kernels, {}, &Weights::value_type::second);
    names.push_back(
        fmt::format("`{}` ({})", short_name(slowest->first), duration_text(slowest->second)));
    kernels.erase(slowest);
  }
  if (!kernels.empty()) names.push_back(grouped(kernels.size()) + " more");
  return listed(names);
}

class RunTime : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    if (const auto cost = trace.timings().estimator().recording_cost()) {
      recording_cost_ = recording_cost_.value_or(0) + static_cast<double>(*cost);
    }
    Account account(trace);
    std::ranges::transform(parts_, account.parts, parts_.begin(), std::plus());
    for (const auto& [function, time] : account.in_driver) {
      if (!function.empty()) names_[kInDriver][std::string(function)] += time;
    }
    std::ranges::move(account.gaps, std::back_inserter(gaps_));
    std::ranges::stable_sort(gaps_, std::greater(),
                             [](const IdleGap& gap) { return gap.time.length(); });
    gaps_.resize(std::min(gaps_.size(), kGapsKept));

    std::vector<double> times(trace.table().kinds.size());
    trace.for_each_start([&](CommandId id, HostTime /*ready*/) {
      if (!trace.activity().placed(id)) return;
      const CommandKind& kind = *trace.table().shape_of(id).kind;
      ++counts_[kind.is_kernel() ? kInKernels : kInTransfers];
      times[kind.id] += static_cast<double>(trace.activity().execution(id).length());
    });
    for (const auto& [kind, sum] : account.estimated) {
      const RunPart part = kind->is_kernel() ? kInKernels : kInTransfers;
      counts_[part] += sum.first;
      times[kind->id] += sum.second;
      estimated_[part] = true;
    }
    for (const CommandKind& kind : trace.table().kinds) {
      if (times[kind.id] == 0) continue;
      names_[kind.is_kernel() ? kInKernels : kInTransfers][kind.phrase()] += times[kind.id];
    }
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    sections.emplace_back().facts.time("recording_cost_ns", "", recording_cost_);
    Section& section = sections.emplace_back(Section{"run_time", "Where did the time go?"});
    section.name = "Run";
    section.tables = {parts_table(run), gaps_table(run)};
    if (total() == 0) {
      return section.say("nothing",
                         run.selection.is_whole()
                             ? "The trace holds no usable times."
                             : "Nothing happened in the selected part of the run.",
                         Prominence::kHeadline);
    }
    section.say("main-cost", length_sentence(run) + main_cost_sentence(run), Prominence::kHeadline);
    if (gaps_.empty()) return;
    const auto& [time, process, after, before] = gaps_[0];
    section.say("idle-gap",
                fmt::format("The longest idle gap is {}, at {}: after {}, before {}.",
                            duration_text(static_cast<double>(time.length())),
                            duration_text(static_cast<double>(time.begin)), after, before));
    if (run.verdict.files == 1) section.answers.back().place = {time.begin, time.end};
  }

 private:
  double total() const { return std::accumulate(parts_.begin(), parts_.end(), 0.0); }

  static PartName name_of(const ReportedRun& run, std::size_t part) {
    if (part == kOutside && run.verdict.from_tables) {
      return {"outside", "between commands", "the time between commands", "unknown"};
    }
    return kPartNames[part];
  }

  std::string detail_of(const ReportedRun& run, std::size_t part) const {
    if (part == kInOtherWaits && !run.selection.region.empty()) {
      return "for work from other regions, or with no usable counters";
    }
    if (part == kInBuilds) {
      std::uint64_t count = 0;
      for (const auto& [program, build] : run.diagnoses.builds) count += build.count;
      return count > 0 ? counted(count, "build") : "";
    }
    if (part == kInFirstLaunches && !run.diagnoses.compiled_at_launch.empty()) {
      return "compiling " + slowest_to_compile(run.diagnoses.compiled_at_launch);
    }
    std::string text = kPartNames[part].detail;
    if (counts_[part] > 0) text = counted(counts_[part], part == kInKernels ? "run" : "command");
    double all = 0;
    for (const auto& [name, time] : names_[part]) all += time;
    if (const auto [name, time] = heaviest(names_[part]); time > all / 2) {
      text += fmt::format("{}{}{}", text.empty() ? "" : ", ", time < all ? "mostly " : "", name);
    }
    if (part != kInDriver && !estimated_[part] &&
        all > 1.05 * (parts_[part] + parts_[kInRecording])) {
      text += "; " + duration_text(all) + " with overlaps";
    }
    return text;
  }

  std::string length_sentence(const ReportedRun& run) const {
    const RunVerdict& verdict = run.verdict;
    const char* extent = !run.selection.is_whole() ? ""
                         : verdict.from_tables     ? " from its first command to its last"
                                                   : " from its first OpenCL call to its last";
    return fmt::format(
        "The {} took {}{}{}{}.", run.selection.is_whole() ? "run" : "selected part",
        duration_text(total()), extent,
        verdict.files > 1 ? ", summed over " + grouped(verdict.files) + " processes" : "",
        parts_[kInRecording] > 0
            ? "; recording added about " + duration_text(parts_[kInRecording]) + " of that"
            : "");
  }

  std::string main_cost_sentence(const ReportedRun& run) const {
    std::array inside = parts_;
    inside[kInPauses] = inside[kOutside] = inside[kInRecording] = 0;
    const std::size_t most = std::ranges::max_element(inside) - inside.begin();
    const double recorded = total() - parts_[kInPauses] - parts_[kInRecording];
    const auto cost = [&](std::size_t part) {
      return fmt::format("{}: {}{} ({})", name_of(run, part).phrase,
                         estimated_[part] ? "about " : "", duration_text(parts_[part]),
                         share_text(parts_[part], recorded));
    };
    const bool outside_leads = parts_[kOutside] > inside[most];
    std::string text = fmt::format(
        " {} most went to {}.",
        parts_[kInPauses] > 0 ? "Of the " + duration_text(recorded) + " that can be told, the"
        : recorded < total()  ? "Of the rest, the"
                              : "The",
        cost(outside_leads ? std::size_t{kOutside} : most));
    if (outside_leads && inside[most] > 0) text += fmt::format(" Next: {}.", cost(most));
    return text;
  }

  Listing parts_table(const ReportedRun& run) const {
    Listing table{.key = "parts",
                  .title = "The whole run",
                  .note =
                      "Each moment counts once, for the first row that applies. So a call that "
                      "waits for a kernel counts as that kernel's time.",
                  .first_screen = {"label", "time_ns", "share", "detail"},
                  .stacked = true};
    for (std::size_t part = 0; part < kRunParts; ++part) {
      // Commands that could not be placed did not take 0 ns: their time is in another row.
      const bool surely_none = (part == kInKernels || part == kInTransfers)
                                   ? parts_[kInOtherWaits] + parts_[kInPauses] == 0
                                   : part == kInBuilds || part == kInDriver || part == kOutside;
      if (total() == 0 || (parts_[part] == 0 && (!surely_none || run.verdict.from_tables)))
        continue;
      const PartName name = name_of(run, part);
      table.add_row()
          .text("part", "", name.id)
          .text("label", "part", name.label)
          .time("time_ns", "time", parts_[part], estimated_[part] ? kAbout : "")
          .share("share", "share", parts_[part] / total())
          .prose("detail", "detail", detail_of(run, part))
          .bar(name.label, parts_[part], name.colour);
    }
    return table;
  }

  Listing gaps_table(const ReportedRun& run) const {
    Listing table{.key = "idle_gaps",
                  .title = "Longest idle gaps",
                  .note = "No recorded call was in progress, and no command is known to have run.",
                  .ranked = true};
    for (const IdleGap& gap : gaps_) {
      table.add_row()
          .text("process", heading_if(run.verdict.files > 1, "process"), gap.process)
          .time("duration_ns", "idle for", gap.time.length())
          .time("start_ns", "at", gap.time.begin)
          .prose("after", "after", gap.after)
          .prose("before", "before", gap.before);
    }
    return table;
  }

  std::array<double, kRunParts> parts_{};
  std::optional<double> recording_cost_;
  std::array<std::uint64_t, kRunParts> counts_{};
  std::array<bool, kRunParts> estimated_{};
  std::array<Weights, kRunParts> names_;  // of the kinds and functions in each part
  std::vector<IdleGap> gaps_;
};

}  // namespace

std::unique_ptr<Question> run_time_question() { return std::make_unique<RunTime>(); }

}  // namespace clwitness
