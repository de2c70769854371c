#pragma once

#include <filesystem>
#include <span>

#include "tools/live/experiment.h"

namespace clwitness::live {

struct ReproducerRequest {
  std::filesystem::path source;  // empty when none is wanted
  std::string rule;              // empty for the gravest finding
  Nanoseconds time_limit = 0;

  // Throws an InputError now for what would otherwise fail after the runs, or cost someone a file.
  void validate() const;
};

std::filesystem::path report_path(std::filesystem::path source);

// Throws an InputError unless the file can be written, and is new or an earlier reproducer's.
void require_replaceable(const std::filesystem::path& file);

struct Reproducer {
  std::string obstacle;          // why one that was asked for was not made
  std::filesystem::path source;  // empty unless one was made
  std::string rule;
  std::size_t commands = 0;
  int shown = 0;
  int runs = 0;
};

// Whether two findings, from different runs, are about one fault.
bool is_same_fault(const Finding& a, const Finding& b);

// Shrinks one finding and writes both files. Findings like one of `wanted` come first, then the
// gravest.
Reproducer make_reproducer(const ReproducerRequest& request,
                           std::span<const Experiment> experiments, std::span<const Finding> wanted,
                           Runner& runner);

}  // namespace clwitness::live
