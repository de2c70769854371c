#include "tools/html/report_html.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "embedded_report.h"
#include "tools/base/text.h"
#include "tools/findings/device_text.h"
#include "tools/html/timeline.h"
#include "tools/model/kernel_name.h"
#include "tools/render/render.h"
#include "tools/verdict/verdict_json.h"

// The page draws itself from the JSON of `check` and a little more. JavaScript numbers hold only 53
// bits, so raw counters travel as text, and what is plotted travels as differences.
namespace clwitness {
namespace {

constexpr std::size_t kPageAnchors = 1000;

Json page_time(HostTime time) { return is_known(time) ? Json(time) : Json(); }

Json page_clock(const ClockDescription& clock) {
  Json points = Json::array();
  const std::vector<ClockAnchor>& anchors = clock.anchors;
  for (std::size_t i = 0; i < anchors.size(); i += anchors.size() / kPageAnchors + 1) {
    const auto counts = static_cast<double>(device_gap(anchors[0].device, anchors[i].device));
    const double gain = counts - static_cast<double>(anchors[i].host - anchors[0].host);
    points.push_back({anchors[i].host, nearest_integer(gain), anchors[i].error});
  }
  return {{"points", points},
          {"firstReading", anchors.empty() ? "" : grouped(anchors[0].device)},
          {"facts", anchors.empty() ? "" : clock_text(clock)}};
}

std::string page_reading(const Reading& reading) {
  if (reading.has_value()) return grouped(reading.value);
  if (reading.state == Reading::State::kFailed) return fmt::format("error {}", reading.error);
  return reading.state == Reading::State::kUnwritten ? "left unwritten" : "absent";
}

Json page_stamps(const std::vector<WitnessStamp>& stamps) {
  Json list = Json::array();
  for (const WitnessStamp& stamp : stamps) {
    const Reading& first = stamps[0].reading;
    const bool comparable = first.has_value() && stamp.reading.has_value();
    list.push_back(
        {{"command", or_null(stamp.command)},
         {"what", stamp.command ? short_name(CommandKind{0, stamp.type, stamp.name}.label())
                                : "clGetDeviceAndHostTimer"},
         {"counter", stamp.command ? counter_name(stamp.counter) : "timer"},
         {"reading", page_reading(stamp.reading)},
         {"sinceFirst", comparable ? Json(device_gap(first.value, stamp.reading.value)) : Json()},
         {"earliest", page_time(stamp.earliest)},
         {"latest", page_time(stamp.latest)}});
  }
  return list;
}

// Each slice is five numbers; assets/slices.js reads them back.
Json page_slices(const std::vector<Slice>& slices) {
  std::vector<std::int64_t> numbers;
  HostTime start = 0;
  std::int64_t command = 0;
  for (const Slice& slice : slices) {
    const std::int64_t length = slice.end - slice.start;
    const bool merged = slice.count > 1;
    const double filled = static_cast<double>(slice.filled) / std::max<double>(length, 1);
    const bool has_command = !merged && slice.command >= 0;
    numbers.insert(numbers.end(),
                   {slice.start - std::exchange(start, slice.start), length,
                    std::int64_t{slice.name} * 16 + static_cast<int>(slice.style),
                    merged ? std::int64_t{slice.count} : has_command,
                    has_command ? slice.command - std::exchange(command, slice.command)
                    : merged    ? nearest_integer(100 * filled)
                                : 0});
  }
  return numbers;
}

Json page_timeline(const ReportedTrace& trace) {
  const Timeline timeline = make_timeline(trace);
  Json lanes = Json::array();
  for (const Lane& lane : timeline.lanes) {
    lanes.push_back({{"label", lane.label},
                     {"detail", lane.detail},
                     {"isQueue", lane.is_queue},
                     {"slices", page_slices(lane.slices)}});
  }
  return {{"process", trace.process},
          {"resolution", timeline.resolution},
          {"names", timeline.names},
          {"lanes", std::move(lanes)}};
}

}  // namespace

std::string report_html(const Report& report) {
  const RunVerdict& run = report.verdict;
  Json verdict = verdict_json(run);
  Json data = {{"files", run.files},
               {"devices", verdict["devices"]},
               {"findings", verdict["findings"]},
               {"timeline", page_timeline(*report.drawn)}};
  for (std::size_t index = 0; index < run.devices.size(); ++index) {
    data["devices"][index]["clock"] = page_clock(run.devices[index].clock);
  }
  for (std::size_t index = 0; index < run.findings.size(); ++index) {
    const Witness& witness = run.findings[index].witness;
    data["findings"][index]["witness"].update(
        {{"stamps", page_stamps(witness.stamps)},
         {"file", nullptr},
         {"onTimeline", witness.file == report.drawn->info().path}});
  }
  return document_html(report.document, kEmbeddedReport, data);
}

}  // namespace clwitness
