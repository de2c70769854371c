#include "tools/export/timeline_exporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tools/export/timeline_tracks.h"
#include "tools/import/row.h"
#include "tools/model/error_name.h"
#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"
#include "tools/table/observer.h"

namespace clwitness {
namespace {

// Where a timeline begins that has no raw host clock to follow. It leaves room for earlier times.
constexpr std::uint64_t kMadeUpOrigin = 1'000'000'000'000;

// Draws one trace file.
class FileTimeline : public TraceObserver {
 public:
  // `origin` is the timestamp of HostTime 0.
  FileTimeline(PerfettoWriter& writer, const JudgedTrace& trace, const Selector& selector,
               std::uint64_t origin)
      : writer_(writer),
        verdict_(trace.verdict()),
        timings_(trace.timings()),
        selector_(selector),
        places_(verdict_.info),
        origin_(origin),
        tracks_(writer, verdict_.info) {
    for (const CommandKind& kind : trace.table().kinds) labels_.push_back(short_name(kind.label()));
  }

  void on_command(const Command& command) override {
    const Timing timing = timings_.of(command.id);
    // The SYCL command around an inner one stands for it.
    if (command.shape->inner || !selector_.has_command(timings_, command.id)) return;
    const std::optional<Drawing> drawing = drawing_of(command.id, timing);
    std::optional<std::uint64_t> flow;
    if (is_known(command.entered)) {
      const Shape& shape = *command.shape;
      const Interval call = {command.entered, std::max(command.entered, command.returned)};
      const std::string_view name = shape.function;
      draw(tracks_.call(command.thread, call), call, "call", name.empty() ? "enqueue" : name, [&] {
        writer_.annotate("id", command.id);
        if (!shape.name.empty()) writer_.annotate("kernel", label_of(command));
        annotate_text("call_site", places_.call_sites[command.call_site]);
        annotate_error(command.result != 0 ? command.result : command.status);
        if (drawing) flow = writer_.begin_flow();
      });
    }
    if (drawing) draw_command(command, timing, *drawing, flow);
  }

  void on_region(const RegionSpan& stay) {
    if (!selector_.has_span(stay.region, stay.entered, stay.left)) return;
    const Interval span = {stay.entered, stay.left};
    draw({tracks_.regions(stay.thread, region_depth(verdict_.info, stay.region))}, span, "region",
         verdict_.info.regions[stay.region].name,
         [&] { writer_.annotate("region", places_.regions[stay.region]); });
  }

  void on_call(const Call& call) override {
    if (!selector_.has_span(call.region, call.entered, call.returned)) return;
    const Interval span = {call.entered, call.returned};
    draw(tracks_.call(call.thread, span), span, "call", call.function, [&] {
      annotate_error(call.result);
      if (call.repeats > 0) writer_.annotate("calls", call.repeats + 1);
    });
  }

  void on_query(const ProfilingQuery& query) override {
    if (!query.event || query.event->user_event || query.counter >= kCounterCount) return;
    if (!selector_.has_span(timings_.table().commands.region[query.event->id], query.entered,
                            query.returned))
      return;
    const Interval span = {query.entered, query.returned};
    draw(tracks_.call(query.thread, span), span, "call", "clGetEventProfilingInfo", [&] {
      writer_.annotate("id", query.event->id);
      annotate_reading(query.counter, query.answer);
    });
  }

  void on_end() {
    for (const OpenCall& call : verdict_.info.open_calls) {
      const Interval span = {call.entered, std::max(call.entered, verdict_.info.end)};
      draw(tracks_.call(call.thread, span), span, "call", call.function + " (never returned)",
           [] {});
    }
    for (const Finding& finding : verdict_.findings) mark(finding);
    for (const std::string& note : caveats(verdict_.info)) {
      writer_.instant(tracks_.findings(), timestamp(verdict_.info.begin), "note", note);
    }
  }

 private:
  struct Drawing {
    Interval span;
    bool host_bound = false;
    std::int64_t alignment_error = 0;
  };

