#include "tools/live/reproducer/bug_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/base/text.h"
#include "tools/check/rule_pages.h"
#include "tools/launch/opencl_library.h"
#include "tools/live/reproducer/c_template.h"
#include "tools/os/program.h"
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
          duration_text(static_cast<double>(kind.tolerance.tick_ns)),
          kind.tolerance.drift_ppm / 10'000);
    } else {
      return "None is needed. This fault does not depend on our policy of allowing 1% of drift.";
    }
  };
  return std::visit(describe, finding.witness.contradiction.value());
}

constexpr std::string_view kReportLayout = R"(# OpenCL profiling on {device}: {summary}

## What was seen

From one run of the reproducer's commands: {message}

{argument}
{witness}
Host times are readings of `{clock}` around the API calls.

## What the specification requires

From The OpenCL Specification, section "{section}", restated:

{specification}

## What we infer from it

{inference}

## Our tolerance

{tolerance}

## How often

- {count} of the {commands} in the run that first showed it.
- The reproducer's sequence of {kept} showed it in {shown} of {runs}.
{variants}
## To reproduce

The attached {file} needs only the OpenCL headers and loader. It prints the platform, the device and
the numbers that contradict each other. It exits with 1 when the fault shows, with 0 when it does
not, and with 2 on an error. Its arguments must pick exactly one device; otherwise it lists them all.

```sh
cc {file_word} {link_flags} -o reproducer
./reproducer{device_words}
```

## System

| | |
|---|---|
| Device | {device} |
| Device version | {device_version} |
| Driver version | {driver} |
| Platform | {platform} |
| Platform version | {platform_version} |
| ICD loader | {loader} |
| Operating system | {system} |

{signature} {version}, whose rule `{rule}` found this.
)";

}  // namespace

std::string markdown_code(std::string_view text) {
  std::string safe = printable(text);
  std::ranges::replace(safe, '`', '\'');
  std::ranges::replace(safe, '|', '/');
  return safe.empty() ? "not given" : '`' + safe + '`';
}

std::string bug_report(const ShrunkFault& fault, const Sighting& first, std::uint64_t commands) {
  const Finding& finding = fault.finding();
  const RulePage& page = rule_page(finding.rule);
  const Device& device = fault.device.identity;
  const std::optional<OpenclLibrary> loader = find_opencl_library();
  return fmt::format(
      kReportLayout, fmt::arg("device", markdown_code(device.name)),
      fmt::arg("summary", page.summary.substr(0, page.summary.rfind('.'))),
      fmt::arg("message", finding.message), fmt::arg("argument", finding.witness.argument),
      fmt::arg("witness", witness_table(finding.witness)), fmt::arg("clock", kCClock),
      fmt::arg("section", page.section), fmt::arg("specification", page.specification),
      fmt::arg("inference",
               page.inference.empty() ? "Nothing: it says this itself." : page.inference),
      fmt::arg("tolerance", tolerance_text(finding)),
      fmt::arg("count", grouped(first.finding.count)),
      fmt::arg("commands", counted(commands, "command")),
      fmt::arg("variants", variant_lines(fault.shrunk.sighting.variants, first.variants)),
      fmt::arg("kept", counted(fault.shrunk.plan.commands().size(), "command")),
      fmt::arg("shown", fault.shrunk.shown), fmt::arg("runs", counted(fault.shrunk.runs, "run")),
      fmt::arg("file", markdown_code(fault.file_name)),
      fmt::arg("file_word", os::shell_word(printable(fault.file_name))),
      fmt::arg("link_flags", kLinkFlags), fmt::arg("device_words", device_arguments(fault.device)),
      fmt::arg("device_version", markdown_code(device.version)),
      fmt::arg("driver", markdown_code(device.driver)),
      fmt::arg("platform", markdown_code(device.platform)),
      fmt::arg("platform_version", markdown_code(device.platform_version)),
      fmt::arg("loader", markdown_code(loader ? loader->name() : "")),
      fmt::arg("system", markdown_code(os::system_description())),
      fmt::arg("signature", kSignature), fmt::arg("version", CLWITNESS_VERSION),
      fmt::arg("rule", finding.rule));
}

}  // namespace clwitness::live
