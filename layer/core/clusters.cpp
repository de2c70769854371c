#include "layer/core/clusters.h"

namespace clwitness::layer {
namespace {

constexpr std::uint32_t kLongestCluster = 128;
// A wait ends a cluster that has this many commands or is this old. Ending one has a cost too.
constexpr std::uint32_t kShortestCluster = 16;
constexpr HostTime kOldCluster = kMillisecond;

double cost_of(const Cluster& cluster, const CostMeter& meter) {
  const auto with = [&](EventOrigin origin) {
    return cluster.recorded[static_cast<std::size_t>(origin)];
  };
  const std::uint32_t without_event = with(EventOrigin::kNone) + with(EventOrigin::kRefused);
  const std::uint32_t recorded =
      without_event + with(EventOrigin::kProgram) + with(EventOrigin::kAdded);
  return (cluster.commands - std::min(recorded, cluster.commands)) * CostMeter::kCounting +
         (recorded + cluster.recorded_waits) * meter.host_times() +
         with(EventOrigin::kProgram) * meter.own_event() +
         with(EventOrigin::kAdded) * meter.added_event();
}

// No command between a gap's two records is promised to be in the trace, and all others are.
void end_cluster_at(ThreadState& thread, HostTime now, std::optional<HostTime> waited) {
  Cluster& cluster = thread.cluster;
  if (cluster.in_gap) thread.skipped.write(thread, now);
  const double cost = cost_of(cluster, thread.meter);
  const HostTime whole_cost =
      static_cast<HostTime>(cost) + std::exchange(thread.unbudgeted_time, 0);
  write_numbers(thread.writer, field::Record::kCluster, now,
                {{field::Cluster::kDuration, thread.writer.duration({cluster.began, now})},
                 {field::Cluster::kCost, whole_cost},
                 {field::Cluster::kWaited, waited.has_value()},
                 {field::Cluster::kDrainedQueue, waited ? cluster.drained_queue : 0}});
  if (std::exchange(cluster.in_gap, false)) {
    write_numbers(thread.writer, field::Record::kGap, now, {{field::Gap::kEnded, 1}});
  }
  thread.recording.budget.charge(now, cost, waited.value_or(0));
  cluster.began = cluster.rested_at = 0;
  cluster.limit = cluster.commands;
  cluster.follows_unwaited = !waited;
}

}  // namespace

void end_cluster(ThreadState& thread) {
  const Cluster& cluster = thread.cluster;
  if (cluster.rested_at != 0) return end_cluster_at(thread, cluster.rested_at, 0);
  if (cluster.began != 0) end_cluster_at(thread, os::now(), std::nullopt);
}

void next_cluster(ThreadState& thread) {
  Cluster& cluster = thread.cluster;
  const HostTime now = os::now();
  if (cluster.rested_at != 0 && now - cluster.rested_at < kOldCluster) {
    cluster.rested_at = 0;
    cluster.limit = kLongestCluster;
    return;
  }
  end_cluster(thread);
  if (thread.recording.snapshot_due(now)) thread.take_snapshot();

  // It is expected to be like the last. A program that takes events asks about them too.
  const CostMeter& meter = thread.meter;
  const double others = cluster.commands - cluster.with_own_event;
  thread.sampler.begin_cluster(thread.recording.budget.plan(
      now, {.own_events = cluster.with_own_event * (meter.host_times() + meter.own_event()),
            .host_times = others * meter.host_times(),
            .added_events = others * meter.added_event()}));
  cluster = {.limit = kLongestCluster,
             .until_measured = cluster.until_measured,
             .in_gap = thread.sampler.leaves_out(),
             .follows_unwaited = cluster.follows_unwaited,
             .began = now};
  if (!cluster.in_gap) return;
  write_numbers(thread.writer, field::Record::kGap, now, {});
  if (!thread.recording.has_gaps.load(std::memory_order_relaxed)) thread.recording.has_gaps = true;
}

void note_wait(ThreadState& thread, CallTimes times, std::uint32_t drained) noexcept try {
  Cluster& cluster = thread.cluster;
  if (cluster.began == 0 || thread.outer_queue != 0) return;
  cluster.recorded_waits += times.returned != 0 ? 1 : 0;
  cluster.drained_queue = drained;
  // Where the trace is not mapped, each cluster costs a system call.
  const std::uint32_t shortest = thread.writer.is_mapped() ? kShortestCluster : kLongestCluster;
  if (cluster.commands >= shortest || cluster.follows_unwaited) {
    return end_cluster_at(thread, os::now(), times.returned - times.entered);
  }
  const HostTime now = times.returned != 0 ? times.returned : os::now();
  if (now >= cluster.began + kOldCluster) {
    end_cluster_at(thread, now, times.returned - times.entered);
  } else if (cluster.in_gap) {
    // If the thread now turns to other things, the gap is to end here.
    cluster.rested_at = now;
    cluster.limit = cluster.commands;
  }
} catch (const std::bad_alloc&) {
  thread.recording.file.stop(ENOMEM);
}

void measure_command(ThreadState& thread, const Shape& shape, CallTimes times) {
  // A prime, so that every step of a loop comes up.
  constexpr std::uint32_t kOneIn = 61;
  CostMeter& meter = thread.meter;
  meter.after_call.note(os::now() - times.returned);
  bool settled = meter.after_call.settled();
  if (shape.event == EventOrigin::kAdded || shape.event == EventOrigin::kNone) {
    CostMeter::Calls& calls = shape.blocking ? meter.blocking : meter.returning;
    Typical& alike = shape.event == EventOrigin::kAdded ? calls.with_event : calls.plain;
    alike.note(times.returned - times.entered);
    settled &= alike.settled();
  }
  thread.cluster.until_measured = settled ? kOneIn - 1 : 0;
}

}  // namespace clwitness::layer
