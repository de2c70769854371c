#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "embedded_counter_fault_md.h"
#include "tools/base/text.h"
#include "tools/check/rule_pages.h"
#include "tools/launch/opencl_library.h"
#include "tools/live/reproducer/c_source.h"
#include "tools/os/system.h"
#include "tools/verdict/verdict_document.h"

namespace clwitness::live {
namespace {

std::string witness_table(const Witness& witness) {
  if (witness.stamps.empty()) return "";
  const auto host_time = [](HostTime time) { return is_known(time) ? std::to_string(time) : "?"; };
  std::string table =
      "\n| Command | Counter | The driver's value | Host time of that moment (ns) |\n"
      "|---|---|--:|--:|\n";
  for (const WitnessStamp& stamp : witness.stamps) {
    const std::string command =
        stamp.command ? fmt::format("{}, `{}`", *stamp.command, command_type_name(stamp.type))
                      : "`clGetDeviceAndHostTimer`";
    table += fmt::format("| {} | {} | {} | {} to {} |\n", command,
                         stamp.command ? counter_name(stamp.counter) : "device timer",
                         reading_text(stamp.reading), host_time(stamp.earliest),
                         host_time(stamp.latest));
  }
  return table;
}

std::string variant_lines(const Variants& shown, const Variants& first) {
  std::map<CommandType, std::vector<std::string>> counters;
  for (const auto& [type, counter] : shown) counters[type].emplace_back(counter_name(counter));
  std::string lines;
  for (const auto& [type, names] : counters) {
    lines += fmt::format("- It shows {} on `{}`.\n", listed(names), command_type_name(type));
  }
  const auto is_left_out = [&](const auto& variant) { return !shown.contains(variant); };
  if (std::ranges::any_of(first, is_left_out)) {
    lines +=
        "- The first run also had it on other counters or types of command. This report is "
        "not about those.\n";
  }
  return lines;
}

std::string tolerance_text(const Finding& finding) {
  if (finding.level != Level::kProven) {
    return "These numbers are strong evidence, but they do not prove that the specification is "
           "broken.";
  }
  const auto describe = [](const auto& kind) -> std::string {
    if constexpr (requires { kind.tolerance; }) {
      return fmt::format(
          "The specification does not say how exact the counters must be. It is our policy, not "
          "its rule, to allow each reading one tick of the clock ({} here), and each span {}% of "
          "drift against the host's clock. The error above is larger than that.",
          duration_text(kind.tolerance.tick_ns), kind.tolerance.drift_ppm / 10'000);
    } else {
      return "None is needed. This fault does not depend on our policy of allowing 1% of drift.";
    }
  };
  return std::visit(describe, finding.witness.contradiction.value());
}

}  // namespace

std::string bug_report(const ShrunkFault& fault, const Sighting& first, std::uint64_t commands) {
  const Finding& finding = fault.shrunk.sighting.finding;
  const RulePage& page = rule_page(finding.rule);
  const Device& device = fault.device.identity;
  const std::optional<OpenclLibrary> loader = find_opencl_library();
  const bool windows = os::kSystem == os::System::kWindows;
  const Values values = {
      {"device", markdown_code(device.name)},
      {"summary", std::string(page.summary.substr(0, page.summary.rfind('.')))},
      {"message", finding.message},
      {"argument", finding.witness.argument},
      {"witness", witness_table(finding.witness)},
      {"clock", windows ? "QueryPerformanceCounter" : "CLOCK_MONOTONIC_RAW"},  // as in now()
      {"section", std::string(page.section)},
      {"specification", std::string(page.specification)},
      {"inference",
       page.inference.empty() ? "Nothing: it says this itself." : std::string(page.inference)},
      {"tolerance", tolerance_text(finding)},
      {"count", grouped(first.finding.count)},
      {"commands", counted(commands, "command")},
      {"variants", variant_lines(fault.shrunk.sighting.variants, first.variants)},
      {"kept", counted(fault.shrunk.plan.commands().size(), "command")},
      {"shown", std::to_string(fault.shrunk.shown)},
      {"runs", counted(fault.shrunk.runs, "run")},
      {"device_words", device_arguments(fault.device)},
      {"device_version", markdown_code(device.version)},
      {"driver", markdown_code(device.driver)},
      {"platform", markdown_code(device.platform)},
      {"platform_version", markdown_code(device.platform_version)},
      {"loader", markdown_code(loader ? loader->name() : "")},
      {"rule", finding.rule}};
  return vendor_report(kEmbeddedCounter_fault_md, fault.file_name, values);
}

}  // namespace clwitness::live
