#include "tools/cli/verdict_options.h"

#include "tools/rules/rule_page.h"

namespace clwitness::cli {

void VerdictOptions::add_to(CLI::App& app) {
  app.add_option("--format", format, "Output format")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_option("--fail-on", fail_on, "The least level of finding that gives status 1")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"proven", "suspect"}))
      ->capture_default_str();
  app.add_option("--ignore", ignored,
                 "Show this rule's findings, but leave them out of the verdict; may be repeated")
      ->type_name("RULE")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->each([](const std::string& rule) { rule_page(rule); });
}

int VerdictOptions::exit_status(Verdict verdict) const {
  return clwitness::exit_status(verdict, fail_on == "suspect" ? Level::kSuspect : Level::kProven);
}

}  // namespace clwitness::cli
