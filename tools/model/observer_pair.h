#pragma once

#include "tools/model/observer.h"

namespace clwitness {

// Lets two observers share one pass over a trace.
class ObserverPair final : public TraceObserver {
 public:
  ObserverPair(TraceObserver& first, TraceObserver& second) : first_(first), second_(second) {}

  void on_begin(const TraceInfo& info) override { both(&TraceObserver::on_begin, info); }
  void on_command(const Command& command) override { both(&TraceObserver::on_command, command); }
  void on_call(const Call& call) override { both(&TraceObserver::on_call, call); }
  void on_query(const ProfilingQuery& query) override { both(&TraceObserver::on_query, query); }
  void on_user_event_query(std::uint64_t event) override {
    both(&TraceObserver::on_user_event_query, event);
  }
  void on_skipped(const Skipped& skipped) override { both(&TraceObserver::on_skipped, skipped); }
  void on_gap(const Gap& gap) override { both(&TraceObserver::on_gap, gap); }
  void on_region(const RegionSpan& span) override { both(&TraceObserver::on_region, span); }
  void on_timer_sample(const TimerSample& sample) override {
    both(&TraceObserver::on_timer_sample, sample);
  }
  void on_snapshot(const ClockSnapshot& clocks) override {
    both(&TraceObserver::on_snapshot, clocks);
  }
  void on_end() override { both(&TraceObserver::on_end); }

 private:
  template <typename Method, typename... Arguments>
  void both(Method method, const Arguments&... arguments) {
    (first_.*method)(arguments...);
    (second_.*method)(arguments...);
  }

  TraceObserver& first_;
  TraceObserver& second_;
};

}  // namespace clwitness
