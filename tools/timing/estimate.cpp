#include "tools/timing/estimate.h"

#include <bit>
#include <boost/container_hash/hash.hpp>
#include <climits>
#include <cmath>
#include <utility>

#include "tools/timing/timings.h"

namespace clwitness {
namespace {

// One thread's clusters, up to one that ended in a wait.
struct HostBatch {
  Interval time;
  double cost = 0;
  double commands = 0;
  std::uint32_t drained_queue = 0;
  std::vector<std::uint32_t> queues;  // that it has commands on

  // The nanoseconds that a command took the host, recording aside.
  double pace() const {
    const auto elapsed = static_cast<double>(time.length());
    return std::max({elapsed - cost, elapsed / 8, 1.0}) / std::max(commands, 1.0);
  }
};

class HostBatches {
 public:
  explicit HostBatches(const Table& table) : end_(table.info.end) {
    for (const Cluster& cluster : table.clusters) {
      HostBatch& batch = of(cluster.thread).back();
      if (!is_known(batch.time.begin)) batch.time.begin = cluster.began;
      batch.cost += static_cast<double>(cluster.cost);
      if (!cluster.waited) continue;
      batch.time.end = cluster.ended;
      batch.drained_queue = cluster.drained_queue;
      of(cluster.thread).push_back({.time = {kNoTime, end_}});
    }
  }

  // The batch of a call that returned at `time`.
  HostBatch& at(std::uint32_t thread, HostTime time) {
    std::vector<HostBatch>& all = of(thread);
    HostBatch& batch = *std::ranges::lower_bound(all.begin(), all.end() - 1, time, {},
                                                 [](const HostBatch& one) { return one.time.end; });
    if (!is_known(batch.time.begin)) batch.time.begin = time;
    return batch;
  }

  void count(std::uint32_t thread, HostTime time, std::uint32_t queue, std::uint64_t commands) {
    HostBatch& batch = at(thread, time);
    batch.commands += static_cast<double>(commands);
    if (batch.queues.empty() || batch.queues.back() != queue) batch.queues.push_back(queue);
  }

  // By queue: from a command's batch until the queue was next known to be empty.
  std::map<std::uint32_t, IntervalSet> busy_times() const {
    std::map<std::uint32_t, IntervalSet> busy;
    for (const auto& [thread, all] : by_thread_) {
      std::map<std::uint32_t, HostTime> since;
      for (const HostBatch& batch : all) {
        for (const std::uint32_t queue : batch.queues) since.try_emplace(queue, batch.time.begin);
        if (const auto drained = since.extract(batch.drained_queue)) {
          busy[drained.key()].add({drained.mapped(), batch.time.end});
        }
      }
      for (const auto& [queue, begin] : since) busy[queue].add({begin, end_});
    }
    return busy;
  }

 private:
  std::vector<HostBatch>& of(std::uint32_t thread) {
    std::vector<HostBatch>& all = by_thread_[thread];
    if (all.empty()) all.push_back({.time = {kNoTime, end_}});
    return all;
  }

  HostTime end_;
  std::map<std::uint32_t, std::vector<HostBatch>> by_thread_;
};

constexpr double kOddsOfCertainty = 0.01;

// How many untimed commands a timed one stands for, by its chance alone. One that was sure to be
// timed counts only where there is no other, and a first launch last of all.
double odds_against(const CommandColumns& commands, CommandId id) {
  constexpr double kUnit = 16;
  const double odds = commands.odds[id] / kUnit;
  return odds > 0 ? odds : kOddsOfCertainty / (commands.first_launch[id] ? 100 : 1);
}

// Timed commands that are alike. Neighbours were drawn together and ran in the same state of the
// device, so the error rests on the number of clusters, not of commands.
class Donors {
 public:
  void add(std::uint64_t cluster, double weight, double duration, double pace) {
    if (std::exchange(last_cluster_, cluster) != cluster) {
      clusters_.emplace_back();
      drawn_ += weight > kOddsOfCertainty ? 1 : 0;
    }
    clusters_.back().weight += weight;
    clusters_.back().time += weight * duration;
    weight_ += weight;
    time_ += weight * duration;
    pace_ += weight * pace;
    squares_ += weight * duration * duration;
  }

