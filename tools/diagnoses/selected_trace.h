#pragma once

#include "tools/check/selection.h"
#include "tools/diagnoses/activity.h"

namespace clwitness {

// A command that does work, as its device met it.
struct Work {
  CommandId id = kNoCommand;
  CommandId previous = kNoCommand;  // that began before it on the device
  const Shape* shape = nullptr;
  bool placed = false;
  Interval ran;
  // When its wait list let go, and the device had finished all that began before it.
  HostTime ready = kNoTime;
  std::int64_t busy = 0;  // what it adds to the device's busy time

  double time() const { return static_cast<double>(ran.length()); }
};

// Where the commands of a Timing were enqueued.
struct Enqueued {
  CommandId id = kNoCommand;  // stays so for commands that were only counted
  RegionId region = 0;
  CallSiteId call_site = 0;
};

// Where the host time of calls went. The parts add up to the whole.
struct TimeParts {
  double waiting = 0;  // while other commands were running
  double own = 0;      // while the call's own command was
  double driver = 0;   // while neither was
  double unknown = 0;  // while work may have run that counters do not place

  double total() const { return waiting + own + driver + unknown; }
  TimeParts& operator+=(const TimeParts& other);
};

struct CallSplit {
  struct Cause {
    std::uint64_t commands = 0;
    double time = 0;
  };

  bool waited = false;  // if not, all its time is the driver's
  TimeParts parts;
  std::map<std::uint32_t, Cause> causes;  // of the waiting, by CommandKind::id
};

// The selected part of one trace. The diagnoses, the report and a comparison all read it through
// this, so they agree on the time of the run, of its devices and of its waits.
class SelectedTrace : public Activity {
 public:
  // Both must outlive this.
  SelectedTrace(const Timings& timings, const Selection& selection);

  const Selection& selection() const { return selector_.selection(); }
  // An inner command is never selected, since the SYCL command around it stands for it.
  bool has(CommandId id) const { return !left_out_[id] && !table().shape_of(id).inner; }
  bool has(RegionId region, Interval time) const {
    return time.known() && selector_.has_span(region, time.begin, time.end);
  }
  // The part of `time` that is selected. Unknown when there is none.
  Interval selected(RegionId region, Interval time) const {
    if (!has(region, time)) return {};
    return {std::max(time.begin, selection().from), std::min(time.end, selection().to)};
  }
  // Whether `run --capture` can save this program's launches.
  bool can_capture() const;

  // From the first call or command to the last, or else the stays in the selected region.
  const IntervalSet& run() const { return run_; }
  // From the first enqueue call to the last completion, on one device or on any.
  Interval wall(std::optional<std::size_t> device = {}) const;
  // The part of `wall` in which some thread was blocked.
  IntervalSet blocked(Interval wall) const;
  // Whether the call waited for a device. A thread that polls is not blocked.
  bool blocks(const HostCall& call) const;
  CallSplit split(const HostCall& call) const;
  // How much of a pause after a wait the recorder spent on reading counters.
  std::int64_t reading_in(Interval pause) const;

  // Visits each call that has times, in the order of their returns.
  template <typename Visit>
  void for_each_call(Visit visit, Interval within = kAllTime) const {
    const auto if_selected = [&](const HostCall& call) {
      if (has(call.region, call.time)) visit(call);
    };
    walk_calls(if_selected, within);
  }
  // Visits each Work, device by device, in the order in which they began.
  template <typename Visit>
  void for_each_work(Visit visit) const {
    for (std::size_t device = 0; device < info().devices.size(); ++device) {
      Work work;
      HostTime free = kNoTime;
      RunningUnion busy;
      for (std::uint64_t place = 0; place < order(device).size(); ++place) {
        const CommandId id = order(device)[place];
        work = {id, work.id, &table().shape_of(id), placed(id), execution(id)};
        work.ready = std::max(free, released(id));
        free = std::max(free, work.ran.end);
        if (left_out_[id]) continue;
        if (work.placed) work.busy = busy.add(work.ran);
        visit(work);
      }
    }
  }
  // Visits each command in the order that a Tally needs, as (const Timing&, const Enqueued&).
  template <typename Visit>
  void for_each_timing(Visit visit) const {
    const CommandColumns& commands = table().commands;
    timings().for_each_by_queue([&](CommandId id, const Timing& timing) {
      if (timing.shape->inner || left_out_[id]) return;
      visit(timing, Enqueued{id, commands.region[id], commands.call_site[id]});
    });
    timings().estimator().for_each_counted([&](const Skipped& skipped, const Timing& timing) {
      const HostTime time = skipped.counted_at;
      if (skipped.shape->inner || !has(skipped.region, {time, time})) return;
      visit(timing, Enqueued{kNoCommand, skipped.region, skipped.call_site});
    });
  }

 private:
  CallSplit split_on_queue(const HostCall& call, std::uint32_t queue) const;

  Selector selector_;
  Column<bool> left_out_;
  IntervalSet run_;
};

}  // namespace clwitness
