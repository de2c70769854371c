#include "tools/timing/total.h"

#include <cmath>

#include "tools/base/distribution.h"
#include "tools/proof/verify.h"

namespace clwitness {
namespace {

void add_estimates(Estimate& sum, const Estimate& each, double count) {
  sum.duration += each.duration * count;
  sum.error += each.error * count;
  sum.variance += each.variance * count;
}

// A sum over `part` commands, scaled to `whole` ones.
double scaled(double sum, std::uint64_t part, std::uint64_t whole) {
  return part > 0 ? sum * static_cast<double>(whole) / static_cast<double>(part) : 0;
}

double sampling_error(const Total& total) {
  return total.estimate.error + kEstimateDeviations * std::sqrt(total.estimate.variance);
}

}  // namespace

std::string_view state_name(DurationState state) {
  constexpr std::string_view kNames[] = {"confirmed", "calibrated", "corrected", "unconfirmed",
                                         "wrong"};
  return kNames[static_cast<std::size_t>(state)];
}

Total& Total::operator+=(const Total& other) {
  if (rule.empty() || (wrong == 0 && other.wrong > 0)) rule = other.rule;
  for (const auto field :
       {&Total::count, &Total::unfinished, &Total::timed, &Total::bounded, &Total::unbounded,
        &Total::wrong, &Total::corrected, &Total::isolated, &Total::batched, &Total::without_work,
        &Total::calibrated, &Total::disputed, &Total::costed, &Total::estimated,
        &Total::unreported}) {
    this->*field += other.*field;
  }
  for (const auto field : {&Total::timed_time, &Total::bounded_time, &Total::windows,
                           &Total::at_least, &Total::shared_time, &Total::error, &Total::reported,
                           &Total::timing_cost, &Total::cost_error}) {
    this->*field += other.*field;
  }
  add_estimates(estimate, other.estimate, 1);
  return *this;
}

std::optional<double> Total::at_most() const {
  return count > 0 && unbounded == 0 ? std::optional(windows) : std::nullopt;
}

std::optional<double> Total::time() const {
  if (timed + estimated == 0) return at_most();
  if (timed == count) return timed_time;
  // The rest had events, which were lost or gave no counters.
  const double time = (timed_time + estimate.duration) * static_cast<double>(count - bounded) /
                          static_cast<double>(timed + estimated) +
                      bounded_time;
  return std::min(time, at_most().value_or(time));
}

double Total::estimate_error() const {
  // An estimate leaves out the cost of timing, which is in doubt, but is never more than all.
  const double sum = sampling_error(*this) + std::min(scaled(cost_error, costed, estimated),
                                                      scaled(timed_time, timed, estimated));
  return std::min(sum, at_most().value_or(sum));
}

std::optional<double> Total::net() const {
  if (costed == 0 || costed < timed || is_bound() || state() > DurationState::kCorrected)
    return std::nullopt;
  return *time() - timing_cost;
}

double Total::net_error() const {
  return costed > 0
             ? scaled(cost_error, costed, count) + std::min(sampling_error(*this), estimate_error())
             : 0;
}

std::optional<double> Total::excess() const {
  if (!at_most() || timed < count || timed_time <= 0) return std::nullopt;
  return std::max(std::abs(windows - timed_time), shared_time + error) / timed_time;
}

Unconfirmed Total::why_unconfirmed() const {
  if (batched > 0) return Unconfirmed::kBatched;
  if (timed + estimated == 0) return Unconfirmed::kNotTimed;
  if (timed < count) return Unconfirmed::kPartlyTimed;
  if (unbounded > 0) return Unconfirmed::kNoHostTimes;
  if (timed_time - error > windows * (1 + kProofDriftPpm * 1e-6)) return Unconfirmed::kOverlap;
  const Endorsement claim = {nearest_integer(timed_time), nearest_integer(windows),
                             nearest_integer(at_least), nearest_integer(shared_time + error),
                             nearest_integer(std::ceil(excess().value_or(1) * 1e6))};
  if (verify(claim)) return Unconfirmed::kNone;
  if (without_work > 0) return Unconfirmed::kNoWork;
  return shared_time * 1e6 > timed_time * kConfirmedPpm ? Unconfirmed::kSharedWindow
                                                        : Unconfirmed::kLoose;
}

DurationState Total::state() const {
  if (wrong > 0) return DurationState::kWrong;
  const bool confirmed = why_unconfirmed() == Unconfirmed::kNone;
  if (isolated + disputed > 0 || !(confirmed || is_calibrated()))
    return DurationState::kUnconfirmed;
  if (corrected > 0) return DurationState::kCorrected;
  return confirmed ? DurationState::kConfirmed : DurationState::kCalibrated;
}

void Tally::add(const Timing& timing) {
  total_.unfinished += timing.progress == Timing::Progress::kUnfinished;
  if (!timing.finished()) return;
  const Shape& shape = *timing.shape;
  if (std::exchange(queue_, shape.queue.id) != shape.queue.id || !shape.queue.in_order) {
    windows_ = bounds_ = {};
  }

  total_.count += timing.count;
  total_.batched += timing.timed_as_batch && !timing.has_duration() && !timing.wrong;
  total_.without_work += !timing.works() || shape.command_class == CommandClass::kMapping;
  total_.at_least += static_cast<double>(timing.at_least);
  total_.unreported += timing.reported ? 0 : timing.count;
  total_.reported += static_cast<double>(timing.reported.value_or(0));
  if (timing.window.known()) {
    total_.windows += static_cast<double>(windows_.add(timing.window));
  } else {
    total_.unbounded += timing.count;
  }

  if (timing.wrong) {
    const bool corrected = timing.basis == Timing::Basis::kCorrected;
    if (total_.wrong == 0 && (!corrected || total_.rule.empty()))
      total_.rule = timing.finding->rule;
    ++(corrected ? total_.corrected : total_.wrong);
  }
  if (timing.has_duration()) {
    const auto duration = static_cast<double>(timing.duration);
    ++total_.timed;
    total_.isolated += timing.basis == Timing::Basis::kIsolated;
    total_.calibrated += timing.support == Timing::Support::kCalibrated;
    total_.disputed += timing.support == Timing::Support::kDisputed;
    total_.costed += timing.cost_error.has_value();
    total_.timing_cost += static_cast<double>(timing.timing_cost);
    total_.cost_error += timing.cost_error.value_or(0);
    total_.timed_time += duration;
    total_.error += static_cast<double>(timing.duration_error);
    if (timing.shares_window) total_.shared_time += duration;
  } else if (timing.estimate) {
    total_.estimated += timing.count;
    add_estimates(total_.estimate, *timing.estimate, static_cast<double>(timing.count));
  } else if (timing.window.known() && shape.event != Shape::Event::kNone) {
    ++total_.bounded;
    total_.bounded_time += static_cast<double>(bounds_.add(timing.window));
  }
}

}  // namespace clwitness
