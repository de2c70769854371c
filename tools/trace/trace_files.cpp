#include "tools/trace/trace_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "tools/base/error.h"
#include "tools/trace/framing.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> traces_at(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw InputError(fmt::format("{}: {}", path.string(), error.message()));
  if (!fs::is_directory(status)) return {path};

  std::vector<fs::path> files;
  std::vector<fs::path> tables;
  for (const fs::path& file : fs::directory_iterator(path, error)) {
    if (file.extension() == ".clwt") files.push_back(file);
    if (file.extension() == ".csv" || file.extension() == ".tsv") tables.push_back(file);
  }
  if (files.empty()) files = std::move(tables);
  if (error) throw InputError(fmt::format("{}: {}", path.string(), error.message()));
  if (files.empty()) {
    throw InputError(fmt::format("{}: the directory holds no *.clwt file", path.string()));
  }
  // A process that was killed, or met a full disk, as it made its file must not hide the others.
  const auto is_empty = [&](const fs::path& file) { return fs::file_size(file, error) == 0; };
  if (!std::ranges::all_of(files, is_empty)) std::erase_if(files, is_empty);
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<fs::path> find_traces(const std::vector<std::string>& arguments) {
  std::vector<fs::path> files;
  std::set<std::string> seen;
  for (const std::string& argument : arguments) {
    for (const fs::path& file : traces_at(argument)) {
      std::error_code error;
      const fs::path identity = fs::canonical(file, error);
      if (error || seen.insert(identity.string()).second) files.push_back(file);
    }
  }
  return files;
}

bool is_trace(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  constexpr char kHeaderTag = '\n';
  std::string start(kMagic.size() + 8, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.front() == kHeaderTag && start.find(kMagic) != std::string::npos;
}

void refuse_to_overwrite_trace(const fs::path& output) {
  if (!is_trace(output)) return;
  throw InputError(fmt::format("{}: the output would overwrite this trace", output.string()));
}

std::uint64_t total_size(const std::vector<fs::path>& files) {
  std::uint64_t total = 0;
  for (const fs::path& file : files) {
    std::error_code error;
    const std::uint64_t size = fs::file_size(file, error);
    if (!error) total += size;
  }
  return total;
}

}  // namespace clwitness
