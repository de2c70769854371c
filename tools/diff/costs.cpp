#include "tools/diff/costs.h"

#include "tools/model/shape_text.h"
#include "tools/render/document.h"

namespace clwitness {
namespace {

// Windows may stand in for discredited durations up to this share of a total.
constexpr double kMostBoundedShare = 0.05;

// Some commands of one table. Only a variant keeps each time: the quartiles of a kind or a region
// come from its variants.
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
  if (shape.bytes != 0) traits["size"].insert(bytes_text(shape.bytes));
  for (const Memory& memory : shape.memory) {
    traits["memory"].insert((memory.flags & kUseHostPointer) != 0        ? "USE_HOST_PTR"
                            : (memory.flags & kAllocateHostPointer) != 0 ? "ALLOC_HOST_PTR"
                                                                         : "device");
  }
}

class CostMeter {
 public:
  explicit CostMeter(const SelectedTrace& trace) : trace_(trace), table_(trace.table()) {
    for (const Region& region : table_.info.regions) {
      outermost_.push_back(region.parent != 0 ? outermost_[region.parent] : outermost_.size());
    }
  }

  ProcessCosts measure() {
    trace_.for_each_timing(
        [&](const Timing& timing, const Enqueued& at) { add(timing, at.region); });
    // A table shows no waits, so its windows stand for them.
    blocked_ = trace_.imported() ? windows_ : trace_.blocked(trace_.wall());
    add_subjects();
    add_busy_time();
    add_totals();
    for (const auto& [subject, cost] : result_.costs) result_.details.try_emplace(subject);
    return std::move(result_);
  }

 private:
  // Each counts from 1, and is 0 for all.
  struct Key {
    std::uint32_t region, kind, variant;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  using Sums = std::vector<std::pair<const Key, CommandSum>*>;

  // Those that a command counts in.
  const Sums& sums_of(const Shape& shape, RegionId inner) {
    const RegionId region = outermost_[inner];
    Sums& sums = sums_by_shape_[{shape.id, region}];
    if (!sums.empty()) return sums;
    const std::uint32_t kind = shape.kind->id + 1;
    for (const Key& key :
         {Key{0, kind, shape.variant + 1}, Key{0, kind, 0}, Key{region, kind, shape.variant + 1},
          Key{region, kind, 0}, Key{region, 0, 0}}) {
      if (region != 0 || sums.size() < 2) sums.push_back(&*sums_.try_emplace(key).first);
    }
    add_traits(result_.details[{.kind = *shape.kind}].traits, shape,
               table_.variants[shape.variant]);
    return sums;
  }

  void add(const Timing& timing, RegionId region) {
    if (!timing.shape->does_work()) return;
    windows_.add(timing.window);
    for (auto* entry : sums_of(*timing.shape, region)) {
      auto& [key, sum] = *entry;
      sum.tally.add(timing);
      if (key.region == 0 || key.variant == 0) sum.windows.add(timing.window);
      if (key.variant == 0) continue;
      if (timing.has_duration()) sum.durations.add(timing.duration);
      if (timing.window.known()) sum.window_lengths.add(timing.window.length());
    }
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
        whole->second.durations.merge(sum.durations);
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
    const std::span waits = blocked_.parts();
    for (const Interval& window : windows.parts()) {
      for (auto wait = std::ranges::upper_bound(waits, window.begin, {}, &Interval::end);
           wait != waits.end() && wait->begin < window.end; ++wait) {
        const Interval part = common(*wait, window);
        cost.waited += static_cast<double>(part.length());
        cost.unexplained += static_cast<double>(part.length() - trace_.working(part));
      }
    }
    return cost;
  }

  void add_busy_time() {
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
    double busy = all.time.total;
    trace_.for_each_work([&](const Work& work) {
      if (work.placed) busy -= work.time() - static_cast<double>(work.busy);
    });
    result_.costs[{kBusyTotal}] = cost_of(
        all.commands,
        with_total(all.time, busy,
                   (all.commands.timed + all.commands.estimated > 0 || all.commands.count == 0) &&
                       bounded <= kMostBoundedShare * busy),
        with_total(all.host, static_cast<double>(windows_.length()), all.host.known), windows_);
  }

  void add_totals() {
    IntervalSet run = trace_.run();
    // Work belongs to the region that enqueued it, even if it runs later.
    for (CommandId id = 0; !trace_.selection().region.empty() && id < table_.commands.size; ++id) {
      if (trace_.placed(id))
        run.add(trace_.selected(table_.commands.region[id], trace_.execution(id)));
    }
    const CallColumns& calls = table_.calls;
    IntervalSet builds;
    double allocated = 0;
    for (std::uint64_t row = 0; row < calls.size; ++row) {
      const Interval time =
          trace_.selected(calls.region[row], {calls.entered[row], calls.returned[row]});
      if (table_.is_build(row)) builds.add(time);
      if (time.known()) allocated += static_cast<double>(calls.bytes[row]);
    }
    const auto add_total = [&](RunTotal total, const IntervalSet& time, bool known) {
      result_.costs[{total}] = {
          .time = {.total = static_cast<double>(time.length()), .known = known},
          .host = {.known = false}};
    };
    // Without host times, the length of the run is the driver's word.
    const Cost& all = result_.costs[{kBusyTotal}];
    add_total(kWallTotal, run, !trace_.imported() || (all.commands.count > 0 && all.host.known));
    add_total(kBlockedTotal, blocked_, !trace_.imported() && table_.gaps.empty());
    add_total(kBuildTotal, builds, !trace_.imported());
    if (trace_.imported()) return;
    const Process& process = table_.info.process;
    const char* recording = process.serialized ? "--serialize"
                            : process.repaired ? "--repair"
                                               : "plain";
    result_.details[{kWallTotal}].traits = {{"machine", {process.host}},
                                            {"system", {process.system}},
                                            {"memory allocated", {bytes_text(allocated)}},
                                            {"recording", {recording}}};
  }

  const SelectedTrace& trace_;
  const Table& table_;
  std::vector<RegionId> outermost_;  // by region

  std::map<Key, CommandSum> sums_;
  std::map<std::pair<std::uint32_t, RegionId>, Sums> sums_by_shape_;
  IntervalSet windows_;
  IntervalSet blocked_;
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

ProcessCosts measure_costs(const SelectedTrace& trace) { return CostMeter(trace).measure(); }

}  // namespace clwitness
