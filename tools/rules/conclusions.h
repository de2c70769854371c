#pragma once

#include "tools/rules/rule_page.h"
#include "tools/rules/tally.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// The findings on one device so far, and what they do to its trust table.
class Conclusions {
 public:
  Conclusions(DeviceVerdict& device, std::vector<Finding>& findings)
      : device_(device), findings_(findings), first_finding_(findings.size()) {}

  // Adds the finding, with the page's level and remedy unless others are given. Advice, unlike an
  // accusation, discredits no counter. The result is valid until the next call.
  Finding& add(const RulePage& page, const Tally& tally, std::string message,
               std::string_view remedy = {}, std::optional<Level> level = {});

  // Counts further commands towards that rule's finding, whose cause explains them too. Returns
  // false when it has no finding.
  bool fold_into(std::string_view rule, const Tally& tally);

  // Adds counters that are wrong as well on commands which that rule's finding already counts.
  bool widen(std::string_view rule, Tally tally, std::string_view sentence);

  void note(std::string text) { device_.notes.push_back(std::move(text)); }

  const Finding* find(std::string_view rule) const;
  const TrustTable& trust() const { return device_.trust; }
  // Whether that rule has found this counter wrong on some command of this type.
  bool discredited_by(std::string_view rule, CommandType type, Counter counter) const;

 private:
  bool amend(std::string_view rule, const Tally& tally, std::string_view sentence);
  void record(Finding& finding, const Tally& tally);

  DeviceVerdict& device_;
  std::vector<Finding>& findings_;
  std::size_t first_finding_;
};

}  // namespace clwitness
