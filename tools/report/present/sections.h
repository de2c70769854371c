#pragma once

#include <optional>
#include <set>
#include <string>

#include "tools/render/document.h"
#include "tools/report/report.h"

namespace clwitness {

// The whole run first, then one question after another.
Document document_of(const Report& report);

// "clpeak: 20,002 commands on pthread-cascadelake".
std::string run_title(const RunVerdict& run);
// What the verdict means for the figures of the report.
std::string verdict_sentence(const RunVerdict& run);

Section run_time_section(const Report& report);
Section failures_section(const Report& report);
Section device_time_section(const Report& report);
Section places_section(const Report& report);
Section host_time_section(const Report& report);
Section wall_time_section(const Report& report);
Section latency_section(const Report& report);
Section processes_section(const Report& report);

// Part of the device's time: what lay between two markers, or two barriers.
void add_marker_intervals(Section& section, const Report& report);

// What the sections share.

// Readers see the device only where there is more than one.
ReportRow device_row(const Report& report, std::size_t device);
ReportRow& add_device_row(Listing& table, const Report& report, std::size_t device);
// "On DEVICE, " goes before the sentence where there is more than one.
std::string on_device(const Report& report, std::size_t device, const std::string& sentence);

// Adds the median, p95, p99 and maximum.
void add_percentiles(ReportRow& row, const Distribution& values, std::string_view mark = "");

// " (clock-rate and counter-order)"; empty for no rules.
std::string rules_text(const std::set<std::string>& rules);

// Fewer values than this show nothing typical.
inline constexpr std::uint64_t kLeastTypical = 3;

inline bool is_typical(const Distribution& values) { return values.count() >= kLeastTypical; }

// `text`, or no heading if the column would tell readers nothing.
inline std::string_view heading_if(bool telling, std::string_view text) {
  return telling ? text : "";
}

template <typename Number>
std::optional<double> only_if(bool known, Number value) {
  return known ? std::optional(static_cast<double>(value)) : std::nullopt;
}

}  // namespace clwitness
