#include <fmt/core.h>

#include <algorithm>

#include "tools/rules/per_queue.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kDependencyOrder;

namespace {

class DependencyOrder : public Rule {
 public:
  using Rule::Rule;

  void examine(Subject& subject) override {
    const Command& command = subject.command;
    const Shape& shape = subject.shape();
    if (command.outcome == Outcome::kFailed) return;
    QueueState& queue = state_of(shape.queue.id);
    // A command that outlasted the replay's window comes after those that followed it.
    const bool in_turn = command.id >= queue.next_id;
    if (in_turn) queue.next_id = command.id + 1;

    const bool sync = shape.command_class == CommandClass::kSync;
    if (queue.open && !sync && subject.usable(kEnd)) settle(queue, subject);

    std::optional<Need> need = latest_in_wait_list(command);
    // A table does not say whether a marker on an out-of-order queue had a wait list.
    const bool waits_for_all = (shape.type == kMarker || shape.type == kBarrier) &&
                               !command.has_wait_list &&
                               (shape.queue.in_order || !case_.from_table);
    if (in_turn && waits_for_all)
      raise(need, queue.latest, command, "it waits for all earlier commands");
    if (in_turn) raise(need, queue.gate, command, "a barrier lies between them");
    if (in_turn && shape.type == kBarrier && need) {
      queue.gate = Ended{need->on.end, need->on.start, command.returned};
    }

    // A marker may start before what it waits for has ended.
    const Counter counter = sync ? kEnd : kStart;
    if (!subject.usable(counter)) return;
    if (!check_user_events(subject, counter) && need) check_need(subject, counter, *need, queue);
  }

  void remember(const Subject& subject) override {
    if (!subject.usable(kEnd)) return;
    const Ended ended{subject.times.stamp(kEnd), subject.times.values[kStart],
                      subject.command.returned};
    const Shape& shape = subject.shape();
    // The counters of markers and barriers have no defined meaning, so nothing is held to them.
    if (shape.command_class == CommandClass::kSync) return;
    if (shape.event == Shape::Event::kProgram) {
      if (awaitable_.empty()) awaitable_.resize(kRemembered);
      awaitable_[subject.times.id % kRemembered] = ended;
    }
    std::optional<Ended>& latest = state_of(shape.queue.id).latest;
    if (!latest || device_gap(latest->end.value, ended.end.value) > 0 ||
        jumped(latest->end, ended.end)) {
      latest = ended;
    }
  }

  void conclude(Conclusions& conclusions) override {
    queues_.retire_all([this](QueueState& queue) { blame_dependent(queue); });
    Tally tally;
    for (const auto& [types, of_types] : tallies_) {
      if (!explained_by_another_rule(types.first, of_types, conclusions)) tally.merge(of_types);
    }
    if (tally.count == 0) return;
    conclusions.add(
        kDependencyOrder.page, tally,
        fmt::format("On {}, {} contradicts a dependency: by the counters, a command did not wait "
                    "for what it had to.",
                    tally.commands_text(), tally.counters_text()),
        tally.only_sync_commands()
            ? "Time the kernel's or the transfer's own event, not markers or barriers around it."
            : "");
  }

 private:
  static constexpr std::size_t kRemembered = 4096;
  static constexpr CommandType kUserEvent = 0x1204;

  struct Ended {
    Stamp end;
    DeviceTime start = 0;
    HostTime in_queue_by = kNoTime;  // it holds back only commands enqueued after this
  };
  struct Need {
    Ended on;
    std::string_view reason;
  };
  struct Breach {
    Need need;
    Stamp dependent;
  };
  struct QueueState {
    std::optional<Ended> latest;  // the latest END of all
    std::optional<Ended> gate;    // the latest END that a barrier waits for
    std::optional<Breach> open;   // not yet blamed on either side
    CommandId next_id = 0;
  };

  // A counter that is known to be wrong on some commands of a type will break dependencies on
  // others.
  static bool explained_by_another_rule(CommandType awaited, const Tally& breaches,
                                        Conclusions& conclusions) {
    const CommandType dependent = breaches.wrong.begin()->first;
    const Counter counter = first_of(breaches.counters());
    for (const std::string_view rule : {"counter-placeholder", "counter-stale", "counter-order",
                                        "outside-host-window", "wait-billed-as-work"}) {
      if (conclusions.discredited_by(rule, awaited, kEnd)) return true;
      if (conclusions.discredited_by(rule, dependent, counter))
        return conclusions.fold_into(rule, breaches);
    }
    // A device that waits for a user event is idle.
    if (awaited == kUserEvent && conclusions.find("clock-stops-when-idle") != nullptr) return true;
    // A fault that strikes many types at random will have struck this one too.
    constexpr std::size_t kManyTypes = 3;
    for (const std::string_view rule : {"counter-stale", "counter-order", "outside-host-window"}) {
      const Finding* finding = conclusions.find(rule);
      if (finding != nullptr && finding->command_types.size() >= kManyTypes &&
          std::ranges::count(finding->counters, counter) > 0) {
        return conclusions.fold_into(rule, breaches);
      }
    }
    return false;
  }

