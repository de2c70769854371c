#include "tools/attribution/attribution.h"

#include <algorithm>
#include <set>

#include "tools/findings/witness.h"
#include "tools/proof/verify.h"
#include "tools/rules/precedence.h"

namespace clwitness {
namespace {

using Kind = Evidence::Kind;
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

bool spoils_duration(const Kind& kind) { return spoils_duration(kind.effect, kind.counters); }

// One rule's evidence, and what it has taken over from later rules.
class RootCause {
 public:
  RootCause(const Rule& rule, const RulePage& page, std::size_t rank)
      : rule_(rule), page_(page), rank_(rank) {
    for (const auto& [kind, group] : rule.evidence.groups) parts_.push_back({kind, &group});
  }

  // Takes from `symptom` what this cause explains.
  void explain(Evidence& symptom, const RulePage& symptom_page, When when) {
    for (auto next = symptom.groups.begin(); next != symptom.groups.end();) {
      const auto entry = next++;
      const auto& [kind, group] = *entry;
      if (group.contradiction && level_of(&*group.contradiction, symptom_page) > level_) continue;
      // A command is not to blame for starting before an END that is wrong.
      const bool innocent = kind.awaited && blames(*kind.awaited, bit(kEnd), false);
      if (!innocent && !accounts_for(kind, when)) continue;
      taken_.push_back(symptom.groups.extract(entry));
      const auto& node = taken_.back();
      if (!innocent && node.key().type) parts_.push_back({node.key(), &node.mapped()});
    }
  }

  Finding finding() {
    drop_lucky_shifts();
    Finding finding{.rule = std::string(page_.id),
                    .level = level_,
                    .remedy = std::string(page_.remedy),
                    .witness = witness_of(*contradiction_)};
    std::set<CommandType> types;
    CounterMask counters = 0;
    for (const auto& [kind, group] : parts_) {
      if (kind.blamed_before != rank_) finding.count += group->count;
      if (!kind.type) continue;
      types.insert(*kind.type);
      counters |= kind.counters;
      cover(finding, kind, *group);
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
    Kind kind;
    const Group* group;
  };

  bool blames(CommandType type, CounterMask counters, bool or_many_types) const {
    std::set<CommandType> types;
    for (const auto& [kind, group] : parts_) {
      const CounterMask blamed = kind.effect == Effect::kShifted ? kExecutionCounters
                                 : kind.effect == Effect::kWrong ? kind.counters
                                                                 : 0;
      if ((blamed & counters) != 0) types.insert(*kind.type);
    }
    return types.contains(type) || (or_many_types && types.size() >= kManyTypes);
  }

  bool accounts_for(const Kind& kind, When when) const {
    const bool same_counters = kind.type && blames(*kind.type, kind.counters, true);
    switch (when) {
      case When::kAlways:
        return true;
      case When::kSameCommands:
        return kind.blamed_before == rank_;
      case When::kSameCounters:
        return same_counters;
      case When::kSameShift:
        return same_counters && kind.effect == Effect::kShifted;
      case When::kNoDuration:
        return !spoils_duration(kind);
      case When::kHeldByTheHost:
        return kind.awaited == kUserEvent;
    }
    return false;
  }

  // A shift is only assumed where nothing refutes it. It is given up for a type that has enough
  // durations which no shift explains, and for markers alone, whose place is all that they tell.
  void drop_lucky_shifts() {
    std::map<CommandType, std::pair<std::uint64_t, std::uint64_t>> shifts_and_refutations;
    bool only_sync = true;
    for (const auto& [kind, group] : parts_) {
      if (!kind.type) continue;
      auto& [shifts, refutations] = shifts_and_refutations[*kind.type];
      shifts += kind.assumed ? group->count : 0;
      refutations += spoils_duration(kind) ? group->count : group->overfull;
      only_sync &= class_of(*kind.type) == CommandClass::kSync;
    }
    for (auto& [kind, group] : parts_) {
      if (!kind.assumed) continue;
      const auto [shifts, refutations] = shifts_and_refutations[*kind.type];
      if (only_sync || kLuckyShifts * refutations >= shifts) kind.effect = Effect::kWrong;
    }
  }

  static void cover(Finding& finding, const Kind& kind, const Group& group) {
    if (group.count == 0) return;
    finding.covers.push_back({*kind.type, kind.counters, kind.effect, group.count, group.commands});
    finding.affects_durations |= spoils_duration(kind);
  }

  const Rule& rule_;
  const RulePage& page_;
  std::size_t rank_;
  const Contradiction* contradiction_ = rule_.evidence.best_contradiction();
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
    for (const auto& [symptom, when] : table[rank].explains) {
      const auto row = std::ranges::find(table, symptom, &Precedence::rule);
      cause.explain(rules[row - table.begin()]->evidence, symptom->page, when);
    }
    findings.push_back(cause.finding());
  }
  return findings;
}

}  // namespace clwitness
