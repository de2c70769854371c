#include <algorithm>
#include <cmath>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>

#include "tools/import/command_names.h"
#include "tools/import/layouts.h"
#include "tools/import/pattern.h"

namespace clwitness {
namespace {

using ChromeEvent = nlohmann::json;

constexpr Layout kInterceptTrace{
    .name = "Intercept Layer Chrome trace", .converted = true, .rounding = 2};
constexpr Layout kLlamaTrace{.name = "llama.cpp's cl_trace.json", .rounding = 1000};

// Empty unless it is a string.
std::string_view text_in(const ChromeEvent& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

// Absent for what no clock gives: the layer writes END before START as a vast duration.
Row::Number nanoseconds_of(const ChromeEvent& microseconds) {
  const double value = microseconds.get<double>() * 1000;
  return value >= 0 && value < 0x1p53 ? Row::Number(std::llround(value)) : std::nullopt;
}

// Many tools write this format, so an event counts only if it has all the marks of one that we
// know.
class ChromeReader {
 public:
  explicit ChromeReader(const RowConsumer& consume) : consume_(consume) {}

  const Layout* layout() const { return layout_; }

  void add(ChromeEvent& event) {
    if (!event["args"].is_object()) event["args"] = ChromeEvent::object();
    if (event["cat"] == "OpenCL" && text_in(event["pid"]).empty() &&
        event["ts"].is_number_unsigned()) {
      add_llama_event(event);
    } else if (event["pid"].is_number()) {
      add_intercept_event(event);
    }
  }

 private:
  // Its "Host" span runs from QUEUED to SUBMIT, and its "Device" span from START to END.
  void add_llama_event(ChromeEvent& event) {
    const std::string_view name = text_in(event["name"]);
    const std::string_view phase = text_in(event["ph"]);
    const std::string_view track = text_in(event["tid"]);
    if ((track != "Host" && track != "Device") || (phase != "B" && phase != "E")) return;
    const int counter = (track == "Host" ? kQueued : kStart) + (phase == "E" ? 1 : 0);
    if (counter == kQueued || name != row_.name)
      row_ = Row{.type = kNdRangeKernel, .name = std::string(name)};
    row_.counters[counter] = event["ts"].get<std::uint64_t>() * 1000;
    if (counter == kEnd && row_.counters[kStart]) finish_row(kLlamaTrace);
  }

  // Host calls are left out: the layer places each command by its call, so they are no evidence.
  void add_intercept_event(ChromeEvent& event) {
    const std::string_view name = text_in(event["name"]);
    const ChromeEvent& thread = event["tid"];
    signed_by_layer_ |= name == "clintercept_start_time";
    // Host threads have whole numbers. Queue N is "N.1", or in coloured stages "COMMAND.N".
    if (!thread.is_number_float() && !(thread.is_string() && signed_by_layer_)) return;
    const std::string track = thread.is_string() ? "." : thread.dump();
    const std::size_t point = track.find('.');
    const std::string queue =
        event.contains("cname") ? track.substr(point + 1) : track.substr(0, point);
    if (auto title = match_pattern("<>OQ <> <device> (<>", text_in(event["args"]["name"]))) {
      devices_[queue] = (*title)["device"];
    }
    const bool marked =
        signed_by_layer_ || devices_.contains(queue) || event["args"]["id"].is_number();
    if (!marked || event["ph"] != "X" || !event["ts"].is_number() || !event["dur"].is_number())
      return;

    const Row::Number from = nanoseconds_of(event["ts"]);
    const Row::Number length = nanoseconds_of(event["dur"]);
    if (name.ends_with(" (Queued)") || name.ends_with(" (Submitted)")) {
      row_.counters[name.ends_with(" (Queued)") ? kQueued : kSubmit] = from;
      return;
    }
    row_.queue = queue;
    row_.device = devices_.contains(queue) ? devices_[queue] : "unnamed device";
    auto staged = match_pattern("<name> (Execution)", name);
    describe_by_name(staged ? (*staged)["name"] : name, row_);
    row_.counters[kStart] = from;
    if (from && length) row_.counters[kEnd] = *from + *length;
    finish_row(kInterceptTrace);
  }

  void finish_row(const Layout& layout) {
    if (layout_ == nullptr) layout_ = &layout;
    row_.line = ++commands_;
    if (layout_ == &layout) consume_(row_);
    row_ = {};
  }

  const RowConsumer& consume_;
  const Layout* layout_ = nullptr;
  bool signed_by_layer_ = false;
  std::map<std::string, std::string> devices_;  // by queue
  std::uint64_t commands_ = 0;
  Row row_;
};

}  // namespace

bool opens_as_chrome_log(std::string text) {
  std::erase_if(text, [](char c) { return static_cast<unsigned char>(c) <= ' '; });
  return (text.starts_with("[{") || text.starts_with("{\"")) &&
         text.find("\"ph\":") != std::string::npos;
}

std::optional<Provenance> read_chrome_log(LineReader& lines, const RowConsumer& consume) {
  constexpr int kMaxDepth = 32;
  ChromeReader reader(consume);
  const auto take_events = [&](int depth, ChromeEvent::parse_event_t step, ChromeEvent& value) {
    if (depth > kMaxDepth) throw TableError("its JSON is nested too deeply for a Chrome trace");
    if (step != ChromeEvent::parse_event_t::object_end || !value.contains("ph")) return true;
    reader.add(value);
    return false;
  };
  lines.commit();
  std::istream text(&lines);
  try {
    // What is left once the events are taken is of no use.
    std::ignore = ChromeEvent::parse(text, take_events);
  } catch (const ChromeEvent::exception&) {
    // Writers leave a last comma, and a killed one leaves the list open.
    const auto closes = [](char c) { return c <= ' ' || c == ']' || c == '}'; };
    if (!std::all_of(std::istreambuf_iterator<char>(&lines), {}, closes)) {
      throw TableError("its JSON is damaged before its end");
    }
  }
  if (reader.layout() == nullptr) return std::nullopt;
  return Provenance{.layout = reader.layout()};
}

}  // namespace clwitness
