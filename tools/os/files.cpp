#include "tools/os/files.h"

#include <algorithm>

#include "tools/os/libuv.h"

namespace clwitness::os {
namespace {

namespace fs = std::filesystem;

// A descriptor, or one of libuv's errors.
int open_descriptor(const fs::path& path, int flags) {
  FileRequest request;
  return uv_fs_open(nullptr, &request, path.string().c_str(), flags, 0666, nullptr);
}

std::FILE* writing_stream(int descriptor) {
  std::FILE* stream = fdopen(checked(descriptor), "wb");
  if (stream == nullptr) throw std::bad_alloc();
  return stream;
}

}  // namespace

std::FILE* open_for_writing(const fs::path& path) {
  return writing_stream(open_descriptor(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC));
}

std::FILE* create_new_file(const fs::path& path) {
  const int descriptor = open_descriptor(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL);
  return descriptor == UV_EEXIST ? nullptr : writing_stream(descriptor);
}

void replace_file(const fs::path& from, const fs::path& to) {
  FileRequest request;
  checked(uv_fs_rename(nullptr, &request, from.string().c_str(), to.string().c_str(), nullptr));
}

fs::path make_unique_directory(const fs::path& parent, std::string_view prefix) {
  FileRequest request;
  const std::string pattern = (parent / prefix).string() + "XXXXXX";
  checked(uv_fs_mkdtemp(nullptr, &request, pattern.c_str(), nullptr));
  return request.path;
}

void require_writable_directory(const fs::path& directory) {
  FileRequest request;
  checked(uv_fs_access(nullptr, &request, directory.string().c_str(), W_OK | X_OK, nullptr));
}

bool is_terminal(std::FILE* stream) { return uv_guess_handle(fileno(stream)) == UV_TTY; }

// Without the flag a named pipe would stall the open.
ReadableFile::ReadableFile(const fs::path& path)
    : descriptor_(checked(open_descriptor(path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK))) {
  FileRequest request;
  if (uv_fs_fstat(nullptr, &request, descriptor_, nullptr) != 0 ||
      (request.statbuf.st_mode & S_IFMT) != S_IFREG) {
    close_descriptor(descriptor_);
    throw Error("not a regular file");
  }
  size_ = request.statbuf.st_size;
}

ReadableFile::~ReadableFile() { close_descriptor(descriptor_); }

std::size_t ReadableFile::read(std::uint64_t offset, std::span<char> bytes) const {
  constexpr std::size_t kLongestRead = 1U << 30;
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    FileRequest request;
    const uv_buf_t rest =
        uv_buf_init(&bytes[filled], std::min(bytes.size() - filled, kLongestRead));
    const int got = uv_fs_read(nullptr, &request, descriptor_, &rest, 1,
                               static_cast<std::int64_t>(offset + filled), nullptr);
    if (got == 0) break;
    if (got != UV_EINTR) filled += checked(got);
  }
  return filled;
}

}  // namespace clwitness::os
