#include "tools/report/back_pressure.h"

#include "tools/base/distribution.h"

namespace clwitness {

void BackPressure::add(const SelectedTrace& trace) {
  const CommandColumns& commands = trace.table().commands;
  for (const auto& [queue, ends] : trace.table().queues) {
    if (ends.first == kNoCommand || !trace.table().shape_of(ends.first).queue.in_order) continue;
    CommandId oldest = ends.first;
    std::int64_t unfinished = 0;
    std::int64_t most = 0;
    // Of the calls that returned when an earlier command ended, before their own had run.
    Distribution depths;
    double stalled = 0;
    for (CommandId id = ends.first; id != kNoCommand; id = commands.next_on_queue[id]) {
      for (; oldest != id && trace.execution(oldest).end <= commands.entered[id];
           oldest = commands.next_on_queue[oldest]) {
        --unfinished;
      }
      most = std::max(most, unfinished++);
      if (commands.returned[id] < commands.entered[id] + kLaunchScale || !trace.has(id)) continue;
      const HostCall call = trace.enqueue_call(id);
      if (call.mode != CallMode::kNonBlocking || !call.time.known()) continue;
      if (const CallSplit split = trace.split(call); split.waited && split.parts.own == 0) {
        depths.add(unfinished - 1);
        stalled += split.parts.total();
      }
    }
    // A thread that merely lost its processor stalls at any depth; a full queue only at the most.
    if (depths.count() < 5 || depths.median() < 2 || depths.quantile(0.2) * 10 < most * 9) continue;
    if (stalled > time) depth = depths.median();
    calls += depths.count();
    time += stalled;
  }
}

}  // namespace clwitness
