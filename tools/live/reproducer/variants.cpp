#include "tools/live/reproducer/variants.h"

#include <algorithm>

#include "tools/check/rule_pages.h"

namespace clwitness::live {

Variants variants_of(const Finding& finding, const FileVerdict& file) {
  if (rule_page(finding.rule).scope == RulePage::Scope::kClock) return {};
  Variants variants;
  for (const auto& [type, trust] : file.devices[finding.device].trust) {
    if (std::ranges::count(finding.command_types, type) == 0) continue;
    for (const Counter counter : finding.counters) {
      if (trust[counter].wrong > 0) variants.emplace(type, counter);
    }
  }
  return variants;
}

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

}  // namespace clwitness::live
