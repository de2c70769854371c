#include "tools/bench/capture_reader.h"

#define XXH_INLINE_ALL
#include <gtest/gtest.h>
#include <unistd.h>
#include <xxhash.h>

#include <fstream>
#include <functional>
#include <sstream>

#include "tools/base/error.h"

namespace clwitness::bench {
namespace {

constexpr char kKept[] = CLWITNESS_TEST_DATA "/captures/tiles.clwc";

// Empty if it opens.
std::string error_of(const std::string& bytes) {
  const std::string file = testing::TempDir() + std::to_string(getpid()) + ".clwc";
  std::ofstream(file, std::ios::binary) << bytes;
  std::string message;
  try {
    read_capture(file);
  } catch (const InputError& error) {
    message = error.what();
  }
  std::filesystem::remove(file);
  return message;
}

// With a checksum that is right.
std::string edited(const std::function<void(Capture&)>& edit) {
  Capture capture = read_capture(kKept);
  edit(capture);
  std::string bytes = capture.SerializeAsString() + '\x79';
  const std::uint64_t sum = XXH3_64bits(bytes.data(), bytes.size());
  return bytes.append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

TEST(CaptureReader, OpensFormat1) {
  const Capture capture = read_capture(kKept);
  EXPECT_EQ(capture.kernel(), "tiles");
  EXPECT_EQ(capture.global_size(0), 32U);
  EXPECT_EQ(capture.local_size(0), 8U);
  EXPECT_TRUE(capture.repeated());
  EXPECT_EQ(capture.memory(0).before(), std::string(128, '\0'));
  EXPECT_EQ(contents_after(capture.memory(0))[124], 7);
}

TEST(CaptureReader, RefusesEveryCutAndEveryChangedByte) {
  std::ostringstream text;
  text << std::ifstream(kKept, std::ios::binary).rdbuf();
  const std::string whole = text.str();
  ASSERT_EQ(error_of(whole), "");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    for (const std::string& bytes : {changed, whole.substr(0, at)}) {
      EXPECT_NE(error_of(bytes).find(at < 19 ? "not a capture" : "damaged"), whole.npos) << at;
    }
  }
}

TEST(CaptureReader, RefusesPartsThatDoNotFitAndLaterFormats) {
  EXPECT_EQ(error_of(edited([](Capture&) {})), "");
  const std::function<void(Capture&)> edits[] = {
      [](Capture& c) { c.mutable_arguments(0)->set_memory(2); },
      [](Capture& c) { c.mutable_arguments(0)->set_offset(128); },
      [](Capture& c) { c.add_arguments()->set_value("longer than its size"); },
      [](Capture& c) { c.add_arguments()->add_sampler(1); },
      [](Capture& c) { c.mutable_memory(0)->set_parent(1); },
      [](Capture& c) { c.mutable_memory(0)->set_size(129); },
      [](Capture& c) { c.mutable_memory(0)->set_after("short"); },
      [](Capture& c) { c.mutable_memory(0)->set_kind(Capture::Memory::IMAGE); },
      [](Capture& c) { c.add_local_size(1); },
      [](Capture& c) { c.set_global_size(0, 0); },
      [](Capture& c) { c.clear_units(); }};
  for (const auto& edit : edits) {
    EXPECT_NE(error_of(edited(edit)).find("do not fit"), std::string::npos) << &edit - edits;
  }
  EXPECT_NE(error_of(edited([](Capture& c) { c.set_version(2); })).find("format is 2"),
            std::string::npos);
}

}  // namespace
}  // namespace clwitness::bench
