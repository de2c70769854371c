#include <fmt/core.h>

#include <utility>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kLastEventOnly;

namespace {

class LastEventOnly : public Rule {
 public:
  using Rule::Rule;

  void remember(const Subject& subject) override {
    const Shape& shape = subject.shape();
    if (shape.command_class != CommandClass::kKernel || subject.command.result != 0) return;
    if (subject.command.entered >= current_.done) {
      judge(previous_);
      previous_ = std::exchange(current_, {.first = subject.times.id});
    }
    ++current_.kernels;
    current_.last = subject.times;
    current_.done =
        is_known(subject.command.implied_done) ? subject.command.implied_done : INT64_MAX;
  }

  void on_query(const ProfilingQuery& query, const Label& /*label*/) override {
    const CommandId id = query.command->id;
    for (Batch* batch : {&previous_, &current_}) {
      if (id == batch->last.id) {
        batch->read_of_last |= bit(query.counter);
      } else if (id + 1 >= batch->first && id < batch->last.id) {
        batch->read_another = true;
      }
    }
  }

  void conclude(Conclusions& conclusions) override {
    judge(previous_);
    judge(current_);
    if (tally_.count == 0) return;
    conclusions.add(
        kLastEventOnly.page, tally_,
        fmt::format("The program ran several kernels between two waits and read only the "
                    "last one's counters ({}).",
                    counted(tally_.count, "time")));
  }

 private:
  // Kernels that were in flight together.
  struct Batch {
    CommandId first = 0;
    std::uint64_t kernels = 0;
    CommandTimes last;
    HostTime done = kNoTime;
    CounterMask read_of_last = 0;
    bool read_another = false;
  };

  void judge(const Batch& batch) {
    constexpr CounterMask kDuration = bit(kStart) | bit(kEnd);
    if (batch.kernels < 2 || batch.read_another || (batch.read_of_last & kDuration) != kDuration)
      return;
    tally_.add(batch.last.id, *batch.last.label, kDuration);
    tally_.offer(0, [&] {
      return Witness{fmt::format("Commands {} to {} hold {}; the program timed only the last.",
                                 batch.first, batch.last.id, counted(batch.kernels, "kernel"))};
    });
  }

  Batch previous_;
  Batch current_;
  Tally tally_;
};

}  // namespace

const RuleEntry kLastEventOnly = {
    {"last-event-only", Level::kAdvice, "The program times only the last of several kernels.",
     "An event's counters describe its own command, not those enqueued before it.",
     "Several kernels were in flight between two waits, and the program read START and END of the "
     "last and nothing of the others. That is harmless if the others were only a warm-up.",
     "Libraries that launch several kernels often return only the last one's event, so the "
     "operation seems much faster than it is.",
     "Add up the events of all the kernels, or take the last END less the first START. clwitness "
     "report lists every kernel."},
    Stage::kTiming,
    make_rule<LastEventOnly>};

}  // namespace clwitness
