// The reader, on any bytes. An input is a trace file, so `clwitness check` can read a failure.

#include <algorithm>
#include <cstring>
#include <random>

#include "tests/fuzz/examine.h"
#include "tests/fuzz/story.h"
#include "tools/trace/framing.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace clwitness::fuzz {
namespace {

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Without this, almost every mutation would end at a checksum.
void renew_seals(std::uint8_t* data, std::size_t size) {
  constexpr std::uint32_t kChunkField = 2;
  const std::string_view file = as_text(data, size);
  for (std::size_t offset = 0; offset < size;) {
    const auto field = field_at(file.substr(offset));
    if (!field) return;
    const std::string_view body = file.substr(offset + field->head, field->body);
    if (field->number == kChunkField && body.size() >= kSealedFrom) {
      const std::uint64_t seal = seal_of(body.substr(kSealedFrom));
      std::memcpy(data + offset + field->head + 1, &seal, sizeof seal);
    }
    offset += field->size();
  }
}

std::size_t write_fresh_trace(std::uint8_t* data, std::size_t room, std::minstd_rand& random) {
  std::vector<std::uint8_t> choices(random() % 400);
  std::ranges::generate(choices, [&] { return random() >> 8; });
  return trace_of(tell_story(choices)).copy(reinterpret_cast<char*>(data), room);
}

}  // namespace
}  // namespace clwitness::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 64 == 0) return clwitness::fuzz::write_fresh_trace(data, room, random);
  // A mutation that keeps the size spoils no enclosing length.
  size = LLVMFuzzerMutate(data, size, random() % 2 == 0 && size > 0 ? size : room);
  if (random() % 16 != 0) clwitness::fuzz::renew_seals(data, size);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace clwitness::fuzz;
  const std::string_view trace = as_text(data, size);
  if (read_bytes(trace)) require(check_bytes(trace).has_value(), "what is read can be checked");
  return 0;
}
