#include "tools/diagnoses/query.h"
#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"

namespace clwitness {
namespace {

std::string quoted_name(std::string_view name) { return "`" + printable(short_name(name)) + "`"; }

}  // namespace

Inquiry::Inquiry(const SelectedTrace& selected, Diagnoses& result)
    : trace(selected), table(trace.table()), launches(table.variants.size()), result_(result) {
  add_launches();
  add_work_groups();
  add_idle();
  add_builds();
  result.run = static_cast<double>(trace.run().length());
  result.building = static_cast<double>((building_ & trace.run()).length());
}

bool Inquiry::is_cpu(const Shape& shape) const {
  constexpr std::uint64_t kCpu = 2;  // CL_DEVICE_TYPE_CPU
  return (table.info.devices[shape.queue.device].type & kCpu) != 0;
}

bool Inquiry::follows_wait(CommandId id) const {
  for (CommandId back = 0; back < kRecurring && back <= id; ++back) {
    if (trace.wait_before(id - back) != WaitKind::kNone) return true;
  }
  return false;
}

// A CPU starts a command late when the machine is busy, which is not the driver's doing.
std::int64_t Inquiry::in_driver(CommandId id) const {
  const std::int64_t unstarted = idle_before(id, kIdleNotStarted);
  const bool counts = unstarted != 0 && !is_cpu(table.shape_of(id));
  return idle_before(id, kIdleNotSubmitted) + (counts ? unstarted : 0);
}

std::int64_t Inquiry::stall(CommandId id) const {
  const std::int64_t time = idle_before(id, kIdleNotEnqueued);
  return time > kLaunchScale ? time : 0;
}

Interval Inquiry::unflushed(CommandId id) const {
  const std::int64_t time = in_driver(id);
  if (time <= kLaunchScale) return {};
  const HostTime began = trace.execution(id).begin -
                         (is_cpu(table.shape_of(id)) ? idle_before(id, kIdleNotStarted) : 0);
  const HostTime flushed = trace.flushed(id);
  // Only polls that found it still queued can show that a command without counters was held.
  if (!trace.placed(id)) return {began - time, began};
  const Interval before = {began - time, std::min(flushed, began)};
  // It began soon after the flush, and not of the driver's own accord.
  const bool by_flush = is_known(flushed) && flushed < began + kLaunchScale / 10 &&
                        before.length() > std::max(kLaunchScale, began - flushed);
  return by_flush ? before : Interval{};
}

std::int64_t Inquiry::held(CommandId id) const {
  const std::int64_t time = in_driver(id);
  const bool late = time > kLaunchScale && trace.wait_before(id) == WaitKind::kNone;
  return late && !unflushed(id).known() ? time : 0;
}

std::int64_t Inquiry::launch_gap(CommandId id) const {
  const Interval waited = unflushed(id);
  return idle_before(id, kIdleNotEnqueued) - stall(id) + idle_before(id, kIdleRoundTrip) +
         idle_before(id, kIdleNotSubmitted) + idle_before(id, kIdleNotStarted) - held(id) -
         (waited.known() ? waited.length() : 0);
}

void Inquiry::add_launches() {
  trace.for_each_work([&](const Work& work) {
    if (!work.placed) return;
    Launches& same = launches[work.shape->variant];
    if (same.shape == nullptr) std::tie(same.shape, same.first) = std::pair(work.shape, work.id);
    same.total += trace.weight(work.id) * work.time();
    if (work.busy < work.ran.length()) {
      const double shared = trace.weight(work.id) * (work.time() - static_cast<double>(work.busy));
      same.shared += shared;
      launches[table.shape_of(work.previous).variant].shared += shared;
    }
    const bool warm = !table.commands.first_launch[work.id];
    if (warm && !std::exchange(same.warm, true)) same.durations = {};
    if (warm == same.warm) same.durations.add(work.ran.length());
  });
}

void Inquiry::add_idle() {
  const CommandColumns& commands = table.commands;
  for (std::size_t device = 0; device < table.info.devices.size(); ++device) {
    trace.for_each_idle(device, [&](const IdleSpan& span) {
      const CommandId id = span.next;
      const RegionId region = commands.region[id != kNoCommand ? id : span.previous];
      const std::int64_t length = trace.run().length_within(trace.selected(region, span.time));
      if (length == 0) return;
      const auto time = static_cast<double>(length);
      result_.idle[span.cause] += time;
      if (id == kNoCommand) {
        if (span.cause == kIdleNotEnqueued && length > kLaunchScale)
          unrecorded_pauses.push_back(span.time);
        return;
      }
      idle_before_[span.cause].set(id, idle_before(id, span.cause) + length);
      result_.idle_by_place[{region, commands.call_site[id]}][span.cause] += time;
      if (span.cause == kIdleBuild && span.time.begin >= commands.entered[id]) {
        result_.compiled_at_launch[table.shape_of(id).name] += time;
        building_.add(span.time);
      }
    });
  }
}

void Inquiry::add_builds() {
  std::map<std::uint64_t, std::set<std::string>> names;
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
    const Interval when = {calls.entered[call], calls.returned[call]};
    if (!trace.has(calls.region[call], when)) continue;
    Build& build =
        result_.builds.try_emplace(latest.program, Build{names[latest.program]}).first->second;
    build.count += explicit_build;
    build.time += static_cast<double>(when.length());
    if (latest.repeat) {
      build.repeats += explicit_build;
      build.repeated_time += static_cast<double>(when.length());
      if (explicit_build) build.repeat = when;
    } else {
      building_.add(when);
    }
  }
}

std::string kernels_text(const Build& build) {
  std::vector<std::string> names(build.kernels.size());
  std::ranges::transform(build.kernels, names.begin(), quoted_name);
  return names.empty() ? "kernels that were never launched" : first_few(names);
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
  if (!trace.can_capture()) diagnosis.test = "";
  if (!diagnosis.time.known() && diagnosis.command != kNoCommand) {
    diagnosis.time = trace.execution(diagnosis.command);
    for (const Column<std::int64_t>& idle : idle_before_) {
      if (diagnosis.time.known()) diagnosis.time.begin -= idle[diagnosis.command];
    }
  }
  result_.candidates.push_back(std::move(diagnosis));
}

}  // namespace clwitness