  QueueState& state_of(std::uint32_t queue) {
    return queues_.get(queue, [this](QueueState& state) { blame_dependent(state); });
  }

  bool jumped(const Stamp& from, const Stamp& to) const {
    const ClockCourse& course = case_.hindsight.course;
    return !course.jumps.empty() && course.jump_between(from.earliest, to.latest) != nullptr;
  }

  static void raise(std::optional<Need>& need, const std::optional<Ended>& ended,
                    const Command& command, std::string_view reason) {
    // Of two enqueue calls that overlapped, either may have reached the queue first.
    if (!ended || (is_known(command.entered) && ended->in_queue_by > command.entered)) return;
    if (!need || device_gap(need->on.end.value, ended->end.value) > 0) need = Need{*ended, reason};
  }

  std::optional<Need> latest_in_wait_list(const Command& command) const {
    std::optional<Need> need;
    for (const EventRef& event : command.wait_list) {
      if (event.user_event || awaitable_.empty()) continue;
      const std::optional<Ended>& ended = awaitable_[event.id % kRemembered];
      if (ended && ended->end.command == event.id)
        raise(need, ended, command, "that is in its wait list");
    }
    return need;
  }

  bool check_user_events(Subject& subject, Counter counter) {
    if (!is_known(subject.command.released)) return false;
    Stamp stamp = subject.times.stamp(counter);
    stamp.earliest = subject.command.released;
    // Not against the command's own QUEUED: a driver may stamp that only once the event is set.
    const auto conflict = case_.track.conflict(stamp, clock_);
    if (!conflict || jumped(subject.times.pin(), stamp)) return false;

    Tally& tally = tallies_[{kUserEvent, subject.shape().type}];
    tally.offer(conflict->excess, [&] {
      Witness witness = span_witness(*conflict, clock_);
      witness.argument = fmt::format("Command {} had to wait until a user event was set. {}",
                                     stamp.command, witness.argument);
      return witness;
    });
    subject.accuse(bit(counter), tally);
    subject.set_aside(bit(kEnd));
    return true;
  }

  void check_need(Subject& subject, Counter counter, const Need& need, QueueState& queue) {
    const CommandTimes& times = subject.times;
    const Stamp dependent = times.stamp(counter);
    if (!clock_.precedes(dependent, need.on.end) || jumped(need.on.end, dependent)) return;
    const bool one_batch =
        times.values[kStart] == need.on.start && times.values[kEnd] == need.on.end.value;
    if (one_batch || need.on.end.command == last_late_) return;
    blame_dependent(queue);
    queue.open = Breach{need, dependent};
  }

  // If the next piece of work on an in-order queue also ends before the END that was waited for,
  // then that END is late, and the commands after it are innocent.
  void settle(QueueState& queue, const Subject& next) {
    const Breach& breach = *queue.open;
    const bool same_queue = queue.latest && queue.latest->end.command == breach.need.on.end.command;
    if (!same_queue || !next.shape().queue.in_order ||
        !clock_.precedes(next.times.stamp(kEnd), breach.need.on.end)) {
      return blame_dependent(queue);
    }
    last_late_ = breach.need.on.end.command;
    blame(breach, breach.need.on.end);
    queue.open.reset();
  }

  void blame_dependent(QueueState& queue) {
    if (queue.open) blame(*queue.open, queue.open->dependent);
    queue.open.reset();
  }

  void blame(const Breach& breach, const Stamp& culprit) {
    const Stamp& awaited = breach.need.on.end;
    Tally& tally = tallies_[{awaited.label->type, breach.dependent.label->type}];
    tally.add(culprit);
    tally.offer(clock_.span(breach.dependent.value, awaited.value),
                [&] { return order_witness(awaited, breach.dependent, breach.need.reason); });
  }

  std::vector<std::optional<Ended>> awaitable_;  // by id
  PerQueue<QueueState> queues_;
  std::optional<CommandId> last_late_;
  // By the types of the awaited command and of the dependent one.
  std::map<std::pair<CommandType, CommandType>, Tally> tallies_;
};

}  // namespace

const RuleEntry kDependencyOrder = {
    {"dependency-order", Level::kProven,
     "By its counters, a command did not wait for its dependencies.",
     "A command runs only once its wait list is complete and every earlier barrier has let it; a "
     "marker or barrier completes only after all that it waits for.",
     "A command's START, or a marker's or barrier's END, is before the END of a command on the "
     "same "
     "device that it had to wait for, or before the host set a user event in its wait list. Either "
     "the counters are wrong or the driver really ran it too soon. A marker that merely starts "
     "early passes, and so does overlap of independent commands on an "
     "in-order queue.",
     "Intervals between two markers miss the work between them, and timelines show effects before "
     "their causes.",
     "Do not rely on the order or spacing of these commands' counters. Time each alone, with a "
     "clFinish before and after it."},
    Stage::kTiming,
    make_rule<DependencyOrder>};

}  // namespace clwitness
