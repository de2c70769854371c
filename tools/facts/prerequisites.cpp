#include "tools/facts/prerequisites.h"

namespace clwitness {
namespace {

DeviceTime queued_of(const Command& command) {
  const Reading& queued = command.counters[kQueued];
  return queued.has_value() ? queued.value : 0;
}

}  // namespace

const Prerequisite* Prerequisites::find(const Command& command, std::size_t domain) {
  using Reason = WrongOrder::Reason;
  if (command.outcome == Outcome::kFailed) return nullptr;
  found_.reset();
  for (const EventRef& event : command.wait_list) {
    if (event.user_event || end_domains_[event.id] != domain + 1) continue;
    const Command awaited = table_.command(event.id);
    consider(Ended{{stamp_of(awaited, kEnd), domain, awaited.shape->queue.id},
                   awaited.returned,
                   queued_of(awaited)},
             Reason::kWaitList, command, domain);
  }

  const Shape& shape = *command.shape;
  QueueState& queue = queues_[shape.queue.id];
  if (!shape.queue.order_unknown) {
    const bool from_table = table_.info.process.imported();
    // A table does not say whether a marker on an out-of-order queue had a wait list.
    const bool waits_for_all = (shape.type == kMarker || shape.type == kBarrier) &&
                               !command.has_wait_list && (shape.queue.in_order || !from_table);
    if (waits_for_all) consider(queue.latest, Reason::kAllEarlier, command, domain);
    if (queue.gate) consider(queue.gate, Reason::kBarrierBetween, command, domain);
    if (shape.type == kBarrier && found_) {
      queue.gate = Ended{*found_, command.returned, queued_of(command)};
    }
  }
  return found_ ? &*found_ : nullptr;
}

void Prerequisites::consider(const std::optional<Ended>& ended, WrongOrder::Reason reason,
                             const Command& command, std::size_t domain) {
  if (!ended || ended->what.domain != domain) return;
  // Of two enqueue calls that overlapped, either may have reached the queue first.
  if (is_known(command.entered) && ended->returned > command.entered) return;
  // Without host times, rows may be listed in any order.
  if (!is_known(command.entered) && reason != WrongOrder::Reason::kWaitList) {
    const DeviceTime queued = queued_of(command);
    const bool both_known = !is_blank(queued) && !is_blank(ended->queued);
    if (both_known && device_gap(ended->queued, queued) < 0) return;
  }
  if (!found_ || device_gap(found_->end.value, ended->what.end.value) > 0) {
    found_ = ended->what;
    found_->reason = reason;
  }
}

void Prerequisites::add(const Command& command, const Stamp& end, std::size_t domain,
                        const OffsetHistory& history) {
  const Shape& shape = *command.shape;
  // The counters of markers and barriers have no defined meaning, so nothing is held to them.
  if (shape.command_class == CommandClass::kSync) return;
  if (shape.event == Shape::Event::kProgram) end_domains_.set(command.id, domain + 1);
  std::optional<Ended>& latest = queues_[shape.queue.id].latest;
  if (!latest || device_gap(latest->what.end.value, end.value) > 0 ||
      latest->what.domain != domain ||
      history.jump_between(latest->what.end.earliest, end.latest) != nullptr) {
    // Built where it is kept: a copy of a value that was just written stalls the processor.
    Ended& ended = latest ? *latest : latest.emplace(Ended{});
    ended.what.end = end;
    ended.what.domain = domain;
    ended.what.queue = shape.queue.id;
    ended.returned = command.returned;
    ended.queued = queued_of(command);
  }
}

}  // namespace clwitness
