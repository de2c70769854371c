#pragma once

#include <memory>

#include "tools/base/output_file.h"
#include "tools/export/exporter.h"

namespace clwitness {

// A Perfetto trace on the host's clock: calls on their threads, commands on their queues, an arrow
// from each enqueue call to its command, and the findings.
std::unique_ptr<Exporter> timeline_exporter(OutputFile& output);

}  // namespace clwitness
