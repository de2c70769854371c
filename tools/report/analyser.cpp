#include "tools/report/analyser.h"

#include "tools/report/processes.h"

namespace clwitness {

constexpr std::size_t kHangsKept = 8;

void Analysis::merge(const Analysis& file, const std::vector<std::size_t>& devices) {
  merge_tables(commands, file.commands, devices);
  merge_marker_intervals(markers, file.markers, devices);
  calls.merge(file.calls);
  merge_first_launches(first_launches, file.first_launches, devices);
  for (const Hang& hang : file.hangs) {
    if (hangs.size() < kHangsKept) hangs.push_back(hang);
  }
  for (const auto& [device, time] : file.wall.devices) wall.devices[devices.at(device)].merge(time);
  wall.wall += file.wall.wall;
  wall.host_blocked += file.wall.host_blocked;
  wall.shows_waits |= file.wall.shows_waits;
  for (const auto& [device, spans] : file.latency) latency[devices.at(device)].merge(spans);
}

Analyser::Analyser(const FileVerdict& file, bool with_timeline)
    : file_(file),
      dependencies_(kinds_),
      markers_(file, kinds_),
      calls_(kinds_, dependencies_, process_label(file.info.process)),
      wall_(file.info) {
  if (with_timeline) timeline_.emplace(file, kinds_);
}

void Analyser::on_command(const Command& command) {
  if (!ran_on_known_device(command, file_)) return;
  const CommandRow row{command, timing_of(command, file_), kinds_.number_of(command.shape)};
  commands_.add(row);
  markers_.add(row);
  wall_.add(row);

  const HostTime ready = dependencies_.add(row);
  const bool first = row.is_kernel() && first_launches_.add(row, ready);
  const HostTime enqueued = is_known(command.entered) ? command.entered : row.timing.at[kQueued];
  latency_.add(row, !first && is_known(enqueued) && ready <= enqueued);

  const bool blocked = calls_.add(row);
  if (blocked) wall_.add_blocked(command.entered, command.returned);
  if (timeline_) timeline_->add(row, blocked);
  if (command.outcome == Outcome::kPending && first_pending_.empty()) {
    first_pending_ = kinds_[row.kind].phrase();
  }
}

void Analyser::on_call(const Call& call) {
  latency_.add(call);
  const bool blocked = calls_.add(call);
  if (blocked) wall_.add_blocked(call.entered, call.returned);
  if (timeline_) timeline_->add(call, blocked);
}

Analysis Analyser::analysis() {
  Analysis analysis{.commands = commands_.table(kinds_),
                    .markers = markers_.result(),
                    .calls = calls_.result(),
                    .first_launches = first_launches_.result(kinds_),
                    .wall = wall_.result(),
                    .latency = latency_.result()};
  const TraceInfo& info = file_.info;
  for (const OpenCall& call : info.open_calls) {
    analysis.hangs.push_back(
        {process_label(info.process), call, info.commands.pending, first_pending_});
  }
  return analysis;
}

std::optional<Timeline> Analyser::timeline() {
  return timeline_ ? std::optional(timeline_->result()) : std::nullopt;
}

}  // namespace clwitness
