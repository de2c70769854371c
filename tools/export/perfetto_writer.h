#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "clwitness/perfetto/subset.pb.h"
#include "tools/base/output_file.h"

namespace clwitness {

// Streams tracks and events as Perfetto's native protobuf, on one clock.
class PerfettoWriter {
 public:
  using TrackId = std::uint64_t;

  struct ProcessTrack {
    TrackId id = 0;
    std::int32_t pid = 0;
  };

  explicit PerfettoWriter(OutputFile& output) : output_(output) {}

  // Perfetto tells processes and threads apart by number alone, so one whose number is 0, or is
  // taken by another host or an earlier run, gets a made-up one.
  ProcessTrack add_process(std::uint32_t pid, const std::string& name);
  TrackId add_thread(const ProcessTrack& process, std::uint32_t pid, std::uint32_t tid,
                     const std::string& name);
  TrackId add_track(TrackId parent, const std::string& name);

  // The slices of a track must nest. What follows, up to the next event, applies to this one.
  void begin_slice(TrackId track, std::uint64_t time, std::string_view category,
                   std::string_view name);
  void instant(TrackId track, std::uint64_t time, std::string_view category, std::string_view name);
  void end_slice(TrackId track, std::uint64_t time);

  void annotate(std::string_view name, std::uint64_t value);
  void annotate(std::string_view name, std::int64_t value);
  void annotate(std::string_view name, std::string_view text);
  // Starts an arrow, and returns its id.
  std::uint64_t begin_flow();
  void end_flow(std::uint64_t flow);

  void finish() { flush(); }

 private:
  using Interned = std::map<std::string, std::uint64_t, std::less<>>;
  using Entries = google::protobuf::RepeatedPtrField<perfetto::InternedData::Entry>;
  using EntriesOf = Entries* (perfetto::InternedData::*)();

  std::int32_t free_number(std::uint32_t wanted);
  perfetto::TrackDescriptor& next_track();
  std::string text_of(std::string_view text) const;
  void next_packet();
  void next_event(perfetto::TrackEvent::Type type, TrackId track, std::uint64_t time);
  void name_event(std::string_view category, std::string_view name);
  perfetto::Annotation& next_annotation(std::string_view name);
  std::uint64_t intern(Interned& known, EntriesOf entries, std::string_view text);
  void flush();

  OutputFile& output_;
  perfetto::Trace batch_;
  perfetto::TracePacket* packet_ = nullptr;  // the last of `batch_`; null before the first
  Interned categories_;
  Interned event_names_;
  Interned annotation_names_;
  TrackId last_track_ = 0;
  std::uint64_t last_flow_ = 0;
  std::set<std::uint32_t> numbers_;
  // Above any that Linux gives out.
  std::uint32_t made_up_number_ = 10'000'000;
};

}  // namespace clwitness
