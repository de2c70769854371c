#include "tools/cli/known_fault_options.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/base/error.h"
#include "tools/check/rule_pages.h"
#include "tools/import/cells.h"
#include "tools/import/text_reader.h"

namespace clwitness::cli {
namespace {

CommandType type_called(const std::string& name) {
  if (const std::optional<CommandType> type = parse_command_type(name)) return *type;
  throw InputError(fmt::format("'{}' is no command type, such as MARKER or NDRANGE_KERNEL", name));
}

Counter counter_called(const std::string& name) {
  for (const Counter counter : kAllCounters) {
    if (folded(name) == folded(counter_name(counter))) return counter;
  }
  throw InputError(fmt::format("'{}' is none of QUEUED, SUBMIT, START, END and COMPLETE", name));
}

KnownFaults faults_in(const nlohmann::json& listed, const nlohmann::json& devices) {
  Finding finding{.rule = listed.at("rule")};
  for (const Level level : {Level::kSuspect, Level::kProven}) {
    if (listed.at("level") == level_name(level)) finding.level = level;
  }
  for (const auto& type : listed.at("command_types"))
    finding.command_types.push_back(type_called(type));
  for (const auto& counter : listed.at("counters"))
    finding.counters.push_back(counter_called(counter));

  const nlohmann::json& judged = devices.at(listed.at("device").get<std::size_t>());
  DeviceVerdict device{.device = {.name = judged.at("name")}};
  for (const auto& row : judged.at("trust").items()) {
    for (const auto& cell : row.value().items()) {
      device.trust[type_called(row.key())][counter_called(cell.key())].wrong =
          cell.value().at("wrong");
    }
  }
  return faults_of(finding, device);
}

}  // namespace

KnownFault parse_known_fault(const std::string& text) {
  std::vector<std::string> parts;
  if (!split_cells(text, ':', parts) || parts.size() > 3) {
    throw InputError(fmt::format("'{}' is not of the form RULE[:TYPE[:COUNTER]]", text));
  }
  const auto given = [&](std::size_t part) {
    return part < parts.size() && !parts[part].empty() && parts[part] != "*";
  };
  KnownFault fault{.rule = std::string(rule_page(parts[0]).id)};
  if (given(1)) fault.type = type_called(parts[1]);
  if (given(2)) fault.counter = counter_called(parts[2]);
  return fault;
}

KnownFaults read_baseline(const std::string& file) try {
  constexpr std::size_t kMaxBytes = 64U << 20;
  std::string text;
  for (TextReader reader(file); reader.read_into(text);) {
    if (text.size() > kMaxBytes) throw InputError("it is larger than 64 MB");
  }
  const auto result = nlohmann::json::parse(text);
  KnownFaults known;
  for (const auto& finding : result.at("findings")) {
    const KnownFaults faults = faults_in(finding, result.at("devices"));
    known.insert(known.end(), faults.begin(), faults.end());
  }
  return known;
} catch (const nlohmann::json::exception&) {
  throw InputError(
      fmt::format("{}: a baseline is what check or probe prints with --format json", file));
} catch (const std::runtime_error& error) {
  throw InputError(fmt::format("{}: {}", file, error.what()));
}

}  // namespace clwitness::cli
