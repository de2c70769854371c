#pragma once

#include "tools/bench/bench.h"

namespace clwitness::bench {

// Throws an InputError now for what would otherwise fail after the runs. Empty is for none.
void validate_reproducer(const std::filesystem::path& source);

// Writes FILE.c, FILE.data and FILE.md for the capture on which the devices differ most, or else
// for the dearest. Returns a sentence on that.
std::string write_reproducer(const std::filesystem::path& source, const BenchResult& result);

}  // namespace clwitness::bench
