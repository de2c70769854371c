#include "tools/export/perfetto_writer.h"

#include "tools/base/text.h"

namespace clwitness {
namespace {

constexpr int kPacketsInBatch = 256;
constexpr std::size_t kMaxInternedNames = 16384;

}  // namespace

PerfettoWriter::ProcessTrack PerfettoWriter::add_process(std::uint32_t pid,
                                                         const std::string& name) {
  perfetto::TrackDescriptor::Process& process = *next_track().mutable_process();
  process.set_pid(free_number(pid));
  process.set_name(text_of(name));
  return {last_track_, process.pid()};
}

PerfettoWriter::TrackId PerfettoWriter::add_thread(const ProcessTrack& process, std::uint32_t pid,
                                                   std::uint32_t tid, const std::string& name) {
  perfetto::TrackDescriptor::Thread& thread = *next_track().mutable_thread();
  thread.set_pid(process.pid);
  thread.set_tid(tid == pid ? process.pid : free_number(tid));
  if (!name.empty()) thread.set_name(text_of(name));
  return last_track_;
}

PerfettoWriter::TrackId PerfettoWriter::add_track(TrackId parent, const std::string& name) {
  perfetto::TrackDescriptor& track = next_track();
  track.set_parent_uuid(parent);
  track.set_name(text_of(name));
  return last_track_;
}

void PerfettoWriter::begin_slice(TrackId track, std::uint64_t time, std::string_view category,
                                 std::string_view name) {
  next_event(perfetto::TrackEvent::SLICE_BEGIN, track, time);
  name_event(category, name);
}

void PerfettoWriter::instant(TrackId track, std::uint64_t time, std::string_view category,
                             std::string_view name) {
  next_event(perfetto::TrackEvent::INSTANT, track, time);
  name_event(category, name);
}

void PerfettoWriter::end_slice(TrackId track, std::uint64_t time) {
  next_event(perfetto::TrackEvent::SLICE_END, track, time);
}

void PerfettoWriter::annotate(std::string_view name, std::uint64_t value) {
  next_annotation(name).set_uint_value(value);
}

void PerfettoWriter::annotate(std::string_view name, std::int64_t value) {
  next_annotation(name).set_int_value(value);
}

void PerfettoWriter::annotate(std::string_view name, std::string_view text) {
  next_annotation(name).set_string_value(text_of(text));
}

std::uint64_t PerfettoWriter::begin_flow() {
  packet_->mutable_track_event()->add_flow_ids(++last_flow_);
  return last_flow_;
}

void PerfettoWriter::end_flow(std::uint64_t flow) {
  packet_->mutable_track_event()->add_terminating_flow_ids(flow);
}

std::int32_t PerfettoWriter::free_number(std::uint32_t wanted) {
  while (wanted == 0 || wanted > INT32_MAX || !numbers_.insert(wanted).second) {
    wanted = ++made_up_number_;
  }
  return static_cast<std::int32_t>(wanted);
}

perfetto::TrackDescriptor& PerfettoWriter::next_track() {
  next_packet();
  packet_->mutable_track_descriptor()->set_uuid(++last_track_);
  return *packet_->mutable_track_descriptor();
}

// Even this format may be sent to a terminal.
std::string PerfettoWriter::text_of(std::string_view text) const {
  return output_.is_regular_file() ? std::string(text) : printable(text);
}

void PerfettoWriter::next_packet() {
  // A program can make up any number of names, so now and then they are all forgotten.
  const bool afresh = packet_ == nullptr || event_names_.size() >= kMaxInternedNames;
  if (batch_.packet_size() == kPacketsInBatch) flush();
  packet_ = batch_.add_packet();
  packet_->set_sequence_id(1);
  if (!afresh) return;
  packet_->set_sequence_flags(perfetto::TracePacket::STATE_CLEARED);
  for (Interned* known : {&categories_, &event_names_, &annotation_names_}) known->clear();
}

void PerfettoWriter::next_event(perfetto::TrackEvent::Type type, TrackId track,
                                std::uint64_t time) {
  next_packet();
  packet_->set_timestamp(time);
  packet_->mutable_track_event()->set_type(type);
  packet_->mutable_track_event()->set_track_uuid(track);
}

void PerfettoWriter::name_event(std::string_view category, std::string_view name) {
  packet_->set_sequence_flags(packet_->sequence_flags() | perfetto::TracePacket::NEEDS_STATE);
  perfetto::TrackEvent& event = *packet_->mutable_track_event();
  event.add_category_iids(
      intern(categories_, &perfetto::InternedData::mutable_categories, category));
  event.set_name_iid(intern(event_names_, &perfetto::InternedData::mutable_event_names, name));
}

perfetto::Annotation& PerfettoWriter::next_annotation(std::string_view name) {
  perfetto::Annotation& annotation = *packet_->mutable_track_event()->add_annotations();
  annotation.set_name_iid(
      intern(annotation_names_, &perfetto::InternedData::mutable_annotation_names, name));
  return annotation;
}

std::uint64_t PerfettoWriter::intern(Interned& known, EntriesOf entries, std::string_view text) {
  if (const auto found = known.find(text); found != known.end()) return found->second;
  perfetto::InternedData::Entry& entry = *(packet_->mutable_interned_data()->*entries)()->Add();
  entry.set_iid(known.size() + 1);
  entry.set_text(text_of(text));
  known.emplace(text, entry.iid());
  return entry.iid();
}

void PerfettoWriter::flush() {
  output_.write(batch_.SerializeAsString());
  batch_.Clear();
}

}  // namespace clwitness
