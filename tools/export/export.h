#pragma once

#include <functional>

#include "tools/base/output_file.h"
#include "tools/check/check.h"
#include "tools/check/selection.h"

// Each format is streamed into an output, which the caller commits.
namespace clwitness {

// Hands each trace in turn to a function, with the part of it to export.
using EachTrace =
    std::function<void(const std::function<void(const JudgedTrace&, const Selector&)>&)>;

enum class RowSyntax : std::uint8_t { kCsv, kJsonLines };

// One row a command. Importing the rows must not make a finding, so clocks that cannot be compared
// get different device labels.
void export_table(const EachTrace& each_trace, RowSyntax syntax, OutputFile& output);

// A Perfetto trace on the host's clock: calls on their threads, commands on their queues, an arrow
// from each enqueue call to its command, and the findings.
void export_timeline(const EachTrace& each_trace, OutputFile& output);

}  // namespace clwitness
