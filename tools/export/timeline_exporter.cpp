#include "tools/export/timeline_exporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tools/export/timeline_tracks.h"
#include "tools/import/row.h"
#include "tools/trace/replay.h"

namespace clwitness {
namespace {

// Where a timeline begins that has no raw host clock to follow. It leaves room for earlier times.
constexpr std::uint64_t kMadeUpOrigin = 1'000'000'000'000;

std::string extent_text(const std::vector<std::uint64_t>& sizes) {
  std::string text;
  for (const std::uint64_t size : sizes) text += fmt::format("{}{}", text.empty() ? "" : "x", size);
  return text;
}

// Draws one trace file.
class FileTimeline : public TraceObserver {
 public:
  // `origin` is the timestamp of HostTime 0.
  FileTimeline(PerfettoWriter& writer, const FileVerdict& verdict, std::uint64_t origin)
      : writer_(writer), verdict_(verdict), origin_(origin), tracks_(writer, verdict.info) {}

  void on_command(const Command& command) override {
    const Timing timing = timing_of(command, verdict_);
    const std::optional<Drawing> drawing = drawing_of(command, timing);
    std::optional<std::uint64_t> flow;
    if (is_known(command.entered)) {
      const Shape& shape = *command.shape;
      const HostSpan call = {command.entered, std::max(command.entered, command.returned)};
      const std::string_view name = shape.function;
      draw(tracks_.call(command.thread, call), call, "call", name.empty() ? "enqueue" : name, [&] {
        writer_.annotate("id", command.id);
        if (!shape.name.empty()) writer_.annotate("kernel", shape.name);
        annotate_error(command.result != 0 ? command.result : command.status);
        if (drawing) flow = writer_.begin_flow();
      });
    }
    if (drawing) draw_command(command, timing, *drawing, flow);
  }

  void on_call(const Call& call) override {
    const HostSpan span = {call.entered, call.returned};
    draw(tracks_.call(call.thread, span), span, "call", call.function, [&] {
      annotate_error(call.result);
      if (call.repeats > 0) writer_.annotate("calls", call.repeats + 1);
    });
  }

  void on_query(const ProfilingQuery& query) override {
    const HostSpan span = {query.entered, query.returned};
    draw(tracks_.call(query.thread, span), span, "call", "clGetEventProfilingInfo", [&] {
      writer_.annotate("id", query.command->id);
      annotate_reading(query.counter, query.answer);
    });
  }

  void on_end() override {
    for (const OpenCall& call : verdict_.info.open_calls) {
      const HostSpan span = {call.entered, std::max(call.entered, verdict_.info.end)};
      draw(tracks_.call(call.thread, span), span, "call", call.function + " (never returned)",
           [] {});
    }
    for (const Finding& finding : verdict_.findings) mark(finding);
  }

 private:
  struct Drawing {
    HostSpan span;
    bool host_bound = false;
  };

  std::optional<Drawing> drawing_of(const Command& command, const Timing& timing) const {
    const Queue& queue = command.shape->queue;
    if (queue.id == 0 || queue.device >= verdict_.info.devices.size()) return std::nullopt;
    if (timing.basis == Timing::Basis::kUnknown) return std::nullopt;
    if (timing.basis != Timing::Basis::kHostBound && is_known(timing.at[kStart])) {
      // The alignment error must not put a command before its call, and so reverse the arrow.
      const HostTime begin = std::max(timing.at[kStart], command.entered);
      return Drawing{{begin, begin + timing.duration}};
    }
    // The bounds of the commands that sampling skipped would bury the others.
    if (command.shape->event == Shape::Event::kNone) return std::nullopt;
    const HostTime done = is_known(command.implied_done) ? command.implied_done : command.seen_done;
    if (!is_known(command.entered) || !is_known(done)) return std::nullopt;
    return Drawing{{command.entered, std::max(command.entered, done)}, true};
  }

