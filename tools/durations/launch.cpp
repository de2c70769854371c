#include "tools/durations/launch.h"

namespace clwitness::durations {
namespace {

bool is_time(const Reading& reading) { return reading.has_value() && !is_blank(reading.value); }

std::int64_t until_start(const Reading& from, const Launch& launch) {
  if (!is_time(from) || !launch.bounded() || !is_known(launch.entered)) return -1;
  const std::int64_t span = span_ns(from.value, launch.start, launch.row().unit);
  const std::int64_t window = launch.done - launch.entered;
  return span + launch.duration <= window + window / 64 ? span : -1;
}

}  // namespace

Launch launch_of(const Command& command, const Series& series) {
  Launch launch{.series = &series,
                .id = command.id,
                .queue = command.shape->queue.id,
                .thread = command.thread,
                .entered = command.entered,
                .returned = is_known(command.returned) ? command.returned : command.entered,
                .ready = std::max(command.entered, command.released),
                .done = is_known(command.implied_done) ? command.implied_done : command.seen_done,
                .in_order = command.shape->queue.in_order,
                .first = series.launches == 0};
  if (const auto& alone = command.isolation) {
    launch.ready = std::max(launch.ready, alone->began);
    launch.done = is_known(launch.done) ? std::min(launch.done, alone->ended) : alone->ended;
    launch.alone = std::max<std::int64_t>(
        alone->ended - alone->began - alone->launch_cost - alone->launch_cost_error, 0);
  }
  if (launch.bounded() && launch.done < launch.ready) launch.done = kNoTime;

  const Reading& start = command.counters[kStart];
  const Reading& end = command.counters[kEnd];
  if (!is_time(start) || !is_time(end) || command.shares_counters) return launch;
  if (device_gap(start.value, end.value) < 0) return launch;
  launch.timed = true;
  launch.start = start.value;
  launch.end = end.value;
  launch.duration = span_ns(launch.start, launch.end, series.row->unit);
  launch.since_queued = until_start(command.counters[kQueued], launch);
  launch.since_submit = until_start(command.counters[kSubmit], launch);
  return launch;
}

WitnessStamp stamp_of(const Launch& launch, Counter counter) {
  return {.command = launch.id,
          .type = launch.row().type,
          .name = launch.row().name,
          .thread = launch.thread,
          .counter = counter,
          .reading = {.value = counter == kStart ? launch.start : launch.end,
                      .state = Reading::State::kValue},
          .earliest = launch.entered,
          .latest = launch.done};
}

}  // namespace clwitness::durations
