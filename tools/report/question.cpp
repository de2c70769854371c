#include "tools/report/question.h"

namespace clwitness {

ReportedTrace::ReportedTrace(std::unique_ptr<JudgedTrace> trace, const Selection& selection)
    : SelectedTrace(trace->timings(), selection),
      judged(std::move(trace)),
      diagnoses(diagnose(*this)) {
  const Process& own = info().process;
  process = own.rank       ? fmt::format("rank {} on {}", *own.rank, own.host)
            : own.pid != 0 ? fmt::format("{} (pid {})", own.program, own.pid)
                           : own.program;
  for (const CommandKind& kind : table().kinds) phrases.push_back(kind.phrase());
}

// A SYCL device and the OpenCL device beneath it are one.
bool ReportedRun::has_many_devices() const {
  return std::ranges::count_if(verdict.devices, [](const DeviceVerdict& device) {
           return !device.beneath && device.commands.enqueued() > 0;
         }) > 1;
}

ReportRow ReportedRun::device_row(std::size_t device) const {
  return ReportRow()
      .count("device", "", device)
      .text("device_name", heading_if(has_many_devices(), "device"),
            verdict.devices.at(device).device.name);
}

std::string ReportedRun::on_device(std::size_t device, const std::string& sentence) const {
  if (!has_many_devices()) return sentence;
  return fmt::format("On {}, {}", verdict.devices.at(device).device.name, sentence);
}

Prominence ReportedRun::prominence_of(double time) const {
  return time >= diagnoses.run / 20 ? Prominence::kHint : Prominence::kDetail;
}

std::pair<std::string, double> heaviest(const Weights& weights) {
  const auto most = std::ranges::max_element(weights, {}, &Weights::value_type::second);
  if (most == weights.end() || most->second <= 0) return {};
  return *most;
}

void add_percentiles(ReportRow& row, const Distribution& values, std::string_view mark) {
  const bool any = !values.empty();
  row.time("median_ns", "median", only_if(any, values.median()), mark)
      .withhold_if(!is_typical(values))
      .time("p95_ns", "p95", only_if(any, values.quantile(0.95)), mark)
      .withhold_if(!is_typical(values))
      .time("p99_ns", "p99", only_if(any, values.quantile(0.99)), mark)
      .withhold_if(!is_typical(values))
      .time("max_ns", "max", only_if(any, values.max()), mark);
}

std::string median_text(const Distribution& values) { return duration_text(values.median()); }

std::string rules_text(const std::set<std::string>& rules) {
  return rules.empty() ? "" : " (" + listed({rules.begin(), rules.end()}) + ")";
}

}  // namespace clwitness
