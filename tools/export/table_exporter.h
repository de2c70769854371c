#pragma once

#include <memory>

#include "tools/export/exporter.h"
#include "tools/export/row_sink.h"

namespace clwitness {

// One row a command. Importing the rows must not make a finding, so clocks that cannot be compared
// get different device labels.
std::unique_ptr<Exporter> table_exporter(std::unique_ptr<RowSink> sink);

}  // namespace clwitness
