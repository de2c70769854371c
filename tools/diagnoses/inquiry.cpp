#include <fmt/core.h>

#include <set>

#include "tools/diagnoses/query.h"
#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"

namespace clwitness {
namespace {

std::int64_t length_in(Interval time, Interval bounds) {
  const Interval part = {std::max(time.begin, bounds.begin), std::min(time.end, bounds.end)};
  return time.known() && part.begin < part.end ? part.length() : 0;
}

}  // namespace

Inquiry::Inquiry(const Timings& timings, const Scope& part, std::optional<Activity>& activity,
                 Diagnoses& result)
    : table(timings.table()),
      scope(part),
      kernels(table),
      launches(table.variants.size()),
      timings_(timings),
      activity_(activity),
      result_(result) {
  std::vector<bool> warm(launches.size());
  activity.emplace(timings, [&](CommandId id, const Timing& timing) {
    weights_.set(id, timing.estimate ? 0 : nearest_integer(timing.weight * kWeightUnit));
    if (!timing.has_duration() || !has(id)) return;
    const std::uint32_t variant = timing.shape->variant;
    Launches& same = launches[variant];
    if (same.shape == nullptr) std::tie(same.shape, same.first) = std::pair(timing.shape, id);
    same.total += timing.weight * static_cast<double>(timing.duration);
    if (timing.first_launch && warm[variant]) return;
    if (!timing.first_launch && !warm[variant]) same.durations = {};
    warm[variant] = !timing.first_launch;
    same.durations.add(timing.duration);
  });

  IntervalSet run(activity->run());
  if (!scope.regions.empty()) {
    run = {};
    for (const RegionSpan& span : table.region_spans) {
      if (scope.regions[span.region]) run.add({span.entered, span.left});
    }
  }
  result.run = static_cast<double>(run.length_within(scope.time));
  add_idle();
  add_builds();
  result.building = static_cast<double>((building_ & run).length_within(scope.time));
}

bool Inquiry::has(CommandId id) const {
  if (scope.whole()) return true;
  const CommandColumns& commands = table.commands;
  const Interval call = {commands.entered[id], commands.returned[id]};
  if (call.known()) return scope.has(commands.region[id], call);
  return scope.has(commands.region[id], timings_.place(id).execution());
}

bool Inquiry::has_call(std::uint64_t index) const {
  const CallColumns& calls = table.calls;
  return scope.has(calls.region[index], {calls.entered[index], calls.returned[index]});
}

bool Inquiry::is_cpu(const Shape& shape) const {
  constexpr std::uint64_t kCpu = 2;  // CL_DEVICE_TYPE_CPU
  return (table.info.devices[shape.queue.device].type & kCpu) != 0;
}

bool Inquiry::lies_in(RegionId region, RegionId outer) const {
  while (region > outer) region = table.info.regions[region].parent;
  return region == outer;
}

bool Inquiry::follows_wait(CommandId id) const {
  for (CommandId back = 0; back < kRecurring && back <= id; ++back) {
    if (activity().wait_before(id - back) != WaitKind::kNone) return true;
  }
  return false;
}

// A CPU starts a command late when the machine is busy, which is not the driver's doing.
std::int64_t Inquiry::in_driver(CommandId id) const {
  const std::int64_t unstarted = idle_before(id, IdleCause::kNotStarted);
  const bool counts = unstarted != 0 && !is_cpu(table.shape_of(id));
  return idle_before(id, IdleCause::kNotSubmitted) + (counts ? unstarted : 0);
}

std::int64_t Inquiry::stall(CommandId id) const {
  const std::int64_t time = idle_before(id, IdleCause::kNotEnqueued);
  return time > kLaunchScale ? time : 0;
}

Interval Inquiry::unflushed(CommandId id) const {
  const std::int64_t time = in_driver(id);
  if (time <= kLaunchScale) return {};
  const HostTime began = activity().execution(id).begin -
                         (is_cpu(table.shape_of(id)) ? idle_before(id, IdleCause::kNotStarted) : 0);
  const HostTime flushed = activity().flushed(id);
  // Only polls that found it still queued can show that a command without counters was held.
  if (!activity().placed(id)) return {began - time, began};
  const Interval before = {began - time, std::min(flushed, began)};
  // It began soon after the flush, and not of the driver's own accord.
  const bool by_flush = is_known(flushed) && flushed < began + kLaunchScale / 10 &&
                        before.length() > std::max(kLaunchScale, began - flushed);
  return by_flush ? before : Interval{};
}

std::int64_t Inquiry::held(CommandId id) const {
  const std::int64_t time = in_driver(id);
  const bool late = time > kLaunchScale && activity().wait_before(id) == WaitKind::kNone;
  return late && !unflushed(id).known() ? time : 0;
}

std::int64_t Inquiry::launch_gap(CommandId id) const {
  const Interval waited = unflushed(id);
  return idle_before(id, IdleCause::kNotEnqueued) - stall(id) +
         idle_before(id, IdleCause::kRoundTrip) + idle_before(id, IdleCause::kNotSubmitted) +
         idle_before(id, IdleCause::kNotStarted) - held(id) -
         (waited.known() ? waited.length() : 0);
}

void Inquiry::add_idle() {
  const CommandColumns& commands = table.commands;
  std::vector<IdleTimes> by_region(table.info.regions.size());
  std::vector<IdleTimes> by_site(table.info.call_sites.size());

  for (std::size_t device = 0; device < table.info.devices.size(); ++device) {
    activity().for_each_idle(device, [&](const IdleSpan& span) {
      const CommandId id = span.next;
      const std::int64_t length = length_in(span.time, scope.time);
      if (length == 0 ||
          !scope.has(commands.region[id != kNoCommand ? id : span.previous], span.time))
        return;
      const auto cause = static_cast<std::size_t>(span.cause);
      const auto time = static_cast<double>(length);
      result_.idle.by_cause[cause] += time;

      if (id == kNoCommand) {
        if (span.cause == IdleCause::kNotEnqueued && length > kLaunchScale)
          unrecorded_pauses.push_back(span.time);
        return;
      }
      idle_before_[cause].set(id, idle_before_[cause][id] + length);
      by_region[commands.region[id]].by_cause[cause] += time;
      by_site[commands.call_site[id]].by_cause[cause] += time;
      if (span.cause == IdleCause::kBuild && span.time.begin >= commands.entered[id]) {
        result_.compiled_at_launch[table.shape_of(id).name] += time;
        building_.add(span.time);
      }
    });
  }

  for (RegionId id = 1; id < by_region.size(); ++id) {
    if (by_region[id].total() > 0)
      result_.idle_by_region[region_path(table.info, id)] += by_region[id];
  }
  for (CallSiteId id = 1; id < by_site.size(); ++id) {
    if (by_site[id].total() == 0) continue;
    result_.idle_by_call_site[call_site_text(table.info.call_sites[id])] += by_site[id];
  }
}

void Inquiry::add_builds() {
  std::map<std::uint64_t, std::set<std::string_view>> names;
  std::map<std::uint64_t, std::set<std::uint32_t>> devices;
  for (const Shape* shape : table.shapes()) {
    if (shape->program == 0 || shape->kind == nullptr) continue;
    names[shape->program].insert(shape->name);
    devices[shape->program].insert(shape->queue.device);
  }
  struct Latest {
    std::uint64_t program = 0;
    bool repeat = false;
  };
  const CallColumns& calls = table.calls;
  std::map<std::uint64_t, std::uint64_t> built;
  std::map<std::uint32_t, Latest> by_thread;
  for (std::uint64_t call = 0; call < calls.size; ++call) {
    const bool explicit_build = calls.kind[call] == Call::Kind::kBuild;
    if (!table.is_build(call)) continue;
    Latest& latest = by_thread[calls.thread[call]];
    if (explicit_build) {
      // A build does not say its devices, so each that ran the program is allowed one.
      const std::uint64_t program = calls.program[call];
      const std::size_t needed = std::max<std::size_t>(devices[program].size(), 1);
      latest = {program, program != 0 && calls.result[call] == 0 && ++built[program] > needed};
    }
    if (!has_call(call)) continue;
    const auto time = static_cast<double>(calls.returned[call] - calls.entered[call]);
    Build& build = result_.builds[latest.program];
    if (build.kernels.empty())
      build.kernels.assign(names[latest.program].begin(), names[latest.program].end());
    build.count += explicit_build;
    build.time += time;
    if (latest.repeat && explicit_build) build.repeat = {calls.entered[call], calls.returned[call]};
    build.repeats += explicit_build && latest.repeat;
    if (latest.repeat) {
      build.repeated_time += time;
    } else {
      building_.add({calls.entered[call], calls.returned[call]});
    }
  }
}

std::string quoted_name(std::string_view name) { return "`" + printable(short_name(name)) + "`"; }

std::string megabytes_text(double bytes) {
  if (bytes < 1e6) return fmt::format("{:.3g} kB", bytes / 1e3);
  return bytes < 1e9 ? fmt::format("{:.3g} MB", bytes / 1e6)
                     : fmt::format("{:.3g} GB", bytes / 1e9);
}

std::string kernels_text(const Build& build) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> words;
  for (const std::string& kernel : build.kernels) {
    if (words.size() < kNamed) words.push_back(quoted_name(kernel));
  }
  if (build.kernels.size() > kNamed)
    words.push_back(grouped(build.kernels.size() - kNamed) + " more");
  return words.empty() ? "kernels that were never launched" : listed(words);
}

