#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/base/text.h"
#include "tools/repair/profile.h"

namespace clwitness::repair {
namespace {

using Method = v1::RepairMethod;
using MethodsByType = std::map<CommandType, Method>;

// The probe runs each type of command more often than this. A fault that it saw less often strikes
// at random, and may strike another type in the program.
constexpr std::uint64_t kLeastRegularCount = 4;

bool only_orders(CommandType type) { return type == kMarker || type == kBarrier; }

bool covers(const Finding& finding, CommandType type) {
  return finding.command_types.empty() || std::ranges::count(finding.command_types, type) != 0;
}

// Not so where some commands are stamped by another clock, in the right unit.
bool is_unit_of_device(const Finding& finding, const TrustTable& trust) {
  return finding.rule == "clock-rate" && finding.factor &&
         std::ranges::all_of(trust, [&](const auto& row) {
           return covers(finding, row.first) || row.second[kEnd].state != Trust::State::kGood;
         });
}

Method method_against(const Finding& finding, CommandType type) {
  if (only_orders(type)) return v1::REPAIR_METHOD_NEIGHBOURS;
  if (finding.affects_durations || finding.factor) return v1::REPAIR_METHOD_HOST;
  // A wrong SUBMIT or COMPLETE is merely put in order.
  const bool misplaces = std::ranges::any_of(
      finding.counters, [](Counter counter) { return counter != kSubmit && counter != kComplete; });
  return misplaces ? v1::REPAIR_METHOD_DURATION : v1::REPAIR_METHOD_COUNTERS;
}

void add_finding(const Finding& finding, MethodsByType& methods) {
  // Of the device's timer alone.
  if (finding.counters.empty() && !finding.affects_durations) return;
  // A duration that is too short shows only in a kernel, so the rest cannot be vouched for.
  const bool spoils_kernels = finding.affects_durations && covers(finding, kNdRangeKernel);
  const bool covers_all = spoils_kernels || finding.count < kLeastRegularCount;
  for (auto& [type, method] : methods) {
    if (covers_all || covers(finding, type)) {
      method = std::max(method, method_against(finding, type));
    }
  }
}

// The types that the probe did not run, such as those of extensions, are treated like most others.
void store_methods(const MethodsByType& methods, v1::DeviceRepair& repair) {
  std::map<Method, int> uses;
  for (const auto& [type, method] : methods) uses[method] += only_orders(type) ? 0 : 1;
  const auto by_uses = [](const auto& entry) { return entry.second; };
  repair.set_method(std::ranges::max_element(uses, {}, by_uses)->first);
  for (const auto& [type, method] : methods) {
    if (method == repair.method()) continue;
    v1::DeviceRepair::TypeMethod& listed = *repair.add_types();
    listed.set_command_type(type);
    listed.set_method(method);
  }
}

std::string refusal_of(const live::Experiment& probe) {
  if (!probe.run.finished()) return "the probe " + probe.run.trouble;
  for (const Finding& finding : probe.verdict.findings) {
    const std::optional<Contradiction>& contradiction = finding.witness.contradiction;
    if (contradiction && std::holds_alternative<RefusedProfiling>(*contradiction)) {
      return fmt::format(
          "the driver refuses CL_QUEUE_PROFILING_ENABLE ({}), so the program cannot ask for "
          "counters. `clwitness run --serialize` times its commands without them",
          finding.rule);
    }
  }
  if (probe.verdict.devices.front().commands.timed == 0 && probe.verdict.findings.empty()) {
    return "the driver completed none of the probe's commands with an event";
  }
  return {};
}

std::string effect_of(Method method) {
  switch (method) {
    case v1::REPAIR_METHOD_DURATION:
      return "keep their durations and are put in order";
    case v1::REPAIR_METHOD_NEIGHBOURS:
      return "take their times from the commands around them";
    case v1::REPAIR_METHOD_HOST:
      return "run alone and are timed on the host, when the program asks for their times";
    default:
      return "keep the driver's times";
  }
}

}  // namespace

v1::DeviceRepair choose_repair(const live::Experiment& probe) {
  v1::DeviceRepair repair;
  const Device& device = probe.device.identity;
  repair.set_name(device.name);
  repair.set_driver_version(device.driver);
  repair.set_platform_name(device.platform);
  repair.set_index(probe.device.device_index);
  repair.set_refusal(refusal_of(probe));
  if (!repair.refusal().empty()) return repair;

  const TrustTable& trust = probe.verdict.devices.front().trust;
  MethodsByType methods;
  for (const CommandType type : {kNdRangeKernel, kMarker, kBarrier}) {
    methods[type] = v1::REPAIR_METHOD_COUNTERS;
  }
  for (const auto& [type, row] : trust) methods[type] = v1::REPAIR_METHOD_COUNTERS;

  std::set<std::string> rules;
  for (const Finding& finding : probe.verdict.findings) {
    if (finding.level == Level::kAdvice) continue;
    rules.insert(finding.rule);
    if (is_unit_of_device(finding, trust)) {
      repair.set_factor(*finding.factor);
    } else {
      add_finding(finding, methods);
    }
  }
  if (rules.empty()) return repair;
  repair.mutable_rules()->Add(rules.begin(), rules.end());
  store_methods(methods, repair);
  return repair;
}

std::string describe(const v1::DeviceRepair& repair) {
  if (!repair.refusal().empty()) {
    return fmt::format("{} cannot be repaired: {}.", repair.name(), repair.refusal());
  }
  if (repair.method() == v1::REPAIR_METHOD_NONE) {
    return fmt::format("{} needs no repair: the probe found no fault.", repair.name());
  }
  std::string text = fmt::format("{} is repaired for {}.", repair.name(),
                                 listed({repair.rules().begin(), repair.rules().end()}));
  if (repair.factor() != 0 && repair.method() != v1::REPAIR_METHOD_HOST) {
    text += fmt::format(" Its counters are multiplied by {:.6g}.", repair.factor());
  }
  std::map<Method, std::vector<std::string>> types;
  for (const auto& type : repair.types()) {
    types[type.method()].push_back(short_type_name(type.command_type()));
  }
  for (const auto& [method, names] : types) {
    text += fmt::format(" {} commands {}.", listed(names), effect_of(method));
  }
  if (repair.method() != v1::REPAIR_METHOD_COUNTERS) {
    text += fmt::format(" {} {}.", types.empty() ? "Commands" : "The others",
                        effect_of(repair.method()));
  }
  return text;
}

}  // namespace clwitness::repair