  void draw_command(const Command& command, const Timing& timing, const Drawing& drawing,
                    std::optional<std::uint64_t> flow) {
    const Shape& shape = *command.shape;
    const Finding* finding = accusation_of(timing);
    std::string name = shape.name.empty() ? short_type_name(shape.type) : shape.name;
    if (finding != nullptr) name += fmt::format(" [{}]", finding->rule);
    const auto place = tracks_.command(shape.queue, drawing.host_bound, drawing.span);
    draw(place, drawing.span, drawing.host_bound ? "host-bound" : "command", name, [&] {
      if (flow) writer_.end_flow(*flow);
      writer_.annotate("id", command.id);
      writer_.annotate("basis", exported_basis(timing.basis));
      if (finding != nullptr) writer_.annotate("finding", finding->rule);
      if (!place.fits || drawing.host_bound) writer_.annotate("duration", timing.duration);
      if (!drawing.host_bound) writer_.annotate("alignment_error", timing.alignment_error);
      for (const Counter counter : kAllCounters) {
        annotate_reading(counter, command.counters[counter]);
      }
      annotate_shape(shape);
    });
  }

  void mark(const Finding& finding) {
    const auto& stamps = finding.witness.stamps;
    const auto dated = std::ranges::find_if(stamps, is_known, &WitnessStamp::earliest);
    const HostTime time = dated != stamps.end() ? dated->earliest : 0;
    writer_.instant(tracks_.findings(), timestamp(time), "finding", finding.rule);
    writer_.annotate("level", level_name(finding.level));
    writer_.annotate("count", finding.count);
    writer_.annotate("message", finding.message);
    if (!finding.witness.argument.empty()) writer_.annotate("witness", finding.witness.argument);
    if (!finding.remedy.empty()) writer_.annotate("remedy", finding.remedy);
  }

  template <typename Annotate>
  void draw(TimelineTracks::Place place, HostSpan span, std::string_view category,
            std::string_view name, Annotate annotate) {
    if (place.fits) {
      writer_.begin_slice(place.track, timestamp(span.begin), category, name);
    } else {
      writer_.instant(place.track, timestamp(span.begin), category, name);
    }
    annotate();
    if (place.fits) writer_.end_slice(place.track, timestamp(span.end));
  }

  void annotate_error(std::int64_t code) {
    if (code < 0) writer_.annotate("error", code);
  }

  void annotate_reading(Counter counter, const Reading& reading) {
    const std::string_view name = column_name(column_of(counter));
    if (reading.has_value()) {
      writer_.annotate(name, reading.value);
    } else if (reading.state == Reading::State::kFailed) {
      writer_.annotate(name, fmt::format("error {}", reading.error));
    } else if (reading.state == Reading::State::kUnwritten) {
      writer_.annotate(name, "left unwritten");
    }
  }

  void annotate_shape(const Shape& shape) {
    if (shape.bytes != 0) writer_.annotate("bytes", shape.bytes);
    if (!shape.global_size.empty()) writer_.annotate("global_size", extent_text(shape.global_size));
    if (!shape.local_size.empty()) writer_.annotate("local_size", extent_text(shape.local_size));
  }

  std::uint64_t timestamp(HostTime time) const {
    const auto stamp = static_cast<std::int64_t>(origin_ + static_cast<std::uint64_t>(time));
    return static_cast<std::uint64_t>(std::max<std::int64_t>(stamp, 0));
  }

  PerfettoWriter& writer_;
  const FileVerdict& verdict_;
  std::uint64_t origin_;
  TimelineTracks tracks_;
};

class TimelineExporter : public Exporter {
 public:
  explicit TimelineExporter(OutputFile& output) : writer_(output) {}

  void add(const std::filesystem::path& file, const FileVerdict& verdict,
           Progress& progress) override {
    FileTimeline timeline(writer_, verdict, origin_of(verdict.info.process));
    replay_trace(file, timeline, &progress);
  }

  void finish() override { writer_.finish(); }

 private:
  // The first file's host keeps its raw clock. Other hosts and tables share no clock with it, so
  // each is moved to begin with that file.
  std::uint64_t origin_of(const Process& process) {
    const bool table = process.source == Process::Source::kTable;
    if (!first_origin_) first_origin_ = table ? kMadeUpOrigin : process.host_origin;
    if (table) return *first_origin_;
    const std::uint64_t shift = *first_origin_ - process.host_origin;
    return process.host_origin + host_shifts_.try_emplace(process.host, shift).first->second;
  }

  PerfettoWriter writer_;
  std::optional<std::uint64_t> first_origin_;
  std::map<std::string, std::uint64_t> host_shifts_;
};

}  // namespace

std::unique_ptr<Exporter> timeline_exporter(OutputFile& output) {
  return std::make_unique<TimelineExporter>(output);
}

}  // namespace clwitness
