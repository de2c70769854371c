#include "tools/cli/verdict_options.h"

#include "tools/check/rule_pages.h"
#include "tools/cli/known_fault_options.h"
#include "tools/render/render.h"
#include "tools/verdict/program_readings.h"
#include "tools/verdict/verdict_document.h"

namespace clwitness::cli {
namespace {

TestCase test_of(const RulePage& rule, const RunVerdict& run, std::size_t device,
                 const VerdictOptions& options) {
  using enum TestCase::Result;
  const auto finding = std::ranges::find_if(run.findings, [&](const Finding& found) {
    return found.device == device && found.rule == rule.id;
  });
  if (finding == run.findings.end()) {
    if (run.devices[device].verdict != Verdict::kInconclusive) return {rule.id};
    return {rule.id, kSkipped, "The run is inconclusive."};
  }
  if (options.fails(*finding))
    return {rule.id, kFailed, finding->message, finding->witness.argument};
  if (finding->ignored) return {rule.id, kSkipped, "Known: " + finding->message};
  return {rule.id, kPassed, std::string(level_name(finding->level)) + ": " + finding->message};
}

}  // namespace

void VerdictOptions::add_to(CLI::App& app) {
  app.add_option("--format", format, "Output format")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json", "html", "junit"}))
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

std::string VerdictOptions::rendered(const RunVerdict& run) const {
  if (format == "text") return verdict_text(run, Detail::kFull, Palette::for_stream(stdout));
  Document document = verdict_document(run, Detail::kFull);
  if (format == "html") return document_html(document);

  using enum TestCase::Result;
  const auto& [state, message] = run.program_readings;
  const bool right = state == ReadingsState::kConfirmed || state == ReadingsState::kCalibrated;
  const TestCase::Result result = fails_program(run) ? kFailed : right ? kPassed : kSkipped;
  document.sections.push_back(
      {.suite = "program", .tests = {{"readings", result, message, message}}});
  for (std::size_t device = 0; device < run.devices.size(); ++device) {
    Section& section =
        document.sections.emplace_back(Section{.suite = run.devices[device].device.name});
    for (const RulePage* rule : rule_pages())
      section.tests.push_back(test_of(*rule, run, device, *this));
  }
  return document_junit(document);
}

int VerdictOptions::exit_status(const RunVerdict& run) const {
  const auto failing = [this](const Finding& finding) { return fails(finding); };
  if (fails_program(run) || std::ranges::any_of(run.findings, failing)) return 1;
  return run.verdict == Verdict::kInconclusive ? 3 : 0;
}

}  // namespace clwitness::cli
