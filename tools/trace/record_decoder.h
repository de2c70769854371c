#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "tools/trace/definitions.h"
#include "tools/trace/event_names.h"
#include "tools/trace/inferences.h"
#include "tools/trace/name_table.h"
#include "tools/trace/record_reader.h"
#include "tools/trace/region_stacks.h"

namespace clwitness {

// Turns records into a table: resolves slots, references and differences.
class RecordDecoder : public RecordSink {
 public:
  RecordDecoder(Table& table, std::uint64_t overwritten_until);

  void on_chunk(std::uint32_t writer, const ChunkEntry& chunk) override;
  void on_record(std::uint32_t writer, std::uint64_t time, const v1::Record& record) override;
  void on_writer_end(std::uint32_t writer, const ChunkEntry& last_chunk) override;

  void finish();

 private:
  struct ShapeSlot {
    const Shape* shape = nullptr;
    std::uint32_t queue = 0;
    std::uint64_t queue_generation = 0;
  };
  struct Writer {
    std::uint32_t id = 0;
    std::uint32_t thread = 0;
    std::uint64_t next_event = 0;
    HostTime last_time = kNoTime;
    DeviceTime last_queued = 0;
    std::vector<ShapeSlot> shapes;
    std::vector<KernelSlot> kernels;
    std::vector<CallSiteId> call_sites;
    std::uint64_t empty_slots = 0;
    CallSiteId next_call_site = 0;

    EventKey take_key() { return event_key(id, next_event++); }
  };
  using References = google::protobuf::RepeatedField<std::uint64_t>;

  HostTime host_time(std::uint64_t raw) const;
  bool is_overwritten(HostTime time) const { return time <= overwritten_until_; }
  void count_overwritten(std::uint64_t commands);
  HostTime table_time(bool present, std::uint64_t raw);
  template <typename Slot>
  Slot& slot_to_fill(Writer& writer, std::vector<Slot>& slots, std::uint32_t number);
  void clear_slots(Writer& writer);
  std::optional<EventRef> event_of(const Writer& writer, std::uint64_t reference) const;
  CommandId command_of(const Writer& writer, std::uint64_t reference) const;
  void start_table_at_zero();
  const Shape* shape_in(Writer& writer, std::uint32_t number);
  std::vector<EventRef> events_of(const Writer& writer, const References& references) const;

  void decode(Writer& writer, const v1::Shape& record);
  void decode(Writer& writer, HostTime time, const v1::Enqueue& record);
  void decode(Writer& writer, HostTime time, const v1::Completion& record);
  void decode(Writer& writer, HostTime time, const v1::Call& record);
  void decode(Writer& writer, HostTime time, const v1::ProfilingQuery& record);
  void decode(Writer& writer, HostTime time, const v1::Skipped& record);
  void decode(const Writer& writer, HostTime time, const v1::Cluster& record);
  void decode(HostTime time, const v1::Gap& record);
  void decode(Writer& writer, HostTime time, const v1::Isolation& record);
  void decode(HostTime time, const v1::Handshake& record);
  void decode(Writer& writer, const v1::CallSite& record);
  void decode(HostTime time, const v1::TimerSample& record);
  void decode(Writer& writer, const v1::TableRow& row);

  Table& table_;
  TraceInfo& info_;
  Definitions definitions_;
  EventNames events_;
  Inferences inferences_;
  RegionStacks regions_;
  NameTable<CallSite> call_sites_;
  HostTime overwritten_until_;  // kNoTime when nothing was
  std::vector<Writer> writers_;
  std::uint64_t empty_slots_ = 0;
  std::uint64_t open_gaps_ = 0;
  bool torn_ = false;
  bool table_has_origin_ = false;
  const Shape* last_row_shape_ = nullptr;
  std::uint64_t user_events_ = 0;
};

}  // namespace clwitness
