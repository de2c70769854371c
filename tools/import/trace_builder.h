#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "tools/import/layouts.h"

namespace clwitness {

// Writes the rows that `read` gives as a trace. Returns its provenance, with notes added on what
// the rows as a whole show.
Provenance build_trace(const std::filesystem::path& trace, const std::string& table_name,
                       const std::function<Provenance(const RowConsumer&)>& read);

}  // namespace clwitness