  std::size_t clusters() const { return clusters_.size(); }
  std::size_t drawn() const { return drawn_; }  // of those, by chance
  double mean() const { return time_ / weight_; }
  double pace() const { return pace_ / weight_; }
  void serve(double commands) { served_ += commands; }
  double served_per_weight() const { return served_ > 0 ? served_ / weight_ : 0; }

  const Estimate& estimate() {
    if (!estimate_) {
      estimate_ = {mean(), error_of_mean(), std::max(squares_ / weight_ - mean() * mean(), 0.0)};
    }
    return *estimate_;
  }

 private:
  double error_of_mean() const {
    if (clusters_.size() == 1) return mean();
    const auto count = static_cast<double>(clusters_.size());
    double concentration = 0;
    double weighted = 0;
    double plain = 0;
    for (const Sum& cluster : clusters_) {
      const double share = cluster.weight / weight_;
      const double square = std::pow(cluster.time / cluster.weight - mean(), 2);
      concentration += share * share;
      weighted += share * square;
      plain += square / count;
    }
    // A few heavy clusters pull the mean to themselves, and so understate the weighted spread.
    const double variance = std::max(weighted, plain) * count / (count - 1) * concentration;
    // Close to Student's t, but for the fewest clusters.
    return (kEstimateDeviations + 8 / (count - 1)) * std::sqrt(variance);
  }

  struct Sum {
    double weight = 0;
    double time = 0;
  };
  std::vector<Sum> clusters_;
  std::size_t drawn_ = 0;
  std::uint64_t last_cluster_ = 0;
  double weight_ = 0;
  double time_ = 0;
  double pace_ = 0;
  double squares_ = 0;
  double served_ = 0;
  std::optional<Estimate> estimate_;
};

}  // namespace

class Estimator::Fit {
 public:
  Fit(Estimator& result, const Timings& timings, HostBatches& batches)
      : result_(result), timings_(timings), table_(timings.table()), batches_(batches) {}

  void run() {
    const CommandColumns& commands = table_.commands;
    for (CommandId id = 0; id < commands.size; ++id) {
      if (table_.shape_of(id).inner) continue;
      batches_.count(commands.thread[id], commands.returned[id], table_.shape_of(id).queue.id, 1);
    }
    for (const Skipped& skipped : table_.skipped) {
      if (skipped.shape == nullptr || skipped.shape->inner) continue;
      batches_.count(skipped.thread, skipped.counted_at, skipped.shape->queue.id, skipped.count);
    }
    Column<std::uint32_t> stratum_of;
    for (CommandId id = 0; id < commands.size; ++id) stratum_of.set(id, add_command(id));
    for (std::size_t index = 0; index < table_.skipped.size(); ++index) {
      const Skipped& skipped = table_.skipped[index];
      if (skipped.shape == nullptr || skipped.shape->kind == nullptr) continue;
      const HostBatch& batch = batches_.at(skipped.thread, skipped.counted_at);
      const std::uint32_t stratum =
          stratum_for(*skipped.shape, skipped.region, skipped.call_site, batch);
      strata_[stratum].add_untimed(skipped.count, batch);
      result_.stratum_of_skipped_.set(index, stratum);
    }
    result_.stratum_of_ = std::move(stratum_of);
    estimate_strata();
    keep_within_elapsed_time();
  }

 private:
  // From the closest likeness to the loosest.
  enum Likeness : std::uint8_t { kPlace, kVariant, kKind, kLikenesses };
  // The pace comes last, so that the nearest one is a neighbour in the map.
  using Key = std::pair<std::array<std::uint32_t, 6>, int>;
  using Pools = std::map<Key, Donors>;

  // Commands of one shape, place and pace.
  struct Stratum {
    const Shape* shape = nullptr;
    std::array<Key, kLikenesses> keys;
    std::array<Donors*, kLikenesses> pools{};  // once one of them was timed
    double untimed = 0;
    double elapsed = 0;  // their share of their batches' time

    void add_untimed(std::uint64_t count, const HostBatch& batch) {
      untimed += static_cast<double>(count);
      elapsed += static_cast<double>(count) * batch.pace();
    }
  };
  // A thread's latest run of timed commands.
  struct Streak {
    const HostBatch* batch = nullptr;
    std::uint64_t cluster = 0;
    std::uint32_t length = 0;
  };

