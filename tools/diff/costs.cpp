#include "tools/diff/costs.h"

#include "tools/model/shape_text.h"
#include "tools/render/document.h"

namespace clwitness {
namespace {

// Windows may stand in for discredited durations up to this share of a total.
constexpr double kMostBoundedShare = 0.05;

// Some commands of one table. For a kind or a region, the quartiles come from its variants.
struct CommandSum {
  Tally tally;
  IntervalSet windows;
  Distribution durations;
  Distribution window_lengths;
  Measure time;
  Measure host;
};

void add_quartiles(Measure& measure, const Distribution& each, std::uint64_t count) {
  measure.quick += static_cast<double>(each.quantile(0.25)) * static_cast<double>(count);
  measure.slow += static_cast<double>(each.quantile(0.75)) * static_cast<double>(count);
}

Measure with_total(Measure measure, double total, bool known) {
  return {total, std::min(measure.quick, total), std::max(measure.slow, total), known};
}

void add_traits(Traits& traits, const Shape& shape, const Variant& variant) {
  constexpr std::uint64_t kUseHostPointer = 1 << 3;
  constexpr std::uint64_t kAllocateHostPointer = 1 << 4;
  if (!shape.global_size.empty()) {
    traits["global size"].insert(size_text(shape.global_size));
    traits["local size"].insert(shape.local_size.empty() ? "none" : size_text(shape.local_size));
  }
  if (shape.program != 0) traits["build"].insert(program_text(variant));
  if (shape.bytes != 0) traits["size"].insert(bytes_text(static_cast<double>(shape.bytes)));
  for (const Memory& memory : shape.memory) {
    traits["memory"].insert((memory.flags & kUseHostPointer) != 0        ? "USE_HOST_PTR"
                            : (memory.flags & kAllocateHostPointer) != 0 ? "ALLOC_HOST_PTR"
                                                                         : "device");
  }
}

class CostMeter {
 public:
  CostMeter(const JudgedTrace& trace, const Selection& selection)
      : timings_(trace.timings()),
        table_(trace.table()),
        selection_(selection),
        selector_(selection, table_.info) {
    for (const Region& region : table_.info.regions) {
      outermost_.push_back(region.parent != 0 ? outermost_[region.parent] : outermost_.size());
    }
  }

  ProcessCosts measure() {
    timings_.for_each_by_queue([&](CommandId id, const Timing& timing) { add(id, timing); });
    timings_.estimator().for_each_counted([&](const Skipped& skipped, const Timing& timing) {
      if (!skipped.shape->does_work()) return;
      if (!selector_.has_span(skipped.region, skipped.counted_at, skipped.counted_at)) return;
      for (CommandSum* sum : sums_of(*skipped.shape, skipped.region)) sum->tally.add(timing);
    });
    add_calls();
    // A table shows no waits, so its windows stand for them.
    if (is_table()) blocked_ = windows_;
    unexplained_ = blocked_ - busy_;
    add_subjects();
    add_totals();
    return std::move(result_);
  }

 private:
  // A region, a kind and a variant, each from 1, or 0 for all.
  using Key = std::array<std::uint32_t, 3>;

  bool is_table() const { return table_.info.process.source == Process::Source::kTable; }

  // The variant's comes first.
  const std::vector<CommandSum*>& sums_of(const Shape& shape, RegionId inner) {
    const RegionId region = outermost_[inner];
    std::vector<CommandSum*>& sums = sums_by_shape_[{shape.id, region}];
    if (!sums.empty()) return sums;
    const std::uint32_t kind = shape.kind->id + 1;
    for (const Key& key :
         {Key{0, kind, shape.variant + 1}, Key{0, kind, 0}, Key{region, kind, shape.variant + 1},
          Key{region, kind, 0}, Key{region, 0, 0}}) {
      if (region != 0 || sums.size() < 2) sums.push_back(&sums_[key]);
    }
    add_traits(result_.details[{.kind = *shape.kind}].traits, shape,
               table_.variants[shape.variant]);
    return sums;
  }

  void add(CommandId id, const Timing& timing) {
    const Placement placement = timings_.place(id);
    const Command command = table_.command(id);
    if (timing.shape->inner || !selector_.has_command(timings_, id)) return;
    const Interval call = {command.entered,
                           command.isolation ? std::max(command.returned, command.isolation->ended)
                                             : command.returned};
    extent_.include(call);
    if (timing.shape->blocking || command.isolation) blocked_.add(call);
    if (!timing.shape->does_work()) return;
    extent_.include(timing.window);
    extent_.include(placement.execution());
    windows_.add(timing.window);
    busy_.add(placement.execution());
    if (timing.has_duration() && placement.execution().known()) {
      placed_ += static_cast<double>(timing.duration);
    }
    for (CommandSum* sum : sums_of(*timing.shape, command.region)) {
      sum->tally.add(timing);
      sum->windows.add(timing.window);
      if (timing.has_duration()) sum->durations.add(timing.duration);
      if (timing.window.known()) sum->window_lengths.add(timing.window.length());
    }
  }

