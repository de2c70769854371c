#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tools/export/export.h"
#include "tools/export/perfetto_writer.h"
#include "tools/export/place_names.h"
#include "tools/import/row.h"
#include "tools/model/error_name.h"
#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"
#include "tools/table/intervals.h"
#include "tools/table/observer.h"

namespace clwitness {
namespace {

// Where a timeline begins that has no raw host clock to follow. It leaves room for earlier times.
constexpr std::uint64_t kMadeUpOrigin = 1'000'000'000'000;

constexpr std::size_t kMaxOverlaps = 32;

std::string process_title(const Process& process) {
  if (!process.rank) return process.program;
  return fmt::format("{} (rank {} on {})", process.program, *process.rank, process.host);
}

// Draws one trace file, and declares each track when it is first needed.
class FileTimeline : public TraceObserver {
 public:
  // `origin` is the timestamp of HostTime 0.
  FileTimeline(PerfettoWriter& writer, const JudgedTrace& trace, const Selector& selector,
               std::uint64_t origin)
      : writer_(writer),
        verdict_(trace.verdict()),
        timings_(trace.timings()),
        selector_(selector),
        origin_(origin) {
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
      draw_call(command.thread, call, name.empty() ? "enqueue" : name, [&] {
        writer_.annotate("id", command.id);
        if (!shape.name.empty()) writer_.annotate("kernel", label_of(command));
        writer_.annotate("call_site", places_.call_sites[command.call_site]);
        annotate_error(command.result != 0 ? command.result : command.status);
        if (drawing) flow = writer_.begin_flow();
      });
    }
    if (drawing) draw_command(command, timing, *drawing, flow);
  }

  void on_region(const RegionSpan& stay) {
    if (!selector_.has_span(stay.region, stay.entered, stay.left)) return;
    // A track for each depth, since nested stays can begin at the same instant.
    TrackId& track = regions_[{stay.thread, region_depth(info_, stay.region)}];
    if (track == 0) track = add_track(fmt::format("Regions of thread {}", stay.thread));
    draw({track}, {stay.entered, stay.left}, "region", info_.regions[stay.region].name,
         [&] { writer_.annotate("region", places_.regions[stay.region]); });
  }

  void on_call(const Call& call) override {
    if (!selector_.has_span(call.region, call.entered, call.returned)) return;
    draw_call(call.thread, {call.entered, call.returned}, call.function, [&] {
      annotate_error(call.result);
      if (call.repeats > 0) writer_.annotate("calls", call.repeats + 1);
    });
  }

  void on_query(const ProfilingQuery& query) override {
    if (!query.event || query.event->user_event || query.counter >= kCounterCount) return;
    if (!selector_.has_span(timings_.table().commands.region[query.event->id], query.entered,
                            query.returned))
      return;
    draw_call(query.thread, {query.entered, query.returned}, "clGetEventProfilingInfo", [&] {
      writer_.annotate("id", query.event->id);
      annotate_reading(query.counter, query.answer);
    });
  }

  void on_end() {
    for (const OpenCall& call : info_.open_calls) {
      const Interval span = {call.entered, std::max(call.entered, info_.end)};
      draw_call(call.thread, span, call.function + " (never returned)", [] {});
    }
    for (const Finding& finding : verdict_.findings) mark(finding);
    for (const std::string& note : caveats(info_)) mark(info_.begin, "note", note);
  }

 private:
  using Event = PerfettoWriter::Event;
  using TrackId = PerfettoWriter::TrackId;
  // Tracks of one name, which Perfetto shows as one, and until when each is busy.
  using Lanes = std::vector<std::pair<TrackId, HostTime>>;

