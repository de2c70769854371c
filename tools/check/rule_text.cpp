#include "tools/check/rule_text.h"

#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/check/rule_pages.h"

namespace clwitness {
namespace {

// Headings with their texts.
std::vector<std::pair<std::string_view, std::string>> sections_of(const RulePage& page) {
  std::vector<std::pair<std::string_view, std::string>> sections = {
      {"Example", std::string(page.example)},
      {"What OpenCL requires", std::string(page.specification)},
      {"What we infer", std::string(page.inference)},
      {"What the rule shows", std::string(page.proof)},
      {"Why it matters", std::string(page.consequence)},
      {"What to do", std::string(page.remedy)},
      {"Reference", fmt::format("The OpenCL API specification, \"{}\".", page.section)}};
  std::erase_if(sections, [](const auto& section) { return section.second.empty(); });
  return sections;
}

}  // namespace

std::string rule_list_text(const Palette& paint) {
  std::vector<std::vector<std::string>> rows;
  for (const RulePage* page : rule_pages()) {
    rows.push_back({paint(Style::kBold, page->id), std::string(level_name(page->level)),
                    std::string(page->summary)});
  }
  return columns(rows, "lll", 0) + "\nclwitness explain RULE prints a rule's page.\n";
}

std::string rule_page_text(const RulePage& page, const Palette& paint) {
  std::string text = fmt::format("{} ({})\n{}", paint(Style::kBold, page.id),
                                 level_name(page.level), wrapped(page.summary, 2));
  for (const auto& [heading, body] : sections_of(page)) {
    text += fmt::format("\n{}\n{}", paint(Style::kBold, heading), wrapped(body, 2));
  }
  return text;
}

std::string rule_list_markdown() {
  std::string text =
      "# Rules\n\nThis page is the output of `clwitness explain --format markdown`. "
      "[How clwitness judges](judging.md) has the\nmethod and its limits.\n\n"
      "| Rule | Level | Finds |\n|---|---|---|\n";
  for (const RulePage* page : rule_pages()) {
    text += fmt::format("| [`{0}`](#{0}) | {1} | {2} |\n", page->id, level_name(page->level),
                        page->summary);
  }
  for (const RulePage* page : rule_pages()) text += "\n" + rule_page_markdown(*page);
  return text;
}

std::string rule_page_markdown(const RulePage& page) {
  std::string text = fmt::format("## {}\n", page.id);
  for (const auto& [heading, body] : sections_of(page)) {
    text += "\n" + wrapped(fmt::format("**{}.** {}", heading, body), 0, 100);
  }
  return text;
}

}  // namespace clwitness
