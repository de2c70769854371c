#include "tools/import/command_names.h"

#include <algorithm>
#include <functional>
#include <span>

#include "tools/import/number.h"
#include "tools/import/pattern.h"

namespace clwitness {
namespace {

constexpr std::string_view kOpenClPrefix = "clEnqueue";
constexpr std::string_view kLevelZeroPrefix = "zeCommandListAppend";

// By the start of what follows the prefix, where that is not the command type's own name.
constexpr std::pair<std::string_view, std::string_view> kTypesOfCalls[] = {
    {"Barrier", "BARRIER"},
    {"WaitForEvents", "BARRIER"},
    {"WaitOnEvents", "BARRIER"},
    {"MemoryRangesBarrier", "BARRIER"},
    {"Marker", "MARKER"},
    {"SignalEvent", "MARKER"},
    {"EventReset", "MARKER"},
    {"WriteGlobalTimestamp", "MARKER"},
    {"MemoryCopy", "SVM_MEMCPY"},
    {"MemoryFill", "SVM_MEMFILL"},
    {"MemoryPrefetch", "SVM_MIGRATE_MEM"},
    {"MemsetINTEL", "MEMFILL_INTEL"},
    {"ImageCopyToMemory", "READ_IMAGE"},
    {"ImageCopyFromMemory", "WRITE_IMAGE"},
    {"ImageCopy", "COPY_IMAGE"},
    {"Launch", "NDRANGE_KERNEL"},
};

// The first that fits is taken.
constexpr std::string_view kKernelNames[] = {
    // unitrace and onetrace, on Level Zero.
    "<name>[SIMD<> {<groups>} {<local>}]",
    // The Intercept Layer, with -dv.
    "<name> <>GWS[ <global> ] LWS[ <local> ]<>",
    "<name> <>GWS[ <global> ]<>",
    "<name> SIMD<>",
    "<name>",
};

constexpr std::string_view kCallNames[] = {
    "<function>( <>; <bytes> bytes<>)",
    "<function>( <bytes> bytes<>)",
    "<function>( <tag> )",
    "<function>(<>)[<bytes>]",
    "<function>[<bytes>]",
    "<function>(<>)",
    "<function>",
};

Captures first_match(std::span<const std::string_view> patterns, std::string_view text) {
  for (const std::string_view pattern : patterns) {
    if (auto captures = match_pattern(pattern, text)) return *captures;
  }
  return {};
}

std::string_view unquoted(std::string_view name) {
  auto captures = match_pattern("\"<name>\"", name);
  return captures ? (*captures)["name"] : name;
}

CommandType type_of_call(std::string_view function) {
  function.remove_prefix(function.starts_with(kOpenClPrefix) ? kOpenClPrefix.size()
                                                             : kLevelZeroPrefix.size());
  for (const auto& [start, type] : kTypesOfCalls) {
    if (function.starts_with(start)) return parse_command_type(type).value_or(0);
  }
  return parse_command_type(function).value_or(0);
}

void describe_call(std::string_view name, Row& row) {
  Captures call = first_match(kCallNames, name);
  row.type = type_of_call(call["function"]);
  row.name = row.type == 0 ? name : class_of(row.type) == CommandClass::kKernel ? call["tag"] : "";
  const ParsedNumber bytes = parse_number(call["bytes"]);
  if (!row.bytes && bytes.state == ParsedNumber::State::kValue) row.bytes = bytes.value;
}

void describe_kernel(std::string_view name, Row& row) {
  Captures kernel = first_match(kKernelNames, name);
  row.type = kNdRangeKernel;
  row.name = kernel["name"];
  row.local_size = parse_work_size(kernel["local"]);
  row.global_size = parse_work_size(kernel["global"]);
  std::vector<std::uint64_t> groups = parse_work_size(kernel["groups"]);
  if (groups.empty() || groups.size() != row.local_size.size()) return;
  std::ranges::transform(groups, row.local_size, groups.begin(), std::multiplies());
  row.global_size = groups;
}

}  // namespace

bool names_level_zero_call(std::string_view name) {
  return unquoted(name).starts_with(kLevelZeroPrefix);
}

bool names_api_call(std::string_view name) {
  return unquoted(name).starts_with(kOpenClPrefix) || names_level_zero_call(name);
}

void describe_by_name(std::string_view name, Row& row) {
  if (names_api_call(name)) return describe_call(unquoted(name), row);
  describe_kernel(unquoted(name), row);
}

std::vector<std::uint64_t> parse_work_size(std::string_view text) {
  std::vector<std::uint64_t> sizes;
  for (std::size_t from = 0; from < text.size();) {
    const std::size_t end = std::min(text.find_first_of("x;", from), text.size());
    const ParsedNumber size = parse_number(text.substr(from, end - from));
    if (size.state != ParsedNumber::State::kValue || size.value == 0) return {};
    sizes.push_back(size.value);
    from = end + 1;
  }
  return sizes;
}

}  // namespace clwitness