std::string Occurrences::count_text() const {
  const auto whole = static_cast<std::uint64_t>(nearest_integer(count));
  return (whole != seen ? "about " : "") + grouped(whole);
}

std::string Inquiry::name(CommandId id) const {
  const CommandKind& kind = *table.shape_of(id).kind;
  return kind.name.empty() ? printable(kind.label()) : quoted_name(kind.name);
}

std::string Inquiry::region_name(RegionId region) const {
  return "region `" + printable(region_path(table.info, region)) + "`";
}

std::string Inquiry::place(CommandId id) const {
  const std::string site = call_site_text(table.info.call_sites[table.commands.call_site[id]]);
  const RegionId region = table.commands.region[id];
  return !site.empty() ? " at " + printable(site) : region != 0 ? " in " + region_name(region) : "";
}

void Inquiry::report(Diagnosis diagnosis) const {
  diagnosis.file = table.info.path;
  if (!diagnosis.time.known() && diagnosis.command != kNoCommand) {
    diagnosis.time = activity().execution(diagnosis.command);
    for (const Column<std::int64_t>& idle : idle_before_) {
      if (diagnosis.time.known()) diagnosis.time.begin -= idle[diagnosis.command];
    }
  }
  result_.candidates.push_back(std::move(diagnosis));
}

}  // namespace clwitness
