#pragma once

#include "tools/bench/measurement.h"
#include "tools/render/document.h"

namespace clwitness::bench {

struct BenchOptions {
  std::vector<std::string> paths;  // captures, and directories of them
  live::DeviceChoice devices;
  std::string local;  // "16x16", "auto", or empty for the captured one
  live::Nanoseconds timeout = 0;
  std::filesystem::path reproducer;
};

struct Trial {
  Sizes local;
  Measurement measured;
  std::string trouble;  // why it has no time, as a phrase
};

// One capture on one device.
struct DeviceTrials {
  std::size_t device = 0;
  Trial first;                // as captured, or as asked
  std::vector<Trial> others;  // of `--local auto`
  std::string untried;        // why that tried none
};

// It leaves out the contents, which may take gigabytes.
struct BenchedCapture {
  std::filesystem::path file;
  std::string kernel;
  std::uint64_t program = 0;
  Sizes global;
  Sizes local;
  live::Nanoseconds wait = 0;  // of the program, for the captured launch
  std::string refusal;
  bool changes_memory = false;
  bool takes_local_memory = false;
  std::vector<DeviceTrials> devices;  // fastest first, and those with trouble last

  bool was_timed() const { return !devices.empty() && devices.front().first.trouble.empty(); }
};

struct BenchResult {
  std::vector<live::LiveDevice> devices;
  std::vector<BenchedCapture> captures;  // dearest launch first
  std::string reproducer;                // a sentence on the one that was written
};

BenchResult run_bench(const BenchOptions& options);

Document bench_document(const BenchResult& result);

// Throws an InputError now for what would otherwise fail after the runs. Empty is for none.
void validate_reproducer(const std::filesystem::path& source);

// Writes FILE.c, FILE.data and FILE.md for the capture on which the devices differ most, or else
// for the dearest. Returns a sentence on that.
std::string write_reproducer(const std::filesystem::path& source, const BenchResult& result);

}  // namespace clwitness::bench
