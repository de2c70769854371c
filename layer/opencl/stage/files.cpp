#include "layer/opencl/stage/files.h"

#include <cerrno>
#include <cstdio>
#include <memory>

#include "layer/os/process.h"

namespace clwitness::layer {

std::optional<std::string> read_file(const std::string& path, std::size_t most_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (!file) return std::nullopt;
  std::string text;
  char block[4096];
  while (const std::size_t size = std::fread(block, 1, sizeof block, file.get())) {
    if (text.append(block, size).size() > most_bytes) return std::nullopt;
  }
  return std::ferror(file.get()) == 0 ? std::optional(std::move(text)) : std::nullopt;
}

os::Error write_private_file(const std::string& path, std::string_view bytes, bool replace) {
  if (bytes.size() > os::file_size_limit()) return EFBIG;
  os::File file;
  os::Error error = os::make_directories(path.substr(0, path.rfind('/')));
  const std::string part = path + "." + std::to_string(os::thread_id()) + ".part";
  if (error == 0) error = file.create(part, os::Readers::kOwner);
  if (error != 0) return error;
  error = file.write(0, bytes);
  if (error == 0 && replace) std::remove(path.c_str());
  if (error == 0) error = file.rename(path);
  if (error != 0) file.remove();
  file.close();
  return error;
}

}  // namespace clwitness::layer
