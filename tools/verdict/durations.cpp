#include "tools/verdict/durations.h"

#include <algorithm>

#include "tools/base/distribution.h"

namespace clwitness {
namespace {

using Total = std::optional<std::int64_t>;

Total sum_of_known(const Total& a, const Total& b) {
  if (!a || !b) return a ? a : b;
  return nearest_integer(static_cast<double>(*a) + static_cast<double>(*b));
}

}  // namespace

std::string_view state_name(DurationState state) {
  constexpr std::string_view kNames[] = {"confirmed", "corrected", "unconfirmed", "wrong"};
  return kNames[static_cast<std::size_t>(state)];
}

std::string_view state_name(ReadingsState state) {
  constexpr std::string_view kNames[] = {"none", "confirmed", "unconfirmed", "wrong"};
  return kNames[static_cast<std::size_t>(state)];
}

void Confirmation::merge(const Confirmation& other) {
  doubt = std::max(doubt, other.doubt);
  excess = excess && other.excess ? std::max(excess, other.excess) : std::nullopt;
  first_launches_aside |= other.first_launches_aside;
}

ReadingsState Reads::state() const {
  if (commands == 0) return ReadingsState::kNone;
  if (wrong > 0) return ReadingsState::kWrong;
  return confirmation.doubt == Doubt::kNone && two_clocks.empty() ? ReadingsState::kConfirmed
                                                                  : ReadingsState::kUnconfirmed;
}

void Reads::merge(const Reads& other) {
  if (other.commands == 0) return;
  if (commands == 0) confirmation = other.confirmation;
  confirmation.merge(other.confirmation);
  if (rule.empty()) rule = other.rule;
  if (two_clocks.empty()) two_clocks = other.two_clocks;
  wrong_durations |= other.wrong_durations;
  commands += other.commands;
  durations += other.durations;
  wrong += other.wrong;
  repaired += other.repaired;
}

void DurationRow::merge(const DurationRow& other) {
  count += other.count;
  timed += other.timed;
  wrong += other.wrong;
  if (other.state > state || rule.empty()) rule = other.rule.empty() ? rule : other.rule;
  state = std::max(state, other.state);
  total_ns = sum_of_known(total_ns, other.total_ns);
  total_from_host |= other.total_from_host;
  host_error_ns += other.host_error_ns;
  at_most_ns =
      at_most_ns && other.at_most_ns ? sum_of_known(at_most_ns, other.at_most_ns) : Total();
  at_least_ns = sum_of_known(at_least_ns, other.at_least_ns);
  confirmation.merge(other.confirmation);
  reads.merge(other.reads);
}

}  // namespace clwitness
