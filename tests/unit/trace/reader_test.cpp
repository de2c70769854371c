#include "tools/trace/reader.h"

#include <fmt/core.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tools/base/text.h"
#include "tools/model/error_name.h"
#include "tools/trace/fields.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {
namespace {

constexpr const char* kPreamble = R"(
  records { device { id: 1 name: "gpu" } }
  records { queue { id: 1 device: 1 profiling: PROFILING_FORCED } }
  records { shape { slot: 0 queue: 1 command_type: 4592 event: EVENT_ADDED } }
  records { shape { slot: 1 queue: 1 command_type: 4592 } })";

struct Collector {
  Table table;
  TraceInfo info = table.info;
  std::vector<RegionSpan> spans = table.region_spans;
  std::vector<Command> commands;
};

Collector read_chunks(const std::vector<std::string>& chunks,
                      const std::string& header = encode_header(v1::ENDING_CLOSED, 0)) {
  const std::string path = testing::TempDir() + "reader_test." + std::to_string(getpid()) +
                           testing::UnitTest::GetInstance()->current_test_info()->name();
  OutputFile file(path);
  file.write(header);
  for (const std::string& text : chunks) {
    v1::Chunk chunk;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &chunk));
    file.write(encode_chunk(chunk));
  }
  file.commit();
  Collector collector{read_trace(path)};
  for (CommandId id = 0; id < collector.table.commands.size; ++id) {
    collector.commands.push_back(collector.table.command(id));
  }
  std::filesystem::remove(path);
  return collector;
}

TEST(Reader, KeepsZeroFailedUnwrittenAndAbsentApart) {
  const Collector trace = read_chunks({std::string(kPreamble) + R"(
    records { time_delta: 100 enqueue { duration: 30 } }
    records { time_delta: 50 completion { event: 2 counters: [0, 0, 0, -1] results: [0, -7, 0, 0] unwritten: 4 } })"});
  ASSERT_EQ(trace.commands.size(), 1);
  const Command& command = trace.commands[0];
  EXPECT_EQ(command.entered, 70);
  EXPECT_EQ(command.seen_done, 150);
  EXPECT_TRUE(command.counters[kQueued].has_value());
  EXPECT_EQ(command.counters[kSubmit].error, -7);
  EXPECT_EQ(command.counters[kStart].state, Reading::State::kUnwritten);
  EXPECT_EQ(command.counters[kEnd].value, UINT64_MAX);
  EXPECT_EQ(command.counters[kComplete].state, Reading::State::kAbsent);
}

TEST(Reader, MergesWritersByTimeAndResolvesReferencesBetweenThem) {
  const Collector trace = read_chunks(
      {R"(writer: 1 start_time: 200 thread: 8 records { completion { event: 1 counters: [5, 1, 1, 1] } })",
       std::string(kPreamble) + "thread: 7 records { time_delta: 100 enqueue {} }"});
  ASSERT_EQ(trace.commands.size(), 1);
  EXPECT_EQ(trace.commands[0].thread, 7);
  EXPECT_EQ(trace.commands[0].seen_done, 200);
  EXPECT_EQ(trace.commands[0].counters[kEnd].value, 8);
}

TEST(Reader, AFinishImpliesOnlyWhatWasEnqueuedBeforeItBegan) {
  const Collector trace = read_chunks(
      {std::string(kPreamble) + R"(records { time_delta: 10 enqueue { shape: 1 } }
                                  records { time_delta: 40 enqueue { shape: 1 } })",
       "writer: 1 start_time: 90 records { call { kind: KIND_FINISH queue: 1 duration: 70 } }"});
  ASSERT_EQ(trace.commands.size(), 2);
  EXPECT_EQ(trace.commands[0].implied_done, 90);
  EXPECT_FALSE(is_known(trace.commands[0].seen_done));
  EXPECT_FALSE(is_known(trace.commands[1].implied_done));
}