  // Where a span goes. When too many overlap, there is room only for an instant at its beginning.
  struct Place {
    TrackId track = 0;
    bool fits = true;
  };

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
    const Place place = place_in(queues_[{shape.queue.id, drawing.host_bound}], drawing.span, [&] {
      // The queue leads, because the viewer cuts long names short.
      return fmt::format("{}{} on {}", queue_label(info_, shape.queue),
                         drawing.host_bound ? " host bounds" : "",
                         info_.devices[shape.queue.device].name);
    });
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
      if (shape.bytes != 0) writer_.annotate("bytes", shape.bytes);
      writer_.annotate("global_size", size_text(shape.global_size));
      writer_.annotate("local_size", size_text(shape.local_size));
      writer_.annotate("program_hash", hash_text(shape.program));
      if (shape.name != label_of(command)) writer_.annotate("name", shape.name);
      writer_.annotate("region", places_.regions[command.region]);
      writer_.annotate("call_site", places_.call_sites[command.call_site]);
    });
  }

  const std::string& label_of(const Command& command) const {
    const Shape& shape = *command.shape;
    return shape.kind != nullptr ? labels_[shape.kind->id] : shape.name;
  }

  void mark(const Finding& finding) {
    const auto& stamps = finding.witness.stamps;
    const auto dated = std::ranges::find_if(stamps, is_known, &WitnessStamp::earliest);
    mark(dated != stamps.end() ? dated->earliest : 0, "finding", finding.rule);
    writer_.annotate("level", level_name(finding.level));
    writer_.annotate("count", finding.count);
    writer_.annotate("message", finding.message);
    writer_.annotate("witness", finding.witness.argument);
    writer_.annotate("remedy", finding.remedy);
  }

  void mark(HostTime time, std::string_view category, std::string_view name) {
    if (findings_ == 0) findings_ = add_track("Findings");
    writer_.add_event(Event::INSTANT, findings_, timestamp(time));
    writer_.name_event(category, name);
  }

  TrackId add_track(const std::string& name) { return writer_.add_track(process_.id, name); }

  template <typename Name>
  Place place_in(Lanes& lanes, Interval span, Name name) {
    for (auto& [track, busy_until] : lanes) {
      if (busy_until > span.begin) continue;
      busy_until = span.end;
      return {track};
    }
    if (lanes.size() == kMaxOverlaps) return {lanes.back().first, false};
    return {lanes.emplace_back(add_track(name()), span.end).first};
  }

  template <typename Annotate>
  void draw_call(std::uint32_t thread, Interval span, std::string_view name, Annotate annotate) {
    // A table does not say which thread made a call.
    if (info_.process.imported()) {
      const Place place = place_in(table_calls_, span, [] { return "Host calls"; });
      return draw(place, span, "call", name, annotate);
    }
    TrackId& track = threads_[thread];
    if (track == 0) {
      const auto named = info_.thread_names.find(thread);
      track = writer_.add_thread(process_, info_.process.pid, thread,
                                 named != info_.thread_names.end() ? named->second : "");
    }
    draw({track}, span, "call", name, annotate);
  }

  template <typename Annotate>
  void draw(Place place, Interval span, std::string_view category, std::string_view name,
            Annotate annotate) {
    writer_.add_event(place.fits ? Event::SLICE_BEGIN : Event::INSTANT, place.track,
                      timestamp(span.begin));
    writer_.name_event(category, name);
    annotate();
    if (place.fits) writer_.add_event(Event::SLICE_END, place.track, timestamp(span.end));
  }

  void annotate_error(std::int32_t code) {
    if (code == 0) return;
    writer_.annotate("error", std::int64_t{code});
    writer_.annotate("error_name", error_name(code));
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

  std::uint64_t timestamp(HostTime time) const {
    const auto stamp = static_cast<std::int64_t>(origin_ + static_cast<std::uint64_t>(time));
    return static_cast<std::uint64_t>(std::max<std::int64_t>(stamp, 0));
  }

  PerfettoWriter& writer_;
  const FileVerdict& verdict_;
  const TraceInfo& info_ = verdict_.info;
  const Timings& timings_;
  const Selector& selector_;
  PlaceNames places_{info_};
  std::vector<std::string> labels_;  // by kind
  std::uint64_t origin_;

  PerfettoWriter::ProcessTrack process_ =
      writer_.add_process(info_.process.pid, process_title(info_.process));
  std::map<std::uint32_t, TrackId> threads_;
  std::map<std::pair<std::uint32_t, std::size_t>, TrackId> regions_;
  // Host bounds are kept apart from the commands whose counters are believed.
  std::map<std::pair<std::uint32_t, bool>, Lanes> queues_;
  Lanes table_calls_;
  TrackId findings_ = 0;
};

}  // namespace

void export_timeline(const EachTrace& each_trace, OutputFile& output) {
  PerfettoWriter writer(output);
  // The first file's host keeps its raw clock. Other hosts and tables share no clock with it, so
  // each is moved to begin with that file.
  std::optional<std::uint64_t> first_origin;
  std::map<std::string, std::uint64_t> host_shifts;
  const auto origin_of = [&](const Process& process) {
    const bool table = process.imported();
    if (!first_origin) first_origin = table ? kMadeUpOrigin : process.host_origin;
    if (table) return *first_origin;
    const std::uint64_t shift = *first_origin - process.host_origin;
    return process.host_origin + host_shifts.try_emplace(process.host, shift).first->second;
  };
  each_trace([&](const JudgedTrace& trace, const Selector& selector) {
    FileTimeline timeline(writer, trace, selector, origin_of(trace.table().info.process));
    for (const RegionSpan& span : trace.table().region_spans) timeline.on_region(span);
    timeline.walk(trace.table());
    timeline.on_end();
  });
  writer.flush();
}

}  // namespace clwitness
