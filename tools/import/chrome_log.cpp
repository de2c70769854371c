#include "tools/import/chrome_log.h"

#include <cmath>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>

#include "tools/import/command_names.h"
#include "tools/import/pattern.h"

namespace clwitness {
namespace {

using ChromeEvent = nlohmann::json;

constexpr std::size_t kMaxNamedQueues = 100'000;

// Feeds the JSON parser, which also learns so whether it ran into the end of the text.
class BlockBuffer : public std::streambuf {
 public:
  explicit BlockBuffer(LineReader& lines) : lines_(lines) {}
  bool exhausted() const { return block_.empty(); }

 private:
  int_type underflow() override {
    block_ = lines_.next_block();
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_.front());
  }

  LineReader& lines_;
  std::string block_;
};

// Absent for what no clock gives: the layer writes END before START as a vast duration.
Row::Number nanoseconds_of(const ChromeEvent& microseconds) {
  const double value = microseconds.get<double>() * 1000;
  return value >= 0 && value < 0x1p53 ? Row::Number(std::llround(value)) : std::nullopt;
}

class ChromeReader {
 public:
  explicit ChromeReader(const RowConsumer& consume) : consume_(consume) {}

  void add(const ChromeEvent& event) {
    // Host threads have whole numbers. Queue N is "N.1", or in coloured stages "COMMAND.N".
    const ChromeEvent& thread = event.at("tid");
    if (!thread.is_string() && !(thread.is_number_float())) return;
    const std::string name = event.at("name");
    const std::string track = thread.is_string() ? "." : thread.dump();
    const std::size_t point = track.find('.');
    const std::string queue =
        event.contains("cname") ? track.substr(point + 1) : track.substr(0, point);
    if (event.at("ph") == "X") add_span(queue, name, event);
    if (name == "thread_name") add_queue(queue, event.at("args").at("name"));
  }

 private:
  void add_queue(const std::string& queue, const std::string& title) {
    const auto parts = match_pattern("<>OQ <> <device> (<>", title);
    if (parts && devices_.size() < kMaxNamedQueues) devices_[queue] = (*parts)["device"];
  }

  void add_span(const std::string& queue, std::string_view name, const ChromeEvent& event) {
    const Row::Number from = nanoseconds_of(event.at("ts"));
    const Row::Number length = nanoseconds_of(event.at("dur"));
    const auto staged = match_pattern("<name> (Execution)", name);
    if (name.ends_with(" (Queued)")) {
      queued_ = from;
    } else if (name.ends_with(" (Submitted)")) {
      submit_ = from;
    } else {
      const auto device = devices_.find(queue);
      Row row{.line = ++commands_,
              .device = device != devices_.end() ? device->second : "unnamed device",
              .queue = queue};
      describe_by_name(staged ? (*staged)["name"] : name, row);
      row.counters = {std::exchange(queued_, {}), std::exchange(submit_, {}), from,
                      from && length ? Row::Number(*from + *length) : std::nullopt};
      consume_(row);
    }
  }

  const RowConsumer& consume_;
  std::map<std::string, std::string> devices_;  // by queue
  std::uint64_t commands_ = 0;
  Row::Number queued_;
  Row::Number submit_;
};

}  // namespace

bool opens_as_json(LineReader& lines) {
  std::string text(lines.next_block());
  std::erase_if(text, [](char c) { return static_cast<unsigned char>(c) <= ' '; });
  return (text.starts_with("[{\"") || text.starts_with("{\"")) &&
         text.find("\"ph\":") != std::string::npos;
}

std::vector<std::string> read_chrome_log(LineReader& lines, const RowConsumer& consume) {
  constexpr int kMaxDepth = 32;
  ChromeReader reader(consume);
  const auto take_events = [&](int depth, ChromeEvent::parse_event_t step,
                               const ChromeEvent& value) {
    if (depth > kMaxDepth) throw TableError("its JSON is nested too deeply for a Chrome trace");
    if (step != ChromeEvent::parse_event_t::object_end || !value.contains("ph")) return true;
    if (value.contains("tid")) reader.add(value);
    return false;
  };
  BlockBuffer buffer(lines);
  std::istream text(&buffer);
  try {
    // What is left once the events are taken is of no use.
    std::ignore = ChromeEvent::parse(text, take_events);
  } catch (const ChromeEvent::exception& error) {
    // A killed program, and older versions of the layer, leave the list open.
    if (!buffer.exhausted())
      throw TableError(std::string("it is no valid Chrome trace: ") + error.what());
  }
  return {};
}

}  // namespace clwitness
