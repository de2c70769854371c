#include <map>
#include <utility>

#include "tests/fuzz/story.h"
#include "tools/trace/trace_writer.h"

namespace clwitness::fuzz {
namespace {

// Records by their time. Those of equal time stay in the order in which they were added.
using Timeline = std::multimap<std::uint64_t, v1::Record>;

v1::Record& add_at(Timeline& timeline, std::uint64_t time) {
  return timeline.emplace(time, v1::Record())->second;
}

std::uint64_t reference_to(std::size_t event) { return event << 17 | 1; }

void add_definitions(const Story& story, v1::Chunk& chunk) {
  chunk.add_records()->mutable_process()->set_source(story.as_table ? v1::Process::SOURCE_TABLE
                                                                    : v1::Process::SOURCE_LAYER);
  for (std::uint32_t index = 0; index < kStoryDevices; ++index) {
    v1::Device& device = *chunk.add_records()->mutable_device();
    device.set_id(index + 1);
    device.set_name("device " + std::to_string(index));
    device.set_version("OpenCL 3.0");
    device.set_timer_resolution(story.resolutions[index]);
  }
  for (std::uint32_t index = 0; index < kStoryQueues; ++index) {
    v1::Queue& queue = *chunk.add_records()->mutable_queue();
    queue.set_id(index + 1);
    queue.set_device(device_of(index) + 1);
    queue.set_properties(index == kUnorderedQueue ? 3 : 2);
    queue.set_profiling(v1::Queue::PROFILING_ASKED);
  }
}

void add_rows(const Story& story, v1::Chunk& chunk) {
  for (const StoryEvent& event : story.events) {
    // A table cannot hold a user event, so it ends at the first.
    if (event.user_event) return;
    v1::TableRow& row = *chunk.add_records()->mutable_table_row();
    row.set_queue(event.queue + 1);
    row.set_command_type(event.type);
    row.set_host_enter(event.entered);
    if (event.returned % 8 != 0) row.set_host_return(event.returned);
    for (const std::size_t awaited : event.wait_list) row.add_wait_list(awaited);
    if (!event.seen_done) continue;
    if (*event.seen_done % 8 != 0) row.set_host_done(*event.seen_done);
    if (event.counters[kQueued].has_value()) row.set_queued(event.counters[kQueued].value);
    if (event.counters[kSubmit].has_value()) row.set_submit(event.counters[kSubmit].value);
    row.set_start(event.counters[kStart].value);
    row.set_end(event.counters[kEnd].value);
  }
}

void add_user_event(const StoryEvent& event, std::size_t index, Timeline& timeline) {
  add_at(timeline, event.returned).mutable_call()->set_kind(v1::Call::KIND_CREATE_USER_EVENT);
  v1::Call& call = *add_at(timeline, event.ends).mutable_call();
  call.set_kind(v1::Call::KIND_SET_USER_EVENT);
  call.add_events(reference_to(index));
}

void add_command(const StoryEvent& event, std::size_t index, Timeline& timeline) {
  v1::Shape& shape = *add_at(timeline, event.returned).mutable_shape();
  shape.set_command_type(event.type);
  shape.set_queue(event.queue + 1);
  shape.set_event(event.sampled ? v1::Shape::EVENT_PROGRAM : v1::Shape::EVENT_NONE);
  v1::Enqueue& enqueue = *add_at(timeline, event.returned).mutable_enqueue();
  enqueue.set_duration(event.returned - event.entered);
  for (const std::size_t awaited : event.wait_list) enqueue.add_wait_list(reference_to(awaited));
  if (!event.seen_done) return;

  // QUEUED stays absolute until the records are in order.
  v1::Completion& completion = *add_at(timeline, *event.seen_done).mutable_completion();
  completion.set_event(reference_to(index));
  DeviceTime previous = 0;
  for (const Counter counter : kAllCounters) {
    const Reading& reading = event.counters[counter];
    completion.add_counters(device_gap(std::exchange(previous, reading.value), reading.value));
    completion.add_results(reading.error);
    const unsigned unwritten = reading.state == Reading::State::kUnwritten ? 1U << counter : 0;
    completion.set_unwritten(completion.unwritten() | unwritten);
  }
}

void add_call(const StoryCall& call, v1::Record& record) {
  const std::uint64_t duration = call.returned - call.entered;
  if (call.kind == StoryCall::Kind::kTimer) {
    v1::TimerSample& sample = *record.mutable_timer_sample();
    sample.set_device(call.subject + 1);
    sample.set_duration(duration);
    sample.set_device_time(call.answer);
  } else if (call.kind == StoryCall::Kind::kQuery) {
    v1::ProfilingQuery& query = *record.mutable_profiling_query();
    query.set_event(reference_to(call.subject));
    query.set_counter(kEnd);
    query.set_duration(duration);
    query.set_value(call.answer);
  } else if (call.kind == StoryCall::Kind::kFinish) {
    record.mutable_call()->set_kind(v1::Call::KIND_FINISH);
    record.mutable_call()->set_duration(duration);
    record.mutable_call()->set_queue(call.subject + 1);
  } else {
    record.mutable_call()->set_kind(v1::Call::KIND_WAIT);
    record.mutable_call()->set_duration(duration);
    record.mutable_call()->add_events(reference_to(call.subject));
  }
}

void add_timeline(const Story& story, v1::Chunk& chunk) {
  Timeline timeline;
  for (const StoryCall& call : story.calls) add_call(call, add_at(timeline, call.returned));
  for (std::size_t index = 0; index < story.events.size(); ++index) {
    const StoryEvent& event = story.events[index];
    (event.user_event ? add_user_event : add_command)(event, index, timeline);
  }

  std::uint64_t last_time = timeline.begin()->first;
  DeviceTime last_queued = 0;
  chunk.set_start_time(last_time);
  for (auto& [time, record] : timeline) {
    record.set_time_delta(time - std::exchange(last_time, time));
    if (record.has_completion()) {
      const DeviceTime queued = record.completion().counters(kQueued);
      record.mutable_completion()->set_counters(
          kQueued, device_gap(std::exchange(last_queued, queued), queued));
    }
    *chunk.add_records() = std::move(record);
  }
}

}  // namespace

std::string trace_of(const Story& story) {
  v1::Chunk chunk;
  add_definitions(story, chunk);
  (story.as_table ? add_rows : add_timeline)(story, chunk);
  return encode_header(v1::ENDING_CLOSED, 0) + encode_chunk(chunk);
}

}  // namespace clwitness::fuzz
