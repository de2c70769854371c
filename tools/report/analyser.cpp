#include "tools/report/analyser.h"

#include <algorithm>
#include <utility>

#include "tools/report/processes.h"

namespace clwitness {

constexpr std::size_t kHangsKept = 8;

void Analysis::merge(const Analysis& file, const std::vector<std::size_t>& devices) {
  budget.merge(file.budget);
  merge_tables(commands, file.commands, devices);
  merge_marker_intervals(markers, file.markers, devices);
  calls.merge(file.calls);
  merge_first_launches(first_launches, file.first_launches, devices);
  deferred.merge(file.deferred);
  failures.merge(file.failures);
  places.merge(file.places);
  for (const Hang& hang : file.hangs) {
    if (hangs.size() < kHangsKept) hangs.push_back(hang);
  }
  for (const auto& [device, time] : file.wall.devices) wall.devices[devices.at(device)].merge(time);
  wall.wall += file.wall.wall;
  wall.host_blocked += file.wall.host_blocked;
  wall.shows_waits |= file.wall.shows_waits;
  for (const auto& [device, spans] : file.latency) latency[devices.at(device)].merge(spans);
  not_isolated += file.not_isolated;
}

Analyser::Analyser(const JudgedTrace& trace, const Selection& selection, bool with_timeline)
    : timings_(trace.timings()),
      file_(trace.verdict()),
      selector_(selection, file_.info),
      dependencies_(kinds_),
      budget_(file_.info, selection, kinds_),
      markers_(file_, kinds_),
      calls_(kinds_, dependencies_, process_label(file_.info.process)),
      deferred_(kinds_),
      places_(file_.info, kinds_),
      wall_(file_.info) {
  if (with_timeline) timeline_.emplace(file_, kinds_);
  for (const RegionSpan& span : trace.table().region_spans) on_region(span);
  walk(trace.table());
  for (const Skipped& skipped : trace.table().skipped) on_skipped(skipped);
  for (const Gap& gap : trace.table().gaps) on_gap(gap);
}

// A trace that is still being written may have gained a device since it was checked.
bool Analyser::on_known_device(const Shape& shape) const {
  return shape.queue.id != 0 && shape.queue.device < file_.devices.size();
}

void Analyser::on_command(const Command& command) {
  // The SYCL command around it stands for it.
  if (command.shape->inner) return;
  const bool call_selected = selector_.has_span(command.region, command.entered, command.returned);
  if (command.outcome == Outcome::kFailed || !on_known_device(*command.shape)) {
    if (!call_selected) return;
    failures_.add(command);
    if (!is_known(command.entered)) return;
    budget_.add_call(command.shape->function, command.entered, command.returned, RunPart::kDriver);
    return;
  }
  const CommandRow row{command, timings_.of(command.id), kinds_.number_of(command.shape),
                       timings_.place(command.id)};
  // Commands that are not selected still hold others back, and warm their kernels up.
  const HostTime ready = dependencies_.add(row);
  const bool cold = row.is_kernel() && first_launches_.is_cold(row);

  if (selector_.has_region(command.region)) {
    budget_.add_execution(row, cold && row.has_call() ? std::max(command.entered, ready) : kNoTime);
  } else if (row.placed()) {
    other_regions_until_ = std::max(other_regions_until_, row.end());
  }
  const bool selected = selector_.has_command(command, row.placement);
  if (selected) add_execution(row, ready, cold);
  const Blocking blocking = call_selected && row.has_call() ? add_enqueue(row) : Blocking::kNone;
  if (timeline_ && (selected || call_selected)) timeline_->add(row, blocking != Blocking::kNone);
}

void Analyser::add_execution(const CommandRow& row, HostTime ready, bool cold) {
  const Command& command = row.command;
  commands_.add(row);
  markers_.add(row);
  places_.add(row);
  wall_.add(row);
  deferred_.add(row, ready);
  if (row.is_kernel()) first_launches_.add(row, ready, cold);
  latency_.add(row, ready, cold);
  not_isolated_ += file_.info.process.serialized && row.works() && !command.isolation;
  if (command.outcome == Outcome::kPending && first_pending_.empty()) {
    first_pending_ = kinds_.phrase(row.kind);
  }
}

Blocking Analyser::add_enqueue(const CommandRow& row) {
  const Command& command = row.command;
  const Blocking blocking = calls_.add(row);
  // The library waits for a command that runs alone before the program's call returns.
  const HostTime returned =
      std::max(command.returned, command.isolation ? command.isolation->ended : kNoTime);
  if (blocking != Blocking::kNone || command.isolation)
    wall_.add_blocked(command.entered, returned);
  budget_.add_enqueue(row, returned, part_of(blocking, command.entered));
  places_.add_call(command.region, command.call_site, returned - command.entered);
  return blocking;
}

RunPart Analyser::part_of(Blocking blocking, HostTime entered) const {
  const bool for_others = blocking == Blocking::kUnexplained ||
                          (blocking == Blocking::kExplained && other_regions_until_ > entered);
  return for_others ? RunPart::kOtherWaits : RunPart::kDriver;
}

void Analyser::on_call(const Call& call) {
  if (!selector_.has_span(call.region, call.entered, call.returned)) return;
  failures_.add(call);
  latency_.add(call);
  deferred_.add(call);
  places_.add_call(call.region, 0, call.returned - call.entered);
  const Blocking blocking = calls_.add(call);
  budget_.add_call(call.function, call.entered, call.returned,
                   call.kind == Call::Kind::kBuild || compiles_lazily(call.function)
                       ? RunPart::kBuilds
                       : part_of(blocking, call.entered));
  // A thread that polls is waiting, but not blocked.
  const bool blocked = blocking != Blocking::kNone && call.kind != Call::Kind::kPoll;
  if (blocked) wall_.add_blocked(call.entered, call.returned);
  if (timeline_) timeline_->add(call, blocked);
}

void Analyser::on_query(const ProfilingQuery& query) {
  if (!selector_.selection().region.empty()) return;  // a query has no region
  budget_.add_call("clGetEventProfilingInfo", query.entered, query.returned, RunPart::kDriver);
}

void Analyser::on_skipped(const Skipped& skipped) {
  if (!selector_.has_span(skipped.region, skipped.counted_at, skipped.counted_at)) return;
  if (!skipped.shape) return commands_.add_skipped(std::nullopt, skipped.count);
  if (skipped.shape->inner || !on_known_device(*skipped.shape)) return;
  const std::uint32_t kind = kinds_.number_of(skipped.shape);
  commands_.add_skipped(kind, skipped.count);
  places_.add_skipped(skipped.region, kind, skipped.count);
}

void Analyser::on_gap(const Gap& gap) {
  const HostTime since = std::exchange(paused_since_, gap.ended ? kNoTime : gap.time);
  if (!is_known(since)) return;
  budget_.add_pause(since, gap.time);
  const Selection& selection = selector_.selection();
  wall_.add_pause(std::max(since, selection.from), std::min(gap.time, selection.to));
}

void Analyser::on_region(const RegionSpan& span) {
  if (!selector_.has_span(span.region, span.entered, span.left)) return;
  places_.add(span);
  if (timeline_) timeline_->add(span);
  if (selector_.is_outermost(span.region)) budget_.add_stay(span.entered, span.left);
}

Analysis Analyser::analysis() {
  const TraceInfo& info = file_.info;
  const std::string process = process_label(info.process);
  on_gap({info.end, true});
  std::vector<Hang> hangs;
  for (const OpenCall& call : info.open_calls) {
    hangs.push_back({process, call, info.commands.pending, first_pending_});
    if (!selector_.selection().region.empty()) continue;
    budget_.add_call(call.function, call.entered, info.end,
                     info.commands.pending > 0 ? RunPart::kOtherWaits : RunPart::kDriver);
  }
  Analysis analysis{.budget = budget_.result(process),
                    .commands = commands_.table(kinds_),
                    .markers = markers_.result(),
                    .calls = calls_.result(),
                    .first_launches = first_launches_.result(kinds_),
                    .deferred = deferred_.result(),
                    .failures = std::move(failures_),
                    .places = places_.result(),
                    .hangs = std::move(hangs),
                    .wall = wall_.result(),
                    .latency = latency_.result(),
                    .not_isolated = not_isolated_};
  if (!selector_.selection().is_whole()) analysis.wall.shorten_to(analysis.budget.total());
  return analysis;
}

std::optional<Timeline> Analyser::timeline() {
  return timeline_ ? std::optional(timeline_->result()) : std::nullopt;
}

}  // namespace clwitness
