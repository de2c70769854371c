#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/base/output_file.h"
#include "tools/check/selection.h"

namespace clwitness {

enum class ExportFormat : std::uint8_t { kPerfetto, kCsv, kJsonLines };

// Streams the files into `output`, which the caller commits. Returns sentences on what the traces
// lack, since the exported data cannot show that.
std::vector<std::string> export_traces(const std::vector<std::filesystem::path>& files,
                                       ExportFormat format, const Selection& selection,
                                       OutputFile& output);

}  // namespace clwitness
