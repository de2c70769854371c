#include "tools/cli/verdict_options.h"

#include "tools/cli/known_fault_options.h"
#include "tools/verdict/program_readings.h"

namespace clwitness::cli {

void VerdictOptions::add_to(CLI::App& app) {
  app.add_option("--format", format, "Output format")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json", "junit"}))
      ->capture_default_str();
  app.add_option("--fail-on", fail_on,
                 "What gives status 1: a proven finding, a suspect one too, or only a wrong value "
                 "that the program read")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"proven", "suspect", "program"}))
      ->capture_default_str();
  app.add_option("--ignore",
                 "Show this known fault, but leave it out of the verdict; may be repeated")
      ->type_name("RULE[:TYPE[:COUNTER]]")
      ->delimiter(',')
      ->take_all()
      ->each([this](const std::string& text) { known.push_back(parse_known_fault(text)); });
  app.add_option("--baseline",
                 "Ignore the findings of this earlier result, saved with --format json")
      ->type_name("FILE")
      ->take_all()
      ->each([this](const std::string& file) {
        const KnownFaults faults = read_baseline(file);
        known.insert(known.end(), faults.begin(), faults.end());
      });
}

bool VerdictOptions::fails(const Finding& finding) const {
  const Level least = fail_on == "suspect" ? Level::kSuspect : Level::kProven;
  return fail_on != "program" && !finding.ignored && finding.level >= least;
}

bool VerdictOptions::fails_program(const RunVerdict& run) const {
  return fail_on == "program" && read_wrong_values(run);
}

int VerdictOptions::exit_status(const RunVerdict& run) const {
  const auto failing = [this](const Finding& finding) { return fails(finding); };
  if (fails_program(run) || std::ranges::any_of(run.findings, failing)) return 1;
  return run.verdict == Verdict::kInconclusive ? 3 : 0;
}

}  // namespace clwitness::cli
