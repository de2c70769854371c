#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_repeated_builds(const Inquiry& inquiry) {
  const Build* worst = nullptr;
  Build all;
  std::uint64_t programs = 0;
  for (const auto& [program, build] : inquiry.so_far().builds) {
    if (build.repeats == 0) continue;
    if (worst == nullptr || build.repeated_time > worst->repeated_time) worst = &build;
    ++programs;
    all.repeats += build.repeats;
    all.repeated_time += build.repeated_time;
  }
  if (worst == nullptr) return;
  inquiry.report({.cost = all.repeated_time,
                  .gain = all.repeated_time,
                  .message = fmt::format(
                      "The same source is built {} with the same options, for {}.{}",
                      worst->count > 2    ? grouped(worst->count) + " times"
                      : worst->count == 2 ? "twice"
                                          : "again",
                      kernels_text(*worst),
                      programs > 1 ? fmt::format(" In all, {} builds of {} programs are repeats.",
                                                 grouped(all.repeats), grouped(programs))
                                   : ""),
                  .remedy = "Build it once, and keep the context, the program and its kernels.",
                  .time = worst->repeat});
}

}  // namespace

const Query kRepeatedBuild = {
    {"repeated-build", "One source is built again with the same options",
     "Even from a driver's cache a build takes milliseconds. One build is allowed for each device "
     "that ran the program, and the gain is the time of the others.",
     "Keep the context, the program and its kernels from one call to the next."},
    find_repeated_builds};

}  // namespace clwitness
