#include "tools/model/shape_text.h"

#include <fmt/format.h>

#include "tools/model/kernel_name.h"

namespace clwitness {
namespace {

// The path may be another system's.
std::string last_component(const std::string& path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

}  // namespace

std::string size_text(std::span<const std::uint64_t> sizes) {
  return fmt::format("{}", fmt::join(sizes, "x"));
}

std::string hash_text(std::uint64_t program) {
  return program != 0 ? fmt::format("{:08x}", program >> 32) : "";
}

std::string program_text(const Variant& variant) {
  return variant.defines.empty() ? hash_text(variant.program) : variant.defines;
}

std::string call_site_text(const CallSite& site) {
  if (!site.file.empty()) return fmt::format("{}:{}", last_component(site.file), site.line);
  if (site.module.empty()) return short_name(site.function);
  return fmt::format("{}+{:#x}", last_component(site.module), site.address);
}

}  // namespace clwitness
