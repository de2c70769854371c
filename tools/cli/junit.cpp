#include "tools/cli/junit.h"

#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "tools/base/text.h"
#include "tools/check/rule_pages.h"

namespace clwitness::cli {
namespace {

using XmlElement = boost::property_tree::ptree;

class JunitSuite {
 public:
  JunitSuite(XmlElement& root, const std::string& name)
      : suite_(root.add_child("testsuites.testsuite", {})), name_(printable(name)) {
    suite_.put("<xmlattr>.name", name_);
    for (const char* count : {"tests", "failures", "errors", "skipped"}) {
      suite_.put(std::string("<xmlattr>.") + count, 0);
    }
  }

  void pass(std::string_view name, const std::string& remark) {
    XmlElement& test = add(name);
    if (!remark.empty()) test.put("system-out", printable(remark));
  }

  void fail(std::string_view name, const std::string& message, const std::string& details) {
    count("failures");
    add(name).put("failure", printable(details)).put("<xmlattr>.message", printable(message));
  }

  void skip(std::string_view name, const std::string& reason) {
    count("skipped");
    add(name).put("skipped.<xmlattr>.message", printable(reason));
  }

 private:
  XmlElement& add(std::string_view name) {
    count("tests");
    XmlElement& test = suite_.add_child("testcase", {});
    test.put("<xmlattr>.classname", name_);
    test.put("<xmlattr>.name", std::string(name));
    return test;
  }

  void count(const std::string& what) {
    suite_.put("<xmlattr>." + what, suite_.get<int>("<xmlattr>." + what) + 1);
  }

  XmlElement& suite_;
  std::string name_;
};

void add_device(XmlElement& root, const RunVerdict& run, std::size_t index,
                const VerdictOptions& options) {
  const DeviceVerdict& judged = run.devices[index];
  JunitSuite suite(root, judged.device.name);
  for (const RulePage* page : rule_pages()) {
    const auto finding = std::ranges::find_if(run.findings, [&](const Finding& found) {
      return found.device == index && found.rule == page->id;
    });
    if (finding == run.findings.end()) {
      if (judged.verdict == Verdict::kInconclusive) {
        suite.skip(page->id, "The run is inconclusive.");
      } else {
        suite.pass(page->id, "");
      }
    } else if (options.fails(*finding)) {
      suite.fail(page->id, finding->message, finding->witness.argument);
    } else if (finding->ignored) {
      suite.skip(page->id, "Known: " + finding->message);
    } else {
      suite.pass(page->id, std::string(level_name(finding->level)) + ": " + finding->message);
    }
  }
}

}  // namespace

std::string junit_text(const RunVerdict& run, const VerdictOptions& options) {
  XmlElement root;
  JunitSuite program(root, "program");
  const std::string& message = run.program_readings.message;
  if (options.fails_program(run)) {
    program.fail("readings", message, message);
  } else if (run.program_readings.state == ReadingsState::kConfirmed ||
             run.program_readings.state == ReadingsState::kCalibrated) {
    program.pass("readings", message);
  } else {
    program.skip("readings", message);
  }
  for (std::size_t index = 0; index < run.devices.size(); ++index)
    add_device(root, run, index, options);
  std::ostringstream text;
  boost::property_tree::write_xml(
      text, root, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace clwitness::cli
