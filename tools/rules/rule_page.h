#pragma once

#include <span>
#include <string_view>

#include "tools/verdict/finding.h"

namespace clwitness {

// A rule's documentation. Each text is one plain paragraph.
struct RulePage {
  std::string_view id;
  Level level;  // the gravest that it reports
  std::string_view summary;
  std::string_view specification;  // what OpenCL requires
  std::string_view proof;          // what the rule proves, and what it lets pass
  std::string_view consequence;    // why it matters
  std::string_view remedy;         // what to do
};

std::span<const RulePage* const> rule_pages();

// An unknown id is an InputError.
const RulePage& rule_page(std::string_view id);

}  // namespace clwitness
