// "Where did the time go?": the account of the run, from the first OpenCL call to the last.

#include <numeric>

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
  std::string after;
  std::string before;

  std::int64_t duration() const { return time.length(); }
};

constexpr std::size_t kGapsKept = 5;

RunPart part_of(const CommandKind& kind) { return kind.is_kernel() ? kInKernels : kInTransfers; }

// What is known of one part beside its time.
struct PartDetails {
  std::uint64_t commands = 0;
  bool estimated = false;
  Weights names;  // of its kinds or functions
};

using AllDetails = std::array<PartDetails, kRunParts>;

// Works out the account of one trace, and adds to the details of the run's.
class Account {
 public:
  Account(const ReportedTrace& trace, AllDetails& details)
      : trace_(trace), table_(trace.table()), details_(details) {
    follow_devices();
    find_waits();
    // The intervals of a long trace would take more memory than its table, so it is cut up. No gap
    // lies across the entry of a selected call.
    const CommandId size = table_.commands.size;
    const CommandId stride = size / std::min<CommandId>(size / 500'000 + 1, 8) + 1;
    HostTime begin = kAllTime.begin;
    for (CommandId id = stride; id < size; id += trace.has(id) ? stride : 1) {
      const HostTime cut = table_.commands.entered[id];
      if (trace.has(id) && cut > begin) add_slab({std::exchange(begin, cut), cut});
    }
    add_slab({begin, kAllTime.end});
    name_gaps();
    if (trace.selection().is_whole()) take_out_recording();
    if (trace.info().commands.untimed > 0) add_estimates();
  }

  std::array<double, kRunParts> parts{};
  std::vector<IdleGap> gaps;

 private:
  void follow_devices() {
    std::vector<double> times(table_.kinds.size());
    trace_.for_each_work([&](const Work& work) {
      if (!work.placed) return;
      ++details_[part_of(*work.shape->kind)].commands;
      times[work.shape->kind->id] += work.time();
      const HostTime entered =
          table_.commands.first_launch[work.id] ? table_.commands.entered[work.id] : kNoTime;
      if (is_known(entered)) first_launches_.add({std::max(entered, work.ready), work.ran.begin});
    });
    for (const CommandKind& kind : table_.kinds) {
      if (times[kind.id] > 0) details_[part_of(kind)].names[kind.phrase()] += times[kind.id];
    }
  }

  void find_waits() {
    IntervalSet others = trace_.unplaced();
    for (CommandId id = 0; !trace_.selection().region.empty() && id < table_.commands.size; ++id) {
      if (!trace_.has(id) && table_.shape_of(id).does_work()) others.add(trace_.execution(id));
    }
    IntervalSet waits;
    trace_.for_each_wait([&](const HostWait& wait) {
      const Interval time = trace_.selected(wait.region, wait.time);
      if (wait.kind == WaitKind::kPoll) polls_.add(time);
      if (time.known() && others.length_within(time) > 0) waits.add(time);
    });
    for (const OpenCall& call : table_.info.open_calls) waits.add({call.entered, table_.info.end});
    // A table shows no waits, so the host's window is all that is known of such a command.
    other_waits_ = trace_.imported() ? others : others & waits;
  }

  // visit(part, time, function, shape) takes each selected call and placed command.
  template <typename Visit>
  void for_each_span(Interval within, Visit visit) const {
    const auto clip = [&](RunPart part, RegionId region, Interval time, std::string_view function,
                          const Shape* shape = nullptr) {
      time = common(trace_.selected(region, time), within);
      if (time.known()) visit(part, time, function, shape);
    };
    const auto on_call = [&](const HostCall& call) {
      clip(call.mode == CallMode::kBuild ? kInBuilds : kInDriver, call.region, call.time,
           call.function, call.shape);
    };
    trace_.for_each_call(on_call, within);
    for (CommandId id = 0; id < table_.commands.size; ++id) {
      const Interval ran = trace_.execution(id);
      if (!common(ran, within).known() || !trace_.placed(id)) continue;
      const Shape& shape = table_.shape_of(id);
      clip(part_of(*shape.kind), table_.commands.region[id], ran, "", &shape);
    }
    const QueryColumns& queries = table_.queries;
    for (std::uint64_t row = 0; row < queries.size; ++row) {
      clip(kInDriver, 0, {queries.entered[row], queries.returned[row]}, "clGetEventProfilingInfo");
    }
    for (const OpenCall& call : table_.info.open_calls) {
      clip(kInDriver, 0, {call.entered, table_.info.end}, call.function);
    }
  }

  void add_slab(Interval slab) {
    std::array<IntervalSet, kRunParts> sets;
    std::map<std::string_view, IntervalSet> functions;
    for_each_span(slab, [&](RunPart part, Interval time, std::string_view function, const Shape*) {
      (part == kInDriver ? functions[function] : sets[part]).add(time);
    });
    for (const auto& [function, calls] : functions) sets[kInDriver] = sets[kInDriver] | calls;
    const IntervalSet scope = trace_.run() & IntervalSet(slab);
    sets[kInPauses] = trace_.unrecorded() & scope;
    sets[kInFirstLaunches] = first_launches_ & sets[kInDriver];
    sets[kInOtherWaits] = other_waits_ & scope;
    sets[kInPolls] = polls_ & scope;

    IntervalSet taken;
    const auto take = [&](std::size_t part) {
      if (sets[part].parts().empty()) return;
      const std::int64_t before = taken.length();
      taken = taken | sets[part];
      parts[part] += static_cast<double>(taken.length() - before);
    };
    for (std::size_t part = 0; part < kInDriver; ++part) take(part);
    for (const auto& [function, calls] : functions) {
      if (function.empty()) continue;
      details_[kInDriver].names[std::string(function)] +=
          static_cast<double>((calls - taken).length());
    }
    take(kInDriver);
    const IntervalSet outside = scope - taken;
    parts[kOutside] += static_cast<double>(outside.length());
    const bool in_region = !trace_.selection().region.empty();
    for (const Interval& time : outside.parts()) {
      reading_ += static_cast<double>(trace_.reading_in(time));
      if (gaps.size() == kGapsKept && time.length() <= gaps.back().duration()) continue;
      keep_longest(
          gaps,
          {time, trace_.process, in_region ? "the region's start" : "time that is not shown",
           in_region ? "the region's end" : "time that is not shown"},
          kGapsKept);
    }
  }

  void name_gaps() {
    for_each_span(kAllTime,
                  [&](RunPart, Interval time, std::string_view function, const Shape* shape) {
                    for (IdleGap& gap : gaps) {
                      if (time.end != gap.time.begin && time.begin != gap.time.end) continue;
                      (time.end == gap.time.begin ? gap.after : gap.before) =
                          shape != nullptr && shape->kind != nullptr ? shape->kind->phrase()
                                                                     : std::string(function);
                    }
                  });
  }

  // Timing a kernel lengthens it. The rest of the cost falls in the calls, and between them.
  void take_out_recording() {
    auto left = static_cast<double>(trace_.timings().estimator().recording_cost().value_or(0));
    if (left <= 0) return;
    left -= move_time(std::clamp(trace_.added_by_timing(), 0.0, left), {kInKernels}, kInRecording);
    left -= move_time(std::min(reading_, left), {kOutside}, kInRecording);
    move_time(left, {kInDriver, kOutside, kInPauses}, kInRecording);
  }

  // Untimed commands ran while the host waited, went unrecorded, or did something else.
  void add_estimates() {
    std::map<std::uint32_t, double> times;  // by kind
    trace_.for_each_timing([&](const Timing& timing, const Enqueued& /*at*/) {
      if (!timing.estimate || !timing.works()) return;
      details_[part_of(*timing.shape->kind)].commands += timing.count;
      times[timing.shape->kind->id] +=
          timing.estimate->duration * static_cast<double>(timing.count);
    });
    auto room =
        static_cast<double>(((trace_.unplaced() | trace_.unrecorded()) & trace_.run()).length());
    for (const auto& [kind, time] : times) {
      const RunPart part = part_of(table_.kinds[kind]);
      details_[part].estimated = true;
      details_[part].names[trace_.phrases[kind]] += time;
      room -=
          move_time(std::min(time, room), {kInOtherWaits, kInPauses, kInDriver, kOutside}, part);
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

  const ReportedTrace& trace_;
  const Table& table_;
  AllDetails& details_;
  IntervalSet first_launches_;
  IntervalSet other_waits_;
  IntervalSet polls_;
  double reading_ = 0;  // the recorder's part of the time outside OpenCL
};

// "`blur` (240 ms), `sharpen` (61.0 ms) and 3 more".
std::string slowest_to_compile(const Weights& kernels) {
  std::multimap<double, std::string, std::greater<>> slowest;
  for (const auto& [name, time] : kernels) slowest.emplace(time, name);
  std::vector<std::string> names;
  for (const auto& [time, name] : slowest) {
    names.push_back(fmt::format("`{}` ({})", short_name(name), duration_text(time)));
  }
  return first_few(names, 2);
}

class RunTime : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    if (const auto cost = trace.timings().estimator().recording_cost()) {
      recording_cost_ = recording_cost_.value_or(0) + static_cast<double>(*cost);
    }
    if (!trace.info().open_calls.empty()) open_call_ = trace.info().open_calls.front().function;
    const Account account(trace, details_);
    std::ranges::transform(parts_, account.parts, parts_.begin(), std::plus());
    for (const IdleGap& gap : account.gaps) keep_longest(gaps_, gap, kGapsKept);
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    sections.emplace_back().facts.time("recording_cost_ns", "", recording_cost_);
    Section& section = sections.emplace_back(
        Section{.key = "run_time", .question = "Where did the time go?", .name = "Run"});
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
    section.say("idle-gap", fmt::format("The longest idle gap is {}, at {}: after {}, before {}.",
                                        duration_text(time.length()), duration_text(time.begin),
                                        after, before));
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
    if (details_[part].commands > 0)
      text = counted(details_[part].commands, part == kInKernels ? "run" : "command");
    double all = 0;
    for (const auto& [name, time] : details_[part].names) all += time;
    if (const auto [name, time] = heaviest(details_[part].names); time > all / 2) {
      text += fmt::format("{}{}{}", text.empty() ? "" : ", ", time < all ? "mostly " : "", name);
    }
    if (part != kInDriver && !details_[part].estimated &&
        all > 1.05 * (parts_[part] + parts_[kInRecording])) {
      text += "; " + duration_text(all) + " with overlaps";
    }
    return text;
  }

  std::string length_sentence(const ReportedRun& run) const {
    const RunVerdict& verdict = run.verdict;
    const std::string extent =
        !run.selection.is_whole() ? ""
        : verdict.from_tables     ? " from its first command to its last"
        : open_call_.empty()
            ? " from its first OpenCL call to its last"
            : " up to the end of the trace, and an unknown time more in " + open_call_;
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
                         details_[part].estimated ? "about " : "", duration_text(parts_[part]),
                         share_text(parts_[part], recorded));
    };
    const bool outside_leads = parts_[kOutside] > inside[most];
    std::string text =
        fmt::format(" {} most went to {}.",
                    parts_[kInPauses] > 0 || !open_call_.empty()
                        ? "Of the " + duration_text(recorded) + " that can be told, the"
                    : recorded < total() ? "Of the rest, the"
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
      const bool surely_none =
          (part == kInKernels || part == kInTransfers)
              ? parts_[kInOtherWaits] + parts_[kInPauses] == 0 && open_call_.empty()
              : part == kInBuilds || part == kInDriver || part == kOutside;
      if (total() == 0 || (parts_[part] == 0 && (!surely_none || run.verdict.from_tables)))
        continue;
      const PartName name = name_of(run, part);
      table.add_row()
          .text("part", "", name.id)
          .text("label", "part", name.label)
          .time("time_ns", "time", parts_[part], details_[part].estimated ? kAbout : "")
          .share("share", "share", parts_[part] / total())
          .prose("detail", "detail", parts_[part] > 0 ? detail_of(run, part) : "")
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
          .time("duration_ns", "idle for", gap.duration())
          .time("start_ns", "at", gap.time.begin)
          .prose("after", "after", gap.after)
          .prose("before", "before", gap.before);
    }
    return table;
  }

  std::array<double, kRunParts> parts_{};
  std::optional<double> recording_cost_;
  std::string open_call_;  // one that had not returned
  AllDetails details_;
  std::vector<IdleGap> gaps_;
};

}  // namespace

std::unique_ptr<Question> run_time_question() { return std::make_unique<RunTime>(); }

}  // namespace clwitness
