#pragma once

#include <filesystem>

#include "tools/table/table.h"

namespace clwitness {

// Fills in Variant::defines from what --keep-source left in the trace's directory, if anything.
void label_variants(Table& table, const std::filesystem::path& directory);

}  // namespace clwitness
