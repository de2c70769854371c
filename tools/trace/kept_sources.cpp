#include "tools/trace/kept_sources.h"

#include <boost/algorithm/string/trim.hpp>
#include <fstream>
#include <set>
#include <sstream>

#include "layer/opencl/capture/kept_source.h"
#include "tools/base/text.h"

namespace clwitness {
namespace {

// By name, each as it is shown: "BLOCK=16" or "FAST". One that is defined twice has both.
using Defines = std::map<std::string, std::string>;

std::optional<Defines> read_defines(const std::filesystem::path& file) {
  namespace kept = layer::capture;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  Defines defines;
  const auto define = [&](const std::string& definition, const char* separators) {
    const std::string name = definition.substr(0, definition.find_first_of(separators));
    const std::string value =
        boost::trim_copy(definition.substr(std::min(name.size() + 1, definition.size())));
    std::string& shown = defines[name];
    shown += shown.empty() ? name + (value.empty() ? "" : "=") + value : "," + value;
  };
  kept::for_each_line(text.str(), [&](std::string_view line, bool commented) {
    if (line.starts_with(kept::kOptionsLine)) {
      for (const std::string& option : kept::option_values(line, "-D")) define(option, "=");
    } else if (const auto rest = kept::directive(line, "define"); !commented && !rest.empty()) {
      define(std::string(rest.substr(0, std::min(rest.find("//"), rest.find("/*")))), " \t\r");
    }
  });
  return defines;
}

// A label for each of the programs, which are those of one kernel.
std::map<std::uint64_t, std::string> labels_of(const std::map<std::uint64_t, Defines>& programs) {
  std::map<std::string, std::size_t> uses;
  for (const auto& [hash, defines] : programs) {
    for (const auto& [name, shown] : defines) ++uses[shown];
  }
  std::map<std::uint64_t, std::string> labels;
  std::multiset<std::string> taken;
  for (const auto& [hash, defines] : programs) {
    std::string label;
    for (const auto& [name, shown] : defines) {
      if (uses[shown] < programs.size()) label += (label.empty() ? "" : " ") + shown;
    }
    taken.insert(labels[hash] = valid_utf8(label));
  }
  // Programs that differ in something else are still told apart by their hashes.
  std::erase_if(labels, [&](const auto& entry) { return taken.count(entry.second) > 1; });
  return labels;
}

}  // namespace

void label_variants(Table& table, const std::filesystem::path& directory) {
  std::map<const CommandKind*, std::map<std::uint32_t, std::uint64_t>> programs_by_variant;
  std::error_code ignored;
  const auto file_of = [&](auto hash) {
    return directory / layer::capture::kept_source_name(hash);
  };
  if (!std::filesystem::is_directory(file_of(0).parent_path(), ignored)) return;
  for (const Shape* shape : table.shapes()) {
    if (shape->program != 0) programs_by_variant[shape->kind][shape->variant] = shape->program;
  }
  for (const auto& [kind, variants] : programs_by_variant) {
    std::map<std::uint64_t, Defines> programs;
    for (const auto& [variant, hash] : variants) {
      if (programs.contains(hash)) continue;
      if (auto defines = read_defines(file_of(hash))) programs[hash] = std::move(*defines);
    }
    auto labels = labels_of(programs);
    for (const auto& [variant, hash] : variants) table.variants[variant].defines = labels[hash];
  }
}

}  // namespace clwitness
