#include "tools/live/reproducer/bug_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/launch/icd_loader.h"
#include "tools/launch/search_path.h"
#include "tools/os/system.h"
#include "tools/rules/rule_page.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness::live {
namespace {

// A code span that is safe inside a table, whatever a driver calls itself.
std::string markdown_code(std::string_view text) {
  std::string safe = printable(text);
  std::ranges::replace(safe, '`', '\'');
  std::ranges::replace(safe, '|', '/');
  return safe.empty() ? "not given" : '`' + safe + '`';
}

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

std::string affected_types(const Finding& finding) {
  std::vector<std::string> names;
  for (const CommandType type : finding.command_types) {
    names.push_back(markdown_code(command_type_name(type)));
  }
  return names.empty() ? "" : fmt::format("- Command types affected: {}.\n", listed(names));
}

constexpr std::string_view kReportLayout = R"(# OpenCL profiling on {device}: {summary}

## What was seen

{message}

From one run of the reproducer's commands: {argument}
{witness}
Host times are readings of `CLOCK_MONOTONIC_RAW` around the API calls.{caution}

## What the specification requires

{specification}

## How often

- {count} of the {commands} in the run that first showed it.
{types}- The reproducer's sequence of {kept} showed it in {shown} of {runs}.

## To reproduce

The attached {file} needs only the OpenCL headers and loader. It prints the numbers that contradict
each other. It exits with 1 when the fault shows, with 0 when it does not, and with 2 on an error.

```sh
cc {file_word} -lOpenCL -o reproducer
./reproducer {device_word}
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

Setting current_setting() {
  const std::optional<IcdLoader> loader = default_loader();
  return {os::system_description(), loader ? loader->name() : ""};
}

std::string bug_report(const Case& fault, const Finding& found, std::uint64_t commands,
                       const Setting& setting) {
  const Finding& finding = fault.finding();
  const RulePage& page = rule_page(finding.rule);
  const Device& device = fault.device;
  return fmt::format(
      kReportLayout, fmt::arg("device", markdown_code(device.name)),
      fmt::arg("summary", page.summary.substr(0, page.summary.rfind('.'))),
      fmt::arg("message", found.message), fmt::arg("argument", finding.witness.argument),
      fmt::arg("witness", witness_table(finding.witness)),
      fmt::arg("caution", found.level == Level::kProven
                              ? ""
                              : " This is strong evidence, but no proof of a violation."),
      fmt::arg("specification", page.specification), fmt::arg("count", grouped(found.count)),
      fmt::arg("commands", counted(commands, "command")), fmt::arg("types", affected_types(found)),
      fmt::arg("kept", counted(fault.shrunk.plan.commands().size(), "command")),
      fmt::arg("shown", fault.shrunk.shown), fmt::arg("runs", counted(fault.shrunk.runs, "run")),
      fmt::arg("file", markdown_code(fault.file_name)),
      fmt::arg("file_word", shell_word(printable(fault.file_name))),
      fmt::arg("device_word", shell_word(printable(device.name))),
      fmt::arg("device_version", markdown_code(device.version)),
      fmt::arg("driver", markdown_code(device.driver)),
      fmt::arg("platform", markdown_code(device.platform)),
      fmt::arg("platform_version", markdown_code(device.platform_version)),
      fmt::arg("loader", markdown_code(setting.loader)),
      fmt::arg("system", markdown_code(setting.system)), fmt::arg("signature", kSignature),
      fmt::arg("version", CLWITNESS_VERSION), fmt::arg("rule", finding.rule));
}

}  // namespace clwitness::live
