#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "tools/base/text.h"
#include "tools/render/render.h"

namespace clwitness {

std::string document_junit(const Document& document) {
  using enum TestCase::Result;
  boost::property_tree::ptree root;
  for (const Section& section : document.sections) {
    if (section.tests.empty()) continue;
    auto& suite = root.add_child("testsuites.testsuite", {});
    suite.put("<xmlattr>.name", printable(section.suite));
    suite.put("<xmlattr>.tests", section.tests.size());
    suite.put("<xmlattr>.failures", std::ranges::count(section.tests, kFailed, &TestCase::result));
    suite.put("<xmlattr>.errors", 0);
    suite.put("<xmlattr>.skipped", std::ranges::count(section.tests, kSkipped, &TestCase::result));
    for (const auto& [name, result, message, details] : section.tests) {
      auto& test = suite.add_child("testcase", {});
      test.put("<xmlattr>.classname", printable(section.suite));
      test.put("<xmlattr>.name", std::string(name));
      if (result == kFailed) test.put("failure", printable(details));
      if (message.empty()) continue;
      test.put(result == kFailed    ? "failure.<xmlattr>.message"
               : result == kSkipped ? "skipped.<xmlattr>.message"
                                    : "system-out",
               printable(message));
    }
  }
  std::ostringstream text;
  write_xml(text, root, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace clwitness
