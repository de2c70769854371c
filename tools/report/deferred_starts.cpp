#include "tools/report/deferred_starts.h"

#include <algorithm>

namespace clwitness {

constexpr std::int64_t kLeastDeferral = 2'000'000;
constexpr double kLeastTotalDeferral = 20e6;

bool DeferredStarts::flush_seems_missing() const {
  return delay >= kLeastTotalDeferral && deferred * 4 >= unflushed * 3;
}

void DeferredStarts::merge(const DeferredStarts& other) {
  if (other.delay > delay) example = other.example;
  unflushed += other.unflushed;
  deferred += other.deferred;
  delay += other.delay;
}

void DeferredStartsBuilder::add(const CommandRow& row, HostTime ready) {
  if (!row.has_call()) return;
  latest_queue_ = row.queue();
  std::optional<Unflushed>& first = queues_[row.queue()];
  if (!first && row.works() && row.placed()) {
    first = {std::max(row.command.returned, ready), row.start(), row.kind};
  }
  if (row.blocking()) return flush(first, row.command.entered);
  // A table shows no flush and no wait. A wait came at the latest when the command started.
  if (!row.shape().function.empty() || !first) return;
  const std::int64_t delay = first->start - first->ready;
  const bool waited_for = row.has_window() && row.done() - row.end() < delay / 10;
  constexpr std::int64_t kLongerThanALaunch = 500'000'000;
  flush(first, waited_for && delay > kLongerThanALaunch ? first->start : first->ready);
}

void DeferredStartsBuilder::add(const Call& call) {
  if (call.kind == Call::Kind::kFlush || call.kind == Call::Kind::kFinish) {
    flush(queues_[call.queue], call.entered);
  } else if (call.kind == Call::Kind::kWait) {
    // The call does not name its events' queues, but most often it is the one just used.
    flush(queues_[latest_queue_], call.entered);
  }
}

void DeferredStartsBuilder::flush(std::optional<Unflushed>& command, HostTime time) {
  if (command && time - command->ready >= kLeastDeferral) {
    const std::int64_t delay = time - command->ready;
    ++starts_.unflushed;
    if (std::abs(command->start - time) < delay / 10) {
      starts_.merge({0, 1, static_cast<double>(delay), kinds_.phrase(command->kind)});
    }
  }
  command.reset();
}

}  // namespace clwitness