TEST(Reader, OnlyABlockingReadOrMapImpliesThatEarlierCommandsAreOver) {
  for (const auto& [type, implies] : {std::pair(0x11F3, true), {0x11FB, true}, {0x11F4, false}}) {
    const Collector trace = read_chunks({fmt::format(
        "{} records {{ shape {{ slot: 2 queue: 1 command_type: {} blocking: true }} }}"
        "records {{ enqueue {{ shape: 1 }} }} records {{ time_delta: 9 enqueue {{ shape: 2 }} }}",
        kPreamble, type)});
    EXPECT_EQ(is_known(trace.commands.at(0).implied_done), implies) << type;
  }
}

TEST(Reader, AUserEventReleasesItsCommandsWhenItsCallIsEntered) {
  const Collector trace = read_chunks({std::string(kPreamble) + R"(
    records { call { kind: KIND_CREATE_USER_EVENT } }
    records { time_delta: 10 enqueue { wait_list: 2 } }
    records { time_delta: 90 call { kind: KIND_SET_USER_EVENT events: 4 duration: 5 } })"});
  ASSERT_EQ(trace.commands.size(), 1);
  EXPECT_EQ(trace.commands[0].released, 95);
  EXPECT_EQ(trace.commands[0].outcome, Outcome::kPending);
}

TEST(Reader, ACommandThatOutlastsManyOthersIsStillTimed) {
  constexpr int kPerChunk = 20'000;
  std::string others;
  for (int i = 0; i < kPerChunk; ++i) others += "records { time_delta: 1 enqueue { shape: 1 } }";
  const Collector trace =
      read_chunks({std::string(kPreamble) + "records { enqueue {} }" + others,
                   std::string(kPreamble) + "sequence: 1 first_event: 20001 start_time: 20000 " +
                       others + "records { completion { event: 1 counters: [5, 1, 1, 1] } }"});
  EXPECT_EQ(trace.info.commands.timed, 1);
  EXPECT_EQ(trace.info.commands.untimed, 2 * kPerChunk);
  EXPECT_EQ(trace.commands.size(), 2 * kPerChunk + 1);
}

TEST(Reader, AQueueThatChangesKeepsItsShapeSlots) {
  const Collector trace = read_chunks({std::string(kPreamble) + R"(
    records { enqueue {} }
    records { queue { id: 1 device: 1 properties: 1 } }
    records { enqueue {} })"});
  EXPECT_TRUE(trace.commands.at(0).shape->queue.in_order);
  EXPECT_FALSE(trace.commands.at(1).shape->queue.in_order);
}

TEST(Reader, AQueryKeepsTheDriversAnswerBesideTheRepairs) {
  const Collector trace = read_chunks({std::string(kPreamble) + R"(
    records { enqueue {} }
    records { profiling_query { event: 2 counter: 3 value: 41 delivered: 0 } })"});
  EXPECT_EQ(trace.table.query(0).answer.value, 41);
  EXPECT_EQ(trace.table.query(0).delivered, 0);
}

TEST(Fields, ReadsRepeatedFieldsPackedOrNot) {
  const Fields fields("\x12\x02\x05\x06\x08\x03\x10\x07");
  std::vector<std::uint64_t> values;
  fields.for_each(2, [&](std::uint64_t value) { values.push_back(value); });
  EXPECT_EQ(values, (std::vector<std::uint64_t>{5, 6, 7}));
  EXPECT_EQ(fields.sint32(1), -2);
  EXPECT_THROW(Fields("\x12\x02\x05"), protozero::exception);
}

TEST(ErrorName, IsThatOfAnErrorAndNotOfAnotherConstant) {
  EXPECT_EQ(error_name(-1), "CL_DEVICE_NOT_FOUND");
  EXPECT_EQ(error_name(-72), "CL_MAX_SIZE_RESTRICTION_EXCEEDED");
  EXPECT_EQ(error_name(-9999), "error -9999");
}

TEST(Text, BytesFromAProgramCannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff\xc3\xa9"), "a\\x1b[2J\\x0a\\xff\xc3\xa9");
  EXPECT_EQ(valid_utf8("\n\xed\xa0\x80"), "\n\\xed\\xa0\\x80");
}

TEST(Reader, RegionsNestAndEndWithTheTrace) {
  const Collector trace = read_chunks({std::string(kPreamble) + R"(
    records { time_delta: 10 regions { names: ["step", "solve"] } }
    records { time_delta: 10 regions { names: ["step", "solve"] } }
    records { time_delta: 10 enqueue { shape: 1 } }
    records { time_delta: 10 regions { names: ["step"] } }
    records { time_delta: 10 enqueue { shape: 1 } })"});
  ASSERT_EQ(trace.spans.size(), 2);
  EXPECT_EQ(region_path(trace.info, trace.commands.at(0).region), "step/solve");
  EXPECT_EQ(region_path(trace.info, trace.commands.at(1).region), "step");
  EXPECT_EQ(trace.spans[0].left - trace.spans[0].entered, 30);
  EXPECT_EQ(trace.spans[1].left - trace.spans[1].entered, 40);
}

TEST(Reader, ReadsClocksInTheirOwnUnits) {
  const Collector trace = read_chunks({R"(
    records { process { clocks { id: 7 kind: KIND_BOOTTIME unit_numerator: 125 unit_denominator: 3 } } }
    records { clock_snapshot { readings { clock: 7 value: 300000000000000003 } } })"});
  EXPECT_EQ(trace.table.snapshots.at(0).boottime, 12'500'000'000'000'000'125U);
}

TEST(Reader, CountsTheCommandsOfDevicesPastTheLimit) {
  std::string chunk;
  for (int id = 1; id <= 300; ++id) {
    chunk += fmt::format(
        "records {{ device {{ id: {0} }} }} records {{ queue {{ id: {0} device: {0} }} }}"
        "records {{ shape {{ queue: {0} }} }} records {{ enqueue {{}} }}",
        id);
  }
  const Collector trace = read_chunks({chunk});
  EXPECT_EQ(trace.info.devices.size(), 256);
  EXPECT_EQ(trace.info.commands.untimed, 300);
  EXPECT_TRUE(trace.info.integrity.devices_left_out);
}

std::string open_ring_header(std::uint64_t overwritten_commands, std::uint64_t overwritten_until) {
  v1::Trace trace;
  v1::Header& header = *trace.mutable_header();
  header.set_magic("clwitness trace");
  header.set_major_version(1);
  header.set_ring_size(1 << 20);
  header.set_overwritten_commands(overwritten_commands);
  header.set_overwritten_until(overwritten_until);
  return trace.SerializeAsString();
}

std::string ring_chunk(int sequence, int first_event, int start_time) {
  return fmt::format("sequence: {} first_event: {} start_time: {} {} {}", sequence, first_event,
                     start_time, kPreamble,
                     "records { time_delta: 10 enqueue { shape: 1 } } records { time_delta: 10 "
                     "enqueue { shape: 1 } }");
}

TEST(Reader, WhatARingOverwroteIsLostAndNoDamage) {
  const Collector trace =
      read_chunks({ring_chunk(6, 42, 200), ring_chunk(5, 40, 100)}, open_ring_header(40, 115));
  EXPECT_EQ(trace.commands.size(), 3);
  EXPECT_EQ(trace.info.commands.lost, 41);
  EXPECT_EQ(trace.info.integrity.damaged_parts, 0);
}

TEST(Reader, ARingIsReadUpToAChunkThatItsCopyMissed) {
  const Collector trace =
      read_chunks({ring_chunk(7, 44, 300), ring_chunk(5, 40, 100)}, open_ring_header(40, 90));
  EXPECT_EQ(trace.commands.size(), 2);
}

}  // namespace
}  // namespace clwitness