  std::uint32_t stratum_for(const Shape& shape, RegionId region, CallSiteId site,
                            const HostBatch& batch) {
    const int pace = std::ilogb(batch.pace());
    const auto [known, added] =
        numbers_.try_emplace({shape.id, region, site, pace}, strata_.size());
    if (added) {
      const std::uint32_t kind = shape.kind->id;
      const auto size = static_cast<std::uint32_t>(std::bit_width(shape.bytes));
      strata_.push_back(
          {&shape,
           {Key{{kPlace, kind, shape.variant, size, region, site}, pace},
            Key{{kVariant, kind, shape.variant, size}, pace}, Key{{kKind, kind}, pace}}});
    }
    return known->second;
  }

  std::uint32_t add_command(CommandId id) {
    constexpr std::uint32_t kLongestStreak = 128;
    const CommandColumns& commands = table_.commands;
    const Timing timing = timings_.of(id);
    const bool untimed = timing.shape->event == Shape::Event::kNone && !timing.has_duration();
    if (!timing.finished() || !(untimed || timing.has_duration())) return 0;
    const HostBatch& batch = batches_.at(commands.thread[id], commands.returned[id]);
    const std::uint32_t number =
        stratum_for(*timing.shape, commands.region[id], commands.call_site[id], batch);
    Stratum& stratum = strata_[number];
    Streak& streak = streaks_[commands.thread[id]];
    if (untimed) {
      stratum.add_untimed(1, batch);
      streak = {};
      return number;
    }
    if (streak.batch != &batch || ++streak.length == kLongestStreak) streak = {&batch, ++clusters_};
    timed_time_[timing.shape->queue.id] += static_cast<double>(timing.duration);
    const std::int64_t net =
        timing.duration - std::clamp<std::int64_t>(timing.timing_cost, 0, timing.duration);
    for (std::size_t likeness = 0; likeness < kLikenesses; ++likeness) {
      Donors*& pool = stratum.pools[likeness];
      if (pool == nullptr) pool = &pools_[stratum.keys[likeness]];
      pool->add(streak.cluster, odds_against(commands, id), static_cast<double>(net), batch.pace());
    }
    return number;
  }

  // The pool that differs from `key` least, and only in its pace. Null for none.
  Pools::value_type* nearest(const Key& key) {
    const auto above = pools_.lower_bound(key);
    Pools::value_type* best = nullptr;
    if (above != pools_.end() && above->first.first == key.first) best = &*above;
    if (above == pools_.begin() || std::prev(above)->first.first != key.first) return best;
    Pools::value_type& below = *std::prev(above);
    const bool closer =
        best == nullptr || key.second - below.first.second <= best->first.second - key.second;
    return closer ? &below : best;
  }

  // The stratum's own place comes first. Where that has too few at this pace, other places serve,
  // if their commands were drawn by chance too. Null when nothing of this size was timed.
  Pools::value_type* donors_for(const Stratum& stratum) {
    constexpr std::size_t kFewestClusters = 3;
    Pools::value_type* here = nearest(stratum.keys[kPlace]);
    Pools::value_type* anywhere = nearest(stratum.keys[kVariant]);
    if (here == nullptr) return anywhere;
    const bool enough =
        here->first == stratum.keys[kPlace] && here->second.clusters() >= kFewestClusters;
    return enough || anywhere->second.drawn() == 0 ? here : anywhere;
  }

  std::optional<Estimate> estimate_of(const Stratum& stratum) {
    Pools::value_type* pool = donors_for(stratum);
    const bool other_size = pool == nullptr;
    if (other_size) pool = nearest(stratum.keys[kKind]);
    if (pool == nullptr) return std::nullopt;
    pool->second.serve(stratum.untimed);
    Estimate estimate = pool->second.estimate();
    if (other_size) estimate.error += estimate.duration;

    const double pace = stratum.elapsed / stratum.untimed;
    if (pool->first.second == stratum.keys[kKind].second) {
      // A few donors may owe their pace to a stall of the host's, and these theirs to slow kernels.
      // Or the other way round, which only donors that were drawn by chance can speak against.
      const auto doubt = [](std::size_t clusters) {
        return 4 / std::max(std::pow(clusters, 2), 4.0);
      };
      const double quickest = pools_.lower_bound({pool->first.first, INT_MIN})->second.mean();
      estimate.error +=
          std::max(doubt(pool->second.clusters()) * std::max(pace - estimate.duration, 0.0),
                   doubt(pool->second.drawn()) * (estimate.duration - quickest));
      return estimate;
    }

    // Nothing was timed at this pace. A batch that took longer may have had slower kernels or a
    // busy host, so the difference is in doubt. One that was far quicker has no room for the
    // donors' time.
    const double ratio = pace / pool->second.pace();
    estimate = estimate.scaled(std::min(2 * ratio, 1.0));
    estimate.error += ratio > 1 ? pace - pool->second.pace() : estimate.duration * (1 - ratio);
    return estimate;
  }

