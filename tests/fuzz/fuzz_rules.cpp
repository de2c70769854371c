// The reader and the rules, on well-formed traces. No driver may crash them, and an honest one may
// never be proven faulty.
//
// CLWITNESS_FUZZ_KEEP=FILE saves the trace of each input, to look into a failure.

#include <cstdlib>
#include <fstream>

#include "tests/fuzz/examine.h"
#include "tests/fuzz/story.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace clwitness;
  const fuzz::Story story = fuzz::tell_story({data, size});
  const std::string trace = fuzz::trace_of(story);
  if (const char* file = std::getenv("CLWITNESS_FUZZ_KEEP")) std::ofstream(file) << trace;

  const std::optional<RunVerdict> run = fuzz::check_bytes(trace);
  fuzz::require(run && run->complete, "a well-formed trace is read whole");
  fuzz::require(!story.honest || run->verdict != Verdict::kFaulty,
                "an honest driver is never proven faulty");
  return 0;
}