  void add_calls() {
    double allocated = 0;
    for (std::uint64_t index = 0; index < table_.calls.size; ++index) {
      const Call call = table_.call(index);
      if (!selector_.has_span(call.region, call.entered, call.returned)) continue;
      const Interval span = {call.entered, call.returned};
      extent_.include(span);
      if (call.kind == Call::Kind::kWait || call.kind == Call::Kind::kFinish) blocked_.add(span);
      if (table_.is_build(index)) builds_.add(span);
      allocated += static_cast<double>(call.bytes);
    }
    if (is_table()) return;
    const Process& process = table_.info.process;
    result_.details[{kWallTotal}].traits = {{"machine", {process.host}},
                                            {"system", {process.system}},
                                            {"memory allocated", {bytes_text(allocated)}},
                                            {"recording",
                                             {process.serialized ? "--serialize"
                                              : process.repaired ? "--repair"
                                                                 : "plain"}}};
  }

  void add_subjects() {
    // In this order, a sum comes after those of its variants.
    for (auto entry = sums_.rbegin(); entry != sums_.rend(); ++entry) {
      const auto [region, kind, variant] = entry->first;
      CommandSum& sum = entry->second;
      const Total& total = sum.tally.total();
      if (variant != 0) {
        add_quartiles(sum.time, sum.durations, total.count);
        add_quartiles(sum.host, sum.window_lengths, total.count);
      }
      if (const auto whole = sums_.find({region, variant != 0 ? kind : 0, 0});
          kind != 0 && whole != sums_.end()) {
        whole->second.time += sum.time;
        whole->second.host += sum.host;
      }
      if (region != 0 && variant != 0) continue;

      Subject subject{.region = table_.info.regions[region].name};
      if (kind != 0) subject.kind = table_.kinds[kind - 1];
      if (variant != 0) subject.variant = table_.variants[variant - 1];
      const double time = total.time().value_or(0);
      const bool timed =
          total.timed + total.estimated > 0 && total.bounded_time <= kMostBoundedShare * time;
      result_.costs[subject] +=
          cost_of(total, with_total(sum.time, time, timed || total.count == 0),
                  with_total(sum.host, total.windows, total.unbounded == 0), sum.windows);
      result_.details[subject].each.merge(sum.durations);
    }
  }

  Cost cost_of(const Total& total, Measure time, Measure host, const IntervalSet& windows) const {
    Cost cost = {total, time, host};
    for (const Interval& window : windows.parts()) {
      cost.waited += static_cast<double>(blocked_.length_within(window));
      cost.unexplained += static_cast<double>(unexplained_.length_within(window));
    }
    return cost;
  }

  void add_totals() {
    Cost all;
    double bounded = 0;
    for (const auto& [subject, cost] : result_.costs) {
      if (!subject.region.empty() || subject.variant) continue;
      Cost counted = cost;
      // A program may well leave its last unmap unfinished.
      if (!subject.kind->is_kernel()) counted.commands.unfinished = 0;
      all += counted;
      bounded += cost.time.known ? 0 : cost.time.total;
    }
    // What cannot be placed in time is taken to overlap nothing.
    const double busy = static_cast<double>(busy_.length()) + all.time.total - placed_;
    result_.costs[{kBusyTotal}] = cost_of(
        all.commands,
        with_total(all.time, busy,
                   (all.commands.timed + all.commands.estimated > 0 || all.commands.count == 0) &&
                       bounded <= kMostBoundedShare * busy),
        with_total(all.host, static_cast<double>(windows_.length()), all.host.known), windows_);

    IntervalSet run(extent_);
    if (!selection_.region.empty()) {
      run = busy_;
      for (const RegionSpan& span : table_.region_spans) {
        if (selector_.has_region(span.region)) run.add({span.entered, span.left});
      }
    }
    const auto add_total = [&](RunTotal total, const IntervalSet& time, bool known) {
      const auto length = time.length_within({selection_.from, selection_.to});
      result_.costs[{total}] = {.time = {.total = static_cast<double>(length), .known = known},
                                .host = {.known = false}};
    };
    // Without host times, the extent is the driver's word.
    add_total(kWallTotal, run, !is_table() || (all.commands.count > 0 && all.host.known));
    add_total(kBlockedTotal, blocked_, !is_table() && table_.gaps.empty());
    add_total(kBuildTotal, builds_, !is_table());
    for (const auto& [subject, cost] : result_.costs) result_.details.try_emplace(subject);
  }

  const Timings& timings_;
  const Table& table_;
  const Selection& selection_;
  Selector selector_;
  std::vector<RegionId> outermost_;  // by region

  std::map<Key, CommandSum> sums_;
  std::map<std::pair<std::uint32_t, RegionId>, std::vector<CommandSum*>> sums_by_shape_;
  Interval extent_;
  IntervalSet windows_;
  IntervalSet busy_;
  double placed_ = 0;  // the durations behind `busy_`
  IntervalSet blocked_;
  IntervalSet unexplained_;
  IntervalSet builds_;
  ProcessCosts result_;
};

}  // namespace

Measure& Measure::operator+=(const Measure& other) {
  total += other.total;
  quick += other.quick;
  slow += other.slow;
  known &= other.known;
  return *this;
}

Cost& Cost::operator+=(const Cost& other) {
  commands += other.commands;
  time += other.time;
  host += other.host;
  waited += other.waited;
  unexplained += other.unexplained;
  return *this;
}

void Details::merge(const Details& other) {
  each.merge(other.each);
  for (const auto& [name, values] : other.traits) traits[name].insert(values.begin(), values.end());
}

ProcessCosts measure_costs(const JudgedTrace& trace, const Selection& selection) {
  return CostMeter(trace, selection).measure();
}

}  // namespace clwitness
