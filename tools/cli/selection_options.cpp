#include "tools/cli/selection_options.h"

#include <map>
#include <string>

#include "tools/base/distribution.h"

namespace clwitness::cli {

HostTime parse_time(const std::string& option, const std::string& text) {
  const std::map<std::string, double> units = {{"", 1e9},     {"ns", 1},    {"us", 1e3},
                                               {"ms", 1e6},   {"s", 1e9},   {"m", 60e9},
                                               {"min", 60e9}, {"h", 3600e9}};
  const std::size_t digits = text.find_last_of("0123456789.") + 1;
  const auto unit = units.find(CLI::detail::to_lower(CLI::detail::trim_copy(text.substr(digits))));
  double number = 0;
  if (unit == units.end() || !CLI::detail::lexical_cast(text.substr(0, digits), number) ||
      !(number >= 0)) {
    throw CLI::ValidationError(option, "give a time such as 2.5s, 300ms, 40us or 10min");
  }
  return nearest_integer(number * unit->second);
}

void add_time_option(CLI::App& app, const char* name, HostTime& time, const char* help) {
  const auto set = [name, &time](const std::string& text) { time = parse_time(name, text); };
  app.add_option_function<std::string>(name, set, help)->type_name("TIME");
}

void add_selection_options(CLI::App& app, Selection& selection) {
  app.add_option("--region", selection.region,
                 "Only what was enqueued in this region, or in those inside it")
      ->type_name("NAME");
  add_time_option(app, "--from", selection.from,
                  "Only from this time into the run on, such as 2.5s or 300ms");
  add_time_option(app, "--to", selection.to, "Only up to this time");
  app.parse_complete_callback([&selection] {
    if (selection.from >= selection.to) throw CLI::ValidationError("--from", "must be before --to");
  });
}

}  // namespace clwitness::cli
