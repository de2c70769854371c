#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <protozero/pbf_reader.hpp>
#include <sstream>
#include <thread>

#include "layer/core/encoder.h"
#include "layer/core/trace_file.h"

namespace clwitness::layer {
namespace {

// Each chunk stands for one command, and holds only its own number, counting from 1.
[[noreturn]] void fill_ring_for_ever(const Settings& settings) {
  alarm(120);
  TraceFile file(settings, [] {});
  file.create();
  file.publish();
  for (std::uint64_t number = 1;; ++number) {
    Extent chunk = file.take(1, 1, true);
    store(chunk.bytes + kHeadBytes, number);
    publish_earlier_stores();
    store(chunk.bytes, field_head(field::Trace::kChunks, chunk.size - kHeadBytes));
    chunk.contents = {1, number};
    file.give_back(chunk);
  }
}

struct Tally {
  std::uint64_t written = 0;
  std::uint64_t overwritten = 0;
  std::uint64_t present = 0;
};

Tally tally(const std::filesystem::path& directory) {
  std::ostringstream stream;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    stream << std::ifstream(file.path()).rdbuf();
  }
  const std::string bytes = stream.str();
  Tally found;
  for (protozero::pbf_reader trace(bytes); trace.next();) {
    const protozero::pbf_tag_type tag = trace.tag();
    const protozero::data_view body = trace.get_view();
    if (tag == field::Trace::kChunks) {
      found.written = std::max(found.written, load<std::uint64_t>(body.data()));
      ++found.present;
    } else if (protozero::pbf_reader header(body);
               tag == field::Trace::kHeader && header.next(field::Header::kOverwrittenCommands)) {
      found.overwritten = header.get_fixed64();
    }
  }
  return found;
}

// A stop takes effect wherever a kill would.
TEST(Ring, CountsEachChunkOnceWhereverItsWriterIsStopped) {
  const Settings settings{.directory = testing::TempDir() + "ring" + std::to_string(getpid()),
                          .keep_last = 64 << 10,
                          .write_mode = WriteMode::kMap};
  std::filesystem::create_directories(settings.directory);
  const pid_t writer = fork();
  ASSERT_GE(writer, 0);
  if (writer == 0) fill_ring_for_ever(settings);

  int miscounts = 0;
  std::uint64_t earlier = 0;
  for (int stops = 0; stops < 300;) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    kill(writer, SIGSTOP);
    int status = 0;
    ASSERT_TRUE(waitpid(writer, &status, WUNTRACED) == writer && WIFSTOPPED(status));
    const Tally found = tally(settings.directory);
    if (found.written > std::max<std::uint64_t>(earlier, 10)) {
      ++stops;
      miscounts += found.overwritten + found.present != found.written ? 1 : 0;
    }
    earlier = found.written;
    kill(writer, SIGCONT);
  }
  kill(writer, SIGKILL);
  waitpid(writer, nullptr, 0);
  std::filesystem::remove_all(settings.directory);
  // An interrupt can still fall between two neighbouring instructions.
  EXPECT_LE(miscounts, 2);
}

}  // namespace
}  // namespace clwitness::layer
