#include "tools/findings/device_verdict.h"

namespace clwitness {

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"clean", "inconclusive", "suspect", "faulty"};
  return kNames[static_cast<std::size_t>(verdict)];
}

Verdict verdict_on(std::span<const Finding> findings, bool enough_evidence) {
  Level gravest = Level::kAdvice;
  for (const Finding& finding : findings) {
    if (!finding.ignored) gravest = std::max(gravest, finding.level);
    // Who ignores a known fault wants to pass, even if it leaves nothing else to check.
    enough_evidence |= is_ignored_fault(finding);
  }
  if (gravest == Level::kProven) return Verdict::kFaulty;
  if (gravest == Level::kSuspect) return Verdict::kSuspect;
  return enough_evidence ? Verdict::kClean : Verdict::kInconclusive;
}

void mark_in_trust(const Finding& finding, TrustTable& trust) {
  const auto state = finding.level == Level::kProven ? Trust::State::kBad : Trust::State::kSuspect;
  for (const Coverage& cover : finding.covers) {
    for (const Counter counter : kAllCounters) {
      if (cover.effect == Effect::kOtherClock || !has(cover.counters, counter)) continue;
      Trust& cell = trust[cover.type][counter];
      cell.checked = std::max(cell.checked, cover.count);
      cell.wrong = std::min(cell.checked, cell.wrong + cover.count);
      if (state <= cell.state) continue;
      cell.state = state;
      cell.rule = finding.rule;
    }
  }
}

}  // namespace clwitness
