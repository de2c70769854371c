#pragma once

#include "tools/base/progress.h"
#include "tools/table/table.h"
#include "tools/trace/chunk_index.h"

namespace clwitness {

// Merges the writers' records by time, and resolves their slots, references and differences.
Table decode_records(InputFile& file, const ChunkIndex& index, Progress* progress);

}  // namespace clwitness
