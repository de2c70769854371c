#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/import/row.h"

// Tools name a command after its kernel or its API call, and add sizes to the name.
namespace clwitness {

// Sets the row's type, name and sizes from a name such as "blur GWS[ 512 x 512 ]",
// "clEnqueueReadBuffer" or "zeCommandListAppendMemoryCopy(M2D)[4096]".
void describe_by_name(std::string_view name, Row& row);

// Whether the name is that of an OpenCL or Level Zero call, rather than a kernel's.
bool names_api_call(std::string_view name);

// Such a command is in a list, whose commands overlap unless a barrier parts them.
bool names_level_zero_call(std::string_view name);

// The numbers of "512x512" or "4; 1; 1". Empty for anything else.
std::vector<std::uint64_t> parse_work_size(std::string_view text);

}  // namespace clwitness
