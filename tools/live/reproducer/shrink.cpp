#include "tools/live/reproducer/shrink.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

#include "tools/live/reproducer/candidates.h"

namespace clwitness::live {
namespace {

// How hard a trial tries. A small plan gets many rounds, which brings out a fault that hits one
// command in hundreds, or only after some time.
struct Effort {
  Nanoseconds duration;
  std::uint64_t commands;
};

// What a smaller plan must do to be adopted: show the fault within `attempts` runs, and then in
// each of `repeats` more.
struct Standard {
  int attempts;
  int repeats;
};

constexpr int kFinalRuns = 5;
constexpr std::size_t kPlansKept = 5;
constexpr Standard kUsual = {1, 1};
// Once luck has led to a plan that seldom shows the fault.
constexpr Standard kStrict = {1, kFinalRuns - 1};
// For a fault that spares whole runs.
constexpr Standard kPatient = {5, 0};
constexpr Nanoseconds kSpread = 100 * kMillisecond;

// A fault that hits many types is not about the type, so each of its counters may be shown on any.
Variants worth_showing(const Variants& variants) {
  constexpr std::size_t kMostTypes = 5;
  std::set<CommandType> types;
  Variants counters;
  for (const auto& [type, counter] : variants) {
    types.insert(type);
    counters.emplace(kAnyType, counter);
  }
  return types.size() > kMostTypes ? counters : variants;
}

bool covers(const Variants& shown, const Variants& wanted) {
  return std::ranges::all_of(wanted, [&](const Variants::value_type& variant) {
    return variant.first == kAnyType
               ? std::ranges::count(shown, variant.second, &Variants::value_type::second) > 0
               : shown.contains(variant);
  });
}

class Shrinker {
 public:
  Shrinker(const Plan& plan, Sighting first, Nanoseconds duration, const ShrinkGoal& goal,
           const Attempt& trial)
      : goal_(goal),
        trial_(trial),
        efforts_{{{250 * kMillisecond, 400},
                  {kSecond, 2000},
                  {std::max(3 * kSecond, duration + duration / 2), 8000}}},
        deadline_(Clock::now() + std::chrono::nanoseconds(goal.time_limit)),
        best_{plan, std::move(first)} {}

  Shrunk run() && {
    search();
    if (confirm() || !has_time()) return std::move(best_);
    effort_ = std::min(effort_ + 1, efforts_.size() - 1);
    if (!is_steady(best_.plan)) recover();
    confirm();
    return std::move(best_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool has_time() const { return Clock::now() < deadline_; }

  void search() {
    // If a guess shows every variant, each later plan has to as well.
    wanted_ = worth_showing(best_.sighting.variants);
    if (wanted_.size() < 2 || !guess(efforts_.size() - 2)) {
      wanted_.clear();
      guess(efforts_.size() - 1);
    }
    reduce();
  }

  // Reductions may have been luck, and have cost the plan something that the fault needs. If no
  // earlier plan is steady either, the fault itself comes and goes.
  void recover() {
    const auto steady =
        std::ranges::find_if(earlier_, [&](const Shrunk& state) { return is_steady(state.plan); });
    if (steady == earlier_.end()) {
      standard_ = kPatient;
      reduce();
    } else {
      best_ = *steady;
      standard_ = kStrict;
      search();
    }
  }

  // The witness usually says what matters, which saves many runs of the whole plan.
  bool guess(std::size_t most_effort) {
    const std::vector<Plan> plans = guesses(best_.plan, best_.sighting.finding, wanted_);
    for (effort_ = 0;; ++effort_) {
      if (std::ranges::any_of(plans, [&](const Plan& plan) { return adopt(plan); })) return true;
      if (effort_ == most_effort) return false;
    }
  }

  void reduce() {
    remove_actions();
    bool simplified = false;
    for (const Simplification simplify : simplifications(goal_.need == Need::kWork)) {
      Plan plan = best_.plan;
      simplify(plan);
      plan = made_runnable(plan);
      simplified |=
          plan != best_.plan && plan.actions.size() <= best_.plan.actions.size() && adopt(plan);
    }
    if (simplified) remove_actions();
    if (goal_.need == Need::kSpread) spread();
  }

  // Delta debugging: tries to do without ever shorter runs of actions.
  void remove_actions() {
    for (std::size_t length = (best_.plan.actions.size() + 1) / 2; length > 0 && has_time();) {
      bool removed = false;
      for (std::size_t first = 0; first < best_.plan.actions.size() && has_time();) {
        const Plan plan = without_actions(best_.plan, first, length);
        if (plan.actions.size() < best_.plan.actions.size() && adopt(plan)) {
          removed = true;
        } else {
          first += length;
        }
      }
      if (length > 1 || !removed) length /= 2;
    }
  }

  void spread() {
    const auto rounds = static_cast<Nanoseconds>(best_.sighting.rounds);
    const auto is_pause = [](const Action& action) { return action.kind == Action::Kind::kPause; };
    if (std::ranges::any_of(best_.plan.actions, is_pause)) return;
    Plan plan = best_.plan;
    const Nanoseconds milliseconds = std::max<Nanoseconds>(kSpread / rounds / kMillisecond, 1);
    plan.add({.kind = Action::Kind::kPause, .duration = milliseconds * kMillisecond});
    adopt(plan);
  }

  bool adopt(const Plan& plan) {
    if (plan.commands().empty()) return false;
    std::optional<Sighting> sighting;
    for (int attempt = 0; attempt < standard_.attempts && !sighting && has_time(); ++attempt) {
      sighting = try_once(plan);
    }
    if (!sighting || !always_shows(plan, standard_.repeats)) return false;
    earlier_.push_front(std::exchange(best_, {plan, std::move(*sighting)}));
    if (earlier_.size() > kPlansKept) earlier_.erase(earlier_.end() - 2);
    return true;
  }

  bool is_steady(const Plan& plan) const { return always_shows(plan, kFinalRuns); }

  bool always_shows(const Plan& plan, int runs) const {
    for (int run = 0; run < runs; ++run) {
      if (!has_time() || !try_once(plan)) return false;
    }
    return true;
  }

  // Counts how often the fault shows, and returns whether it always did.
  bool confirm() {
    best_.shown = 0;
    for (best_.runs = 0; best_.runs < kFinalRuns && (best_.runs == 0 || has_time()); ++best_.runs) {
      std::optional<Sighting> sighting = try_once(best_.plan);
      if (!sighting) continue;
      sighting->rounds = std::max(sighting->rounds, best_.sighting.rounds);
      best_.sighting = std::move(*sighting);
      ++best_.shown;
    }
    return best_.shown == best_.runs;
  }

  std::optional<Sighting> try_once(const Plan& plan) const {
    const Effort& effort = efforts_[effort_];
    std::optional<Sighting> sighting =
        trial_(plan, {effort.commands / plan.commands().size(), effort.duration});
    if (sighting && !covers(sighting->variants, wanted_)) sighting.reset();
    return sighting;
  }

  const ShrinkGoal& goal_;
  const Attempt& trial_;
  std::array<Effort, 3> efforts_;
  std::size_t effort_ = 0;
  Standard standard_ = kUsual;
  Clock::time_point deadline_;
  Variants wanted_;
  Shrunk best_;
  std::deque<Shrunk> earlier_;  // the latest few, newest first, and then the whole plan
};

}  // namespace

Shrunk shrink(const Plan& plan, const Sighting& first, Nanoseconds duration, const ShrinkGoal& goal,
              const Attempt& trial) {
  return Shrinker(plan, first, duration, goal, trial).run();
}

}  // namespace clwitness::live
