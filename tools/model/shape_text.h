#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tools/model/trace_info.h"

// What tells commands apart, as every output writes it. Each is empty for what is unknown.
namespace clwitness {

// "512x512".
std::string size_text(std::span<const std::uint64_t> sizes);

// The first eight hexadecimal digits of a program's hash.
std::string hash_text(std::uint64_t program);

// Its defines, or else its hash.
std::string program_text(const Variant& variant);

// "solver.py:42", or "libfft.so+0x1a2b" without debug information.
std::string call_site_text(const CallSite& site);

}  // namespace clwitness
