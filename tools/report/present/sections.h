#pragma once

#include <optional>
#include <string>

#include "tools/report/present/document.h"
#include "tools/report/report.h"

namespace clwitness {

// The four questions, then the processes side by side.
Document document_of(const Report& report);

// "clpeak: 20,002 commands on pthread-cascadelake".
std::string run_title(const RunVerdict& run);
// What the verdict means for the figures of the report.
std::string_view verdict_sentence(const RunVerdict& run);

Section device_time_section(const Report& report);
Section host_time_section(const Report& report);
Section wall_time_section(const Report& report);
Section latency_section(const Report& report);
Section processes_section(const Report& report);

// What the sections share.

// Readers see the device only where there is more than one.
ReportRow& add_device_row(Table& table, const Report& report, std::size_t device);
// "On DEVICE, " goes before the sentence where there is more than one.
std::string on_device(const Report& report, std::size_t device, const std::string& sentence);

// Adds the median, p95, p99 and maximum.
void add_percentiles(ReportRow& row, const Distribution& values, std::string_view mark = "");

// "45%", "under 1%".
std::string share_text(double part, double whole);

template <typename Number>
std::optional<double> only_if(bool known, Number value) {
  return known ? std::optional(static_cast<double>(value)) : std::nullopt;
}

}  // namespace clwitness
