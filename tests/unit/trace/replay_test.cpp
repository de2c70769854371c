#include "tools/trace/replay.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tools/base/text.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {
namespace {

constexpr const char* kPreamble = R"(
  records { device { id: 1 name: "gpu" } }
  records { queue { id: 1 device: 1 profiling: PROFILING_FORCED } }
  records { shape { slot: 0 queue: 1 command_type: 4592 event: EVENT_ADDED } }
  records { shape { slot: 1 queue: 1 command_type: 4592 } })";

struct Collector : TraceObserver {
  void on_command(const Command& command) override { commands.push_back(command); }
  std::vector<Command> commands;
  TraceInfo info;
};

Collector replayed(const std::vector<std::string>& chunks) {
  const std::string path = testing::TempDir() + "replay_test." + std::to_string(getpid());
  OutputFile file(path);
  file.write(encode_header(v1::ENDING_CLOSED, 0));
  for (const std::string& text : chunks) {
    v1::Chunk chunk;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &chunk));
    file.write(encode_chunk(chunk));
  }
  file.commit();
  Collector collector;
  collector.info = replay_trace(path, collector);
  std::filesystem::remove(path);
  return collector;
}

TEST(Replay, KeepsZeroFailedUnwrittenAndAbsentApart) {
  const Collector trace = replayed({std::string(kPreamble) + R"(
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

TEST(Replay, MergesWritersByTimeAndResolvesReferencesBetweenThem) {
  const Collector trace = replayed(
      {R"(writer: 1 start_time: 200 thread: 8 records { completion { event: 1 counters: [5, 1, 1, 1] } })",
       std::string(kPreamble) + "thread: 7 records { time_delta: 100 enqueue {} }"});
  ASSERT_EQ(trace.commands.size(), 1);
  EXPECT_EQ(trace.commands[0].thread, 7);
  EXPECT_EQ(trace.commands[0].seen_done, 200);
  EXPECT_EQ(trace.commands[0].counters[kEnd].value, 8);
}

TEST(Replay, AFinishImpliesOnlyWhatWasEnqueuedBeforeItBegan) {
  const Collector trace = replayed(
      {std::string(kPreamble) + R"(records { time_delta: 10 enqueue { shape: 1 } }
                                  records { time_delta: 40 enqueue { shape: 1 } })",
       "writer: 1 start_time: 90 records { call { kind: KIND_FINISH queue: 1 duration: 70 } }"});
  ASSERT_EQ(trace.commands.size(), 2);
  EXPECT_EQ(trace.commands[0].implied_done, 90);
  EXPECT_FALSE(is_known(trace.commands[0].seen_done));
  EXPECT_FALSE(is_known(trace.commands[1].implied_done));
}

TEST(Replay, AUserEventReleasesItsCommandsWhenItsCallIsEntered) {
  const Collector trace = replayed({std::string(kPreamble) + R"(
    records { call { kind: KIND_CREATE_USER_EVENT } }
    records { time_delta: 10 enqueue { wait_list: 2 } }
    records { time_delta: 90 call { kind: KIND_SET_USER_EVENT events: 4 duration: 5 } })"});
  ASSERT_EQ(trace.commands.size(), 1);
  EXPECT_EQ(trace.commands[0].released, 95);
  EXPECT_EQ(trace.commands[0].outcome, Outcome::kPending);
}

TEST(Replay, ACommandThatOutlastsTheWindowIsStillTimed) {
  constexpr int kPerChunk = 20'000;
  std::string others;
  for (int i = 0; i < kPerChunk; ++i) others += "records { time_delta: 1 enqueue { shape: 1 } }";
  const Collector trace =
      replayed({std::string(kPreamble) + "records { enqueue {} }" + others,
                std::string(kPreamble) + "sequence: 1 first_event: 20001 start_time: 20000 " +
                    others + "records { completion { event: 1 counters: [5, 1, 1, 1] } }"});
  EXPECT_EQ(trace.info.commands.timed, 1);
  EXPECT_EQ(trace.info.commands.untimed, 2 * kPerChunk);
  EXPECT_EQ(trace.commands.size(), 2 * kPerChunk + 1);
}

TEST(Text, BytesFromAProgramCannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff\xc3\xa9"), "a\\x1b[2J\\x0a\\xff\xc3\xa9");
  EXPECT_EQ(valid_utf8("\n\xed\xa0\x80"), "\n\\xed\\xa0\\x80");
}

}  // namespace
}  // namespace clwitness
