#include <memory>

#include "tools/base/output_file.h"
#include "tools/check/rule_pages.h"
#include "tools/check/rule_text.h"
#include "tools/cli/subcommand.h"

namespace clwitness::cli {
namespace {

struct ExplainOptions {
  std::string rule;
  std::string format = "text";
};

std::string explanation(const ExplainOptions& options) {
  const Palette paint = Palette::for_stream(stdout);
  const bool markdown = options.format == "markdown";
  if (options.rule.empty()) return markdown ? rule_list_markdown() : rule_list_text(paint);
  const RulePage& page = rule_page(options.rule);
  return markdown ? rule_page_markdown(page) : rule_page_text(page, paint);
}

Action define_explain(CLI::App& app) {
  auto options = std::make_shared<ExplainOptions>();
  app.add_option("RULE", options->rule, "A rule's id; without one, all rules are listed");
  app.add_option("--format", options->format, "Output format")
      ->check(CLI::IsMember({"text", "markdown"}))
      ->capture_default_str();
  return [options] {
    OutputFile output("-");
    output.write(explanation(*options));
    output.commit();
    return 0;
  };
}

const Subcommand kExplain(30, "explain", "Say what a rule proves, why it matters and what to do",
                          define_explain);

}  // namespace
}  // namespace clwitness::cli