  std::optional<Drawing> drawing_of(CommandId id, const Timing& timing) const {
    if (timing.basis == Timing::Basis::kUnknown) return std::nullopt;
    const Placement placement = timing.has_duration() ? timings_.place(id) : Placement();
    if (const HostTime start = placement.at[kStart]; is_known(start)) {
      return Drawing{{start, start + timing.duration}, false, placement.alignment_error};
    }
    // The bounds of the commands that sampling skipped would bury the others.
    if (timing.shape->event == Shape::Event::kNone || !timing.window.known()) return std::nullopt;
    return Drawing{timing.window, true};
  }

  void draw_command(const Command& command, const Timing& timing, const Drawing& drawing,
                    std::optional<std::uint64_t> flow) {
    const Shape& shape = *command.shape;
    const Finding* finding = timing.finding;
    std::string name = label_of(command);
    if (finding != nullptr) name += fmt::format(" [{}]", finding->rule);
    const auto place = tracks_.command(shape.queue, drawing.host_bound, drawing.span);
    draw(place, drawing.span, drawing.host_bound ? "host-bound" : "command", name, [&] {
      if (flow) writer_.end_flow(*flow);
      writer_.annotate("id", command.id);
      writer_.annotate("basis", basis_name(timing.basis));
      if (finding != nullptr) writer_.annotate("finding", finding->rule);
      if (!place.fits || drawing.host_bound) writer_.annotate("duration", timing.duration);
      if (!drawing.host_bound) writer_.annotate("alignment_error", drawing.alignment_error);
      for (const Counter counter : kAllCounters) {
        annotate_reading(counter, command.counters[counter]);
      }
      annotate_shape(shape);
      if (!shape.name.empty() && shape.name != label_of(command))
        writer_.annotate("name", shape.name);
      annotate_text("region", places_.regions[command.region]);
      annotate_text("call_site", places_.call_sites[command.call_site]);
    });
  }

  const std::string& label_of(const Command& command) const {
    const Shape& shape = *command.shape;
    return shape.kind != nullptr ? labels_[shape.kind->id] : shape.name;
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
  void draw(TimelineTracks::Place place, Interval span, std::string_view category,
            std::string_view name, Annotate annotate) {
    if (place.fits) {
      writer_.begin_slice(place.track, timestamp(span.begin), category, name);
    } else {
      writer_.instant(place.track, timestamp(span.begin), category, name);
    }
    annotate();
    if (place.fits) writer_.end_slice(place.track, timestamp(span.end));
  }

  void annotate_error(std::int32_t code) {
    if (code == 0) return;
    writer_.annotate("error", std::int64_t{code});
    writer_.annotate("error_name", error_name(code));
  }

  void annotate_text(std::string_view name, std::string_view text) {
    if (!text.empty()) writer_.annotate(name, text);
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
    annotate_text("global_size", size_text(shape.global_size));
    annotate_text("local_size", size_text(shape.local_size));
    annotate_text("program_hash", hash_text(shape.program));
  }

  std::uint64_t timestamp(HostTime time) const {
    const auto stamp = static_cast<std::int64_t>(origin_ + static_cast<std::uint64_t>(time));
    return static_cast<std::uint64_t>(std::max<std::int64_t>(stamp, 0));
  }

  PerfettoWriter& writer_;
  const FileVerdict& verdict_;
  const Timings& timings_;
  const Selector& selector_;
  PlaceNames places_;
  std::vector<std::string> labels_;  // by kind
  std::uint64_t origin_;
  TimelineTracks tracks_;
};

class TimelineExporter : public Exporter {
 public:
  explicit TimelineExporter(OutputFile& output) : writer_(output) {}

  void add(const JudgedTrace& trace, const Selector& selector) override {
    const FileVerdict& verdict = trace.verdict();
    FileTimeline timeline(writer_, trace, selector, origin_of(verdict.info.process));
    for (const RegionSpan& span : trace.table().region_spans) timeline.on_region(span);
    timeline.walk(trace.table());
    timeline.on_end();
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
