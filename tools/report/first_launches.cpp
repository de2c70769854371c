// Many drivers compile or load a kernel only when it is first launched.

#include "tools/report/question.h"

namespace clwitness {
namespace {

class FirstLaunches : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    const Table& table = trace.table();
    std::vector<Delays*> by_kind(table.kinds.size());
    trace.for_each_work([&](const Work& work) {
      const CommandKind& kind = *work.shape->kind;
      const Interval call = {table.commands.entered[work.id], table.commands.returned[work.id]};
      if (!kind.is_kernel() || !call.known()) return;
      Delays*& delays = by_kind[kind.id];
      if (delays == nullptr) delays = &delays_[trace.in_run(kind)];
      // Without counters, only a cost paid inside the call can be seen.
      const std::int64_t delay =
          work.placed ? work.ran.begin - std::max(call.begin, work.ready) : call.length();
      (table.commands.first_launch[work.id] ? delays->first : delays->later)
          .add(std::max<std::int64_t>(delay, 0));
    });
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section = sections.back();
    Listing table{
        .key = "first_launches",
        .title = "First launches",
        .note =
            "From the enqueue call to START, less any wait for other commands. A launch is a "
            "first one after each build, and with each work-group size.",
        .in_text = false,
        .ranked = true};
    const auto weight = [](const Delays& delays) { return delays.first.median(); };
    for (const auto& [kind, delays] : heaviest_entries(delays_, weight, section)) {
      const auto& [first, later] = delays;
      if (first.empty()) continue;
      table.rows.emplace_back(run.device_row(kind.device))
          .name("name", "kernel", kind.label())
          .count("count", "first launches", first.count())
          .time("total_ns", "together", first.total())
          .time("first_ns", "each", first.median())
          .time("later_ns", "later, median", only_if(!later.empty(), later.median()))
          .withhold_if(!is_typical(later));
      if (table.rows.size() > 1 || first.median() / 10 < std::max(later.median(), kLaunchScale)) {
        continue;
      }
      section.say("first-launch",
                  fmt::format("The first launch of {} took {} to start{}.", kind.phrase(),
                              median_text(first),
                              is_typical(later) ? "; later ones took " + median_text(later) : ""),
                  run.prominence_of(first.total()));
    }
    section.tables.push_back(std::move(table));
  }

 private:
  // The time that launches took to get going.
  struct Delays {
    Distribution first;
    Distribution later;
  };

  std::map<CommandKind, Delays> delays_;
};

}  // namespace

std::unique_ptr<Question> first_launches_question() { return std::make_unique<FirstLaunches>(); }

}  // namespace clwitness
