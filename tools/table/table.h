#pragma once

#include <deque>
#include <map>
#include <span>
#include <unordered_map>

#include "tools/model/trace_info.h"
#include "tools/table/columns.h"

namespace clwitness {

// All that one trace holds, decoded once. It records, and judges nothing. Commands, calls and
// queries are kept as columns: take a whole row, or read the few columns that a loop needs.
class Table {
 public:
  // The commands that one queue accepted. CommandColumns::next_on_queue leads through them.
  struct QueueCommands {
    CommandId first = kNoCommand;
    CommandId last = kNoCommand;
  };

  Table() = default;
  Table(Table&&) = default;
  Table& operator=(Table&&) = default;

  Command command(CommandId id) const;
  Call call(std::uint64_t index) const;
  std::string_view function_of(std::uint64_t call) const { return texts_[calls.function[call]]; }
  // Also one that asks for a program's binaries, which is when some drivers compile it.
  bool is_build(std::uint64_t call) const {
    return calls.kind[call] == Call::Kind::kBuild ||
           (calls.kind[call] == Call::Kind::kSetup && function_of(call) == "clGetProgramInfo");
  }
  ProfilingQuery query(std::uint64_t index) const;
  const Shape& shape_of(CommandId id) const { return *shapes_[commands.shape[id]]; }
  const std::vector<const Shape*>& shapes() const { return shapes_; }  // by Shape::id
  std::vector<EventRef> wait_list(CommandId id) const { return events(commands.wait_list[id]); }

  // Equal shapes become one, which lasts as long as the table.
  const Shape& intern(Shape shape);
  RegionId intern(const Region& region);
  CallSiteId intern(const CallSite& site);
  // A command of one of this table's shapes, whose other columns are for the caller to set.
  CommandId add(const Shape& shape, std::int32_t result, std::span<const EventRef> awaited);
  // The same with all of them, but for the id and `first_launch`.
  CommandId add(const Command& command);
  void add(const Call& call);
  void add(const ProfilingQuery& query);

  TraceInfo info;
  CommandColumns commands;
  CallColumns calls;
  QueryColumns queries;

  std::deque<CommandKind> kinds;                  // by CommandKind::id
  std::deque<Variant> variants;                   // by Shape::variant
  std::map<std::uint32_t, QueueCommands> queues;  // by Queue::id

  // Each in order of time.
  std::vector<Skipped> skipped;
  std::vector<Cluster> clusters;
  std::vector<Gap> gaps;
  std::vector<RegionSpan> region_spans;  // by when they were left
  std::vector<KernelFacts> kernel_facts;
  std::vector<HeldEvents> held_events;
  std::vector<TimerSample> timer_samples;
  std::vector<ClockSnapshot> snapshots;

 private:
  const CommandKind& kind_of(const Shape& shape);
  std::uint32_t text_id(std::string_view text);
  std::uint64_t add_events(std::span<const EventRef> list);
  std::vector<EventRef> events(std::uint64_t place) const;

  std::unordered_multimap<std::size_t, Shape> shapes_by_hash_;
  std::vector<const Shape*> shapes_;
  std::map<CommandKind, std::uint32_t> kind_ids_;
  std::map<Region, RegionId> region_ids_;
  std::map<CallSite, CallSiteId> call_site_ids_;
  std::map<CommandType, std::uint32_t> type_indices_;
  std::map<std::pair<std::uint32_t, Variant>, std::uint32_t> variant_ids_;
  std::map<std::tuple<std::uint32_t, std::uint64_t, Variant>, std::uint32_t> binary_ids_;
  std::vector<bool> launched_;  // by Shape::binary

  std::map<std::string, std::uint32_t, std::less<>> text_ids_;
  std::vector<std::string_view> texts_ = {""};

  // Each list is its length and then its events. Place 0 is the empty list.
  Column<std::uint64_t> event_lists_;
  std::uint64_t event_lists_size_ = 1;
};

}  // namespace clwitness
