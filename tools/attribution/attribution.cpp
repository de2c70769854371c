#include "tools/attribution/attribution.h"

#include <algorithm>
#include <set>

#include "tools/findings/witness.h"
#include "tools/proof/verify.h"
#include "tools/rules/precedence.h"

namespace clwitness {
namespace {

using Symptom = Evidence::Symptom;
using Group = Evidence::Group;
using When = Explanation::When;

// A fault that strikes this many types strikes at random.
constexpr std::size_t kManyTypes = 3;
// One duration in this many that no shift explains shows that the others were only lucky.
constexpr std::uint64_t kLuckyShifts = 16;

Level level_of(const Contradiction* contradiction, const RulePage& page) {
  const bool proven = contradiction != nullptr && verify(*contradiction);
  return std::min(proven ? Level::kProven : Level::kSuspect, page.level);
}

// One that verifies if any does, and then the strongest.
const Contradiction* best_contradiction(const Evidence& evidence) {
  const Contradiction* best = nullptr;
  std::pair<bool, std::int64_t> best_rank;
  for (const auto& [symptom, group] : evidence.groups) {
    if (!group.contradiction) continue;
    const std::pair rank(verify(*group.contradiction), group.strength);
    if (best != nullptr && rank <= best_rank) continue;
    best = &*group.contradiction;
    best_rank = rank;
  }
  return best;
}

bool spoils_duration(const Symptom& symptom) {
  return spoils_duration(symptom.effect, symptom.counters);
}

// One rule's evidence, and what it has taken over from later rules.
class RootCause {
 public:
  RootCause(const Rule& rule, const RulePage& page, std::size_t rank)
      : rule_(rule), page_(page), rank_(rank) {
    for (const auto& [symptom, group] : rule.evidence.groups) parts_.push_back({symptom, &group});
  }

  // Takes from `later` what this cause explains.
  void explain(Evidence& later, const RulePage& later_page, When when) {
    for (auto next = later.groups.begin(); next != later.groups.end();) {
      const auto entry = next++;
      const auto& [symptom, group] = *entry;
      if (group.contradiction && level_of(&*group.contradiction, later_page) > level_) continue;
      // A command is not to blame for contradicting an END that is wrong.
      const bool innocent = symptom.awaited && blames(*symptom.awaited, bit(kEnd), false);
      if (!innocent && !accounts_for(symptom, when)) continue;
      taken_.push_back(later.groups.extract(entry));
      const auto& node = taken_.back();
      if (!innocent && node.key().type) parts_.push_back({node.key(), &node.mapped()});
    }
  }

  Finding finding() {
    drop_lucky_shifts();
    Finding finding = finding_of(page_);
    finding.level = level_;
    finding.witness = witness_of(*contradiction_);
    std::set<CommandType> types;
    CounterMask counters = 0;
    for (const auto& [symptom, group] : parts_) {
      if (symptom.blamed_before != rank_) finding.count += group->count;
      if (!symptom.type) continue;
      types.insert(*symptom.type);
      counters |= symptom.counters;
      if (group->count == 0) continue;
      finding.covers.push_back(
          {*symptom.type, symptom.counters, symptom.effect, group->count, group->commands});
      finding.affects_durations |= spoils_duration(symptom);
    }
    finding.command_types.assign(types.begin(), types.end());
    std::ranges::copy_if(kAllCounters, std::back_inserter(finding.counters),
                         [&](Counter counter) { return has(counters, counter); });
    list_covered_commands(finding);
    rule_.describe(finding);
    return finding;
  }

 private:
  struct Part {
    Symptom symptom;
    const Group* group;
  };

  bool blames(CommandType type, CounterMask counters, bool or_many_types) const {
    std::set<CommandType> types;
    for (const auto& [symptom, group] : parts_) {
      const CounterMask blamed = symptom.effect == Effect::kShifted ? kExecutionCounters
                                 : symptom.effect == Effect::kWrong ? symptom.counters
                                                                    : 0;
      if ((blamed & counters) != 0) types.insert(*symptom.type);
    }
    return types.contains(type) || (or_many_types && types.size() >= kManyTypes);
  }

  bool accounts_for(const Symptom& symptom, When when) const {
    const bool same_counters = symptom.type && blames(*symptom.type, symptom.counters, true);
    switch (when) {
      case When::kAlways:
        return true;
      case When::kSameCommands:
        return symptom.blamed_before == rank_;
      case When::kSameCounters:
        return same_counters;
      case When::kSameShift:
        return same_counters && symptom.effect == Effect::kShifted;
      case When::kNoDuration:
        return !spoils_duration(symptom);
      case When::kHeldByTheHost:
        return symptom.awaited == kUserEvent;
    }
    return false;
  }

  // A shift is only assumed where nothing refutes it. It is given up for a type that has enough
  // durations which no shift explains, and for markers alone, whose place is all that they tell.
  void drop_lucky_shifts() {
    std::map<CommandType, std::pair<std::uint64_t, std::uint64_t>> shifts_and_refutations;
    bool only_sync = true;
    for (const auto& [symptom, group] : parts_) {
      if (!symptom.type) continue;
      auto& [shifts, refutations] = shifts_and_refutations[*symptom.type];
      shifts += symptom.assumed ? group->count : 0;
      refutations += spoils_duration(symptom) ? group->count : group->overfull;
      only_sync &= class_of(*symptom.type) == CommandClass::kSync;
    }
    for (auto& [symptom, group] : parts_) {
      if (!symptom.assumed) continue;
      const auto [shifts, refutations] = shifts_and_refutations[*symptom.type];
      if (only_sync || kLuckyShifts * refutations >= shifts) symptom.effect = Effect::kWrong;
    }
  }

  const Rule& rule_;
  const RulePage& page_;
  std::size_t rank_;
  const Contradiction* contradiction_ = best_contradiction(rule_.evidence);
  Level level_ = level_of(contradiction_, page_);
  std::vector<Part> parts_;
  std::vector<decltype(Evidence::groups)::node_type> taken_;
};

}  // namespace

std::vector<Finding> attribute(std::span<const std::unique_ptr<Rule>> rules) {
  const std::span table = precedence_table();
  std::vector<Finding> findings;
  for (std::size_t rank = 0; rank < table.size(); ++rank) {
    if (rules[rank]->evidence.empty()) continue;
    RootCause cause(*rules[rank], table[rank].rule->page, rank);
    for (const auto& [later, when] : table[rank].explains) {
      const auto row = std::ranges::find(table, later, &Precedence::rule);
      cause.explain(rules[row - table.begin()]->evidence, later->page, when);
    }
    findings.push_back(cause.finding());
  }
  return findings;
}

}  // namespace clwitness
