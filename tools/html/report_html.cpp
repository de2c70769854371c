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

// The page draws itself from one JSON value. JavaScript numbers hold only 53 bits, so raw counters
// travel as text, and what is plotted travels as differences.
namespace clwitness {
namespace {

constexpr std::size_t kPageAnchors = 1000;

Json page_texts(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(printable(text));
  return list;
}

template <typename Number>
Json page_number(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json page_time(HostTime time) { return is_known(time) ? Json(time) : Json(); }

Json page_trust(const TrustTable& table) {
  constexpr const char* kStates[] = {"unchecked", "fits", "suspect", "bad"};
  Json rows = Json::array();
  for (const auto& [type, counters] : table) {
    Json cells = Json::array();
    for (const Trust& trust : counters) {
      cells.push_back({{"state", kStates[static_cast<int>(trust.state)]},
                       {"checked", trust.checked},
                       {"wrong", trust.wrong},
                       {"rule", trust.rule}});
    }
    rows.push_back({{"type", short_type_name(type)}, {"cells", cells}});
  }
  return rows;
}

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

Json page_device(const DeviceVerdict& verdict) {
  const Device& device = verdict.device;
  return {{"name", printable(device.name)},
          {"about", page_texts({device.platform, device.version,
                                device.driver.empty() ? "" : "driver " + device.driver})},
          {"verdict", verdict_name(verdict.verdict)},
          {"notes", page_texts(verdict.notes)},
          {"trust", page_trust(verdict.trust)},
          {"clock", page_clock(verdict.clock)}};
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
        {{"command", page_number(stamp.command)},
         {"what", stamp.command
                      ? printable(short_name(CommandKind{0, stamp.type, stamp.name}.label()))
                      : "clGetDeviceAndHostTimer"},
         {"counter", stamp.command ? counter_name(stamp.counter) : "timer"},
         {"reading", page_reading(stamp.reading)},
         {"sinceFirst", comparable ? Json(device_gap(first.value, stamp.reading.value)) : Json()},
         {"earliest", page_time(stamp.earliest)},
         {"latest", page_time(stamp.latest)}});
  }
  return list;
}

Json page_finding(const Finding& finding, const Timeline& timeline) {
  const Witness& witness = finding.witness;
  std::vector<std::string> types;
  for (const CommandType type : finding.command_types) types.push_back(short_type_name(type));
  std::vector<std::string> counters;
  for (const Counter counter : finding.counters) counters.emplace_back(counter_name(counter));
  return {{"rule", finding.rule},
          {"level", level_name(finding.level)},
          {"device", finding.device},
          {"count", finding.count},
          {"scope", Json::array({listed(types), listed(counters)})},
          {"message", printable(finding.message)},
          {"remedy", printable(finding.remedy)},
          {"argument", printable(witness.argument)},
          {"stamps", page_stamps(witness.stamps)},
          {"claim", page_number(witness.device_ns)},
          {"atLeast", page_number(witness.host_min_ns)},
          {"atMost", page_number(witness.host_max_ns)},
          {"onTimeline", witness.file == timeline.file}};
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

Json page_timeline(const Timeline& timeline) {
  Json lanes = Json::array();
  for (const Lane& lane : timeline.lanes) {
    lanes.push_back({{"label", printable(lane.label)},
                     {"detail", printable(lane.detail)},
                     {"isQueue", lane.is_queue},
                     {"slices", page_slices(lane.slices)}});
  }
  return {{"process", printable(timeline.process)},
          {"resolution", timeline.resolution},
          {"names", page_texts(timeline.names)},
          {"lanes", std::move(lanes)}};
}

}  // namespace

std::string report_html(const Report& report) {
  const Timeline timeline = make_timeline(*report.drawn);
  const RunVerdict& run = report.verdict;
  Json data = {{"files", run.files},
               {"devices", Json::array()},
               {"findings", Json::array()},
               {"timeline", page_timeline(timeline)}};
  for (const DeviceVerdict& device : run.devices) data["devices"].push_back(page_device(device));
  for (const Finding& finding : run.findings) {
    data["findings"].push_back(page_finding(finding, timeline));
  }
  return document_html(report.document, kEmbeddedReport, data);
}

}  // namespace clwitness
