#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/findings/rule_page.h"

namespace clwitness {

// A line for each rule.
std::string rule_list_text(const Palette& paint);
std::string rule_page_text(const RulePage& page, const Palette& paint);

// The same, for docs/rules.md.
std::string rule_list_markdown();
std::string rule_page_markdown(const RulePage& page);

}  // namespace clwitness
