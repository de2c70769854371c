#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "clwitness/perfetto/subset.pb.h"
#include "tools/base/output_file.h"
#include "tools/base/text.h"

namespace clwitness {

// Streams tracks and events as Perfetto's native protobuf, on one clock.
class PerfettoWriter {
 public:
  using Event = perfetto::TrackEvent;
  using TrackId = std::uint64_t;

  struct ProcessTrack {
    TrackId id = 0;
    std::int32_t pid = 0;
  };

  explicit PerfettoWriter(OutputFile& output) : output_(output) {}

  ProcessTrack add_process(std::uint32_t pid, const std::string& name) {
    perfetto::TrackDescriptor::Process& process = *next_track().mutable_process();
    process.set_pid(free_number(pid));
    process.set_name(text_of(name));
    return {last_track_, process.pid()};
  }

  TrackId add_thread(const ProcessTrack& process, std::uint32_t pid, std::uint32_t tid,
                     const std::string& name) {
    perfetto::TrackDescriptor::Thread& thread = *next_track().mutable_thread();
    thread.set_pid(process.pid);
    thread.set_tid(tid == pid ? process.pid : free_number(tid));
    if (!name.empty()) thread.set_name(text_of(name));
    return last_track_;
  }

  TrackId add_track(TrackId parent, const std::string& name) {
    perfetto::TrackDescriptor& track = next_track();
    track.set_parent_uuid(parent);
    track.set_name(text_of(name));
    return last_track_;
  }

  // The slices of a track must nest. What follows, up to the next event, applies to this one.
  void add_event(Event::Type type, TrackId track, std::uint64_t time) {
    next_packet().set_timestamp(time);
    event().set_type(type);
    event().set_track_uuid(track);
  }

  void name_event(std::string_view category, std::string_view name) {
    packet_->set_sequence_flags(perfetto::TracePacket::NEEDS_STATE);
    event().add_category_iids(intern(categories_, category));
    event().set_name_iid(intern(event_names_, name));
  }

  void annotate(std::string_view name, std::uint64_t value) {
    annotation(name).set_uint_value(value);
  }
  void annotate(std::string_view name, std::int64_t value) {
    annotation(name).set_int_value(value);
  }
  void annotate(std::string_view name, std::string_view text) {
    if (!text.empty()) annotation(name).set_string_value(text_of(text));
  }

  // Starts an arrow, and returns its id.
  std::uint64_t begin_flow() {
    event().add_flow_ids(++last_flow_);
    return last_flow_;
  }
  void end_flow(std::uint64_t flow) { event().add_terminating_flow_ids(flow); }

  void flush() {
    output_.write(batch_.SerializeAsString());
    batch_.Clear();
  }

 private:
  // Texts that are written once, into the list that `add` extends, and then named by number.
  struct Interned {
    perfetto::InternedData::Entry* (perfetto::InternedData::*add)();
    std::map<std::string, std::uint64_t, std::less<>> ids;
  };

  // Perfetto tells processes and threads apart by number alone, so one whose number is 0, or is
  // taken by another host or an earlier run, gets a made-up one.
  std::int32_t free_number(std::uint32_t wanted) {
    while (wanted == 0 || wanted > INT32_MAX || !numbers_.insert(wanted).second) {
      wanted = ++made_up_number_;
    }
    return static_cast<std::int32_t>(wanted);
  }

  // Even this format may be sent to a terminal.
  std::string text_of(std::string_view text) const {
    return output_.is_regular_file() ? std::string(text) : printable(text);
  }

  perfetto::TracePacket& next_packet() {
    constexpr int kPacketsInBatch = 256;
    if (batch_.packet_size() == kPacketsInBatch) flush();
    packet_ = batch_.add_packet();
    packet_->set_sequence_id(1);
    if (last_track_ == 0) packet_->set_sequence_flags(perfetto::TracePacket::STATE_CLEARED);
    return *packet_;
  }

  perfetto::TrackDescriptor& next_track() {
    perfetto::TrackDescriptor& track = *next_packet().mutable_track_descriptor();
    track.set_uuid(++last_track_);
    return track;
  }

  Event& event() { return *packet_->mutable_track_event(); }

  perfetto::Annotation& annotation(std::string_view name) {
    perfetto::Annotation& added = *event().add_annotations();
    added.set_name_iid(intern(annotation_names_, name));
    return added;
  }

  std::uint64_t intern(Interned& known, std::string_view text) {
    if (const auto found = known.ids.find(text); found != known.ids.end()) return found->second;
    perfetto::InternedData::Entry& entry = *(packet_->mutable_interned_data()->*known.add)();
    entry.set_iid(known.ids.size() + 1);
    entry.set_text(text_of(text));
    return known.ids[std::string(text)] = entry.iid();
  }

  OutputFile& output_;
  perfetto::Trace batch_;
  perfetto::TracePacket* packet_ = nullptr;  // the last of `batch_`
  Interned categories_{&perfetto::InternedData::add_categories};
  Interned event_names_{&perfetto::InternedData::add_event_names};
  Interned annotation_names_{&perfetto::InternedData::add_annotation_names};
  TrackId last_track_ = 0;
  std::uint64_t last_flow_ = 0;
  std::set<std::uint32_t> numbers_;
  std::uint32_t made_up_number_ = 10'000'000;  // above any that Linux gives out
};

}  // namespace clwitness
