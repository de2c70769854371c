#include "tools/trace/input_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <random>

#include "tools/base/error.h"
#include "tools/os/files.h"

namespace clwitness {

struct InputFile::Source {
  // A substitute lives on as an open file without a name, which not even a kill leaves behind.
  Source(const std::filesystem::path& path, bool is_substitute) try
      : file(path), substitute(is_substitute) {
    if (substitute) std::filesystem::remove(path);
  } catch (const os::Error& error) {
    throw InputError(error.what());
  }

  os::ReadableFile file;
  bool substitute;
};

namespace {

struct Substitutes {
  std::mutex mutex;
  std::map<std::filesystem::path, std::shared_ptr<InputFile::Source>> by_path;
};

Substitutes& substitutes() {
  static Substitutes all;
  return all;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) {
  const std::scoped_lock lock(substitutes().mutex);
  const auto found = substitutes().by_path.find(path);
  source_ =
      found != substitutes().by_path.end() ? found->second : std::make_shared<Source>(path, false);
}

void InputFile::substitute(const std::filesystem::path& path,
                           const std::function<void(const std::filesystem::path&)>& write) {
  std::random_device random;
  const auto copy = std::filesystem::temp_directory_path() /
                    fmt::format("clwitness-{:08x}{:08x}", random(), random());
  write(copy);
  const std::scoped_lock lock(substitutes().mutex);
  substitutes().by_path.emplace(path, std::make_shared<Source>(copy, true));
}

bool InputFile::is_substitute() const { return source_->substitute; }

std::uint64_t InputFile::size() const { return source_->file.size(); }

std::string_view InputFile::read(std::uint64_t offset, std::uint64_t count) {
  count = std::min(count, size() - std::min(offset, size()));
  if (buffer_.size() < count) buffer_.resize(count);
  return {buffer_.data(), source_->file.read(offset, std::span(buffer_).first(count))};
}

}  // namespace clwitness