  void estimate_strata() {
    std::vector<Result>& results = result_.strata_;
    results.resize(strata_.size());
    for (std::size_t number = 1; number < strata_.size(); ++number) {
      if (strata_[number].untimed > 0) results[number].estimate = estimate_of(strata_[number]);
    }
    for (std::size_t number = 1; number < strata_.size(); ++number) {
      for (const Donors* pool : strata_[number].pools) {
        if (pool != nullptr) results[number].stands_for += pool->served_per_weight();
      }
    }
  }

  // An in-order queue runs one command at a time.
  void keep_within_elapsed_time() {
    std::map<std::uint32_t, double> estimated;
    const auto for_each_estimate = [&](auto visit) {
      for (std::size_t number = 1; number < strata_.size(); ++number) {
        const Stratum& stratum = strata_[number];
        std::optional<Estimate>& estimate = result_.strata_[number].estimate;
        if (estimate && stratum.shape->queue.in_order && !stratum.shape->inner) {
          visit(stratum.shape->queue.id, stratum.untimed, *estimate);
        }
      }
    };
    for_each_estimate([&](std::uint32_t queue, double count, const Estimate& estimate) {
      estimated[queue] += count * estimate.duration;
    });
    std::map<std::uint32_t, double> room;
    for (const auto& [queue, busy] : batches_.busy_times()) {
      room[queue] = std::max(static_cast<double>(busy.length()) - timed_time_[queue], 0.0);
    }
    for_each_estimate([&](std::uint32_t queue, double /*count*/, Estimate& estimate) {
      if (estimated[queue] > room[queue]) estimate.duration *= room[queue] / estimated[queue];
    });
  }

  using StratumKey = std::tuple<std::uint32_t, RegionId, CallSiteId, int>;

  Estimator& result_;
  const Timings& timings_;
  const Table& table_;
  HostBatches& batches_;
  std::vector<Stratum> strata_ = {{}};
  std::unordered_map<StratumKey, std::uint32_t, boost::hash<StratumKey>> numbers_;
  Pools pools_;
  std::map<std::uint32_t, Streak> streaks_;
  std::uint64_t clusters_ = 0;
  std::map<std::uint32_t, double> timed_time_;  // by queue
};

Estimator::Estimator(const Timings& timings) : table_(&timings.table()) {
  const TraceInfo& info = table_->info;
  for (const Cluster& cluster : table_->clusters) {
    recording_cost_ = std::min(recording_cost_.value_or(0) + cluster.cost, info.end - info.begin);
  }
  unrecorded_.add({0, info.begin});
  for (std::size_t index = 0; index < table_->gaps.size(); ++index) {
    if (table_->gaps[index].ended) continue;
    const bool last = index + 1 == table_->gaps.size();
    unrecorded_.add({table_->gaps[index].time, last ? info.end : table_->gaps[index + 1].time});
  }
  if (info.commands.untimed == 0 || info.process.imported()) return;

  HostBatches batches(*table_);
  Fit(*this, timings, batches).run();
  if (table_->clusters.empty()) return;
  for (const Skipped& skipped : table_->skipped) {
    unrecorded_.add({skipped.counted_at, batches.at(skipped.thread, skipped.counted_at).time.end});
  }
}

void Estimator::complete(CommandId id, std::uint32_t stratum, Timing& timing) const {
  if (timing.has_duration()) {
    timing.weight += strata_[stratum].stands_for * odds_against(table_->commands, id);
  } else {
    timing.estimate = strata_[stratum].estimate;
  }
}

}  // namespace clwitness
