#include "tools/check/rule_pages.h"
#include "tools/check/rule_text.h"
#include "tools/cli/subcommand.h"
#include "tools/diagnoses/pages.h"

namespace clwitness::cli {
namespace {

struct ExplainOptions {
  std::string rule;
  std::string format = "text";
};

std::string explanation(const ExplainOptions& options) {
  const Palette paint = Palette::for_stream(stdout);
  const bool markdown = options.format == "markdown";
  if (options.rule.empty()) {
    return markdown ? rule_list_markdown()
                    : rule_list_text(paint) +
                          "clwitness explain diagnoses lists why a run can be slow.\n";
  }
  if (options.rule == "diagnoses")
    return markdown ? diagnosis_list_markdown() : diagnosis_list_text(paint);
  for (const DiagnosisPage& page : diagnosis_pages()) {
    if (page.id != options.rule) continue;
    return markdown ? diagnosis_page_markdown(page) : diagnosis_page_text(page, paint);
  }
  const RulePage& page = rule_page(options.rule);
  return markdown ? rule_page_markdown(page) : rule_page_text(page, paint);
}

Action define_explain(CLI::App& app) {
  auto options = std::make_shared<ExplainOptions>();
  app.add_option("RULE", options->rule,
                 "The id of a rule or a diagnosis; without one, all rules are listed, and with "
                 "`diagnoses`, those");
  app.add_option("--format", options->format, "Output format")
      ->check(CLI::IsMember({"text", "markdown"}))
      ->capture_default_str();
  return [options] { return print_result(explanation(*options)); };
}

const Subcommand kExplain(30, "explain", "Say what a rule or a diagnosis means, and what to do",
                          define_explain);

}  // namespace
}  // namespace clwitness::cli
