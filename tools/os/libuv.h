#pragma once

#include <uv.h>

#include <array>

#include "tools/os/environment.h"
#include "tools/os/error.h"

// For this folder alone: uv.h brings in the system's headers.
namespace clwitness::os {

std::string error_text(int libuv_error);

// Throws Error when `result` is one of libuv's errors.
template <typename Result>
Result checked(Result result) {
  if (result < 0) throw Error(error_text(static_cast<int>(result)));
  return result;
}

// A file operation that is carried out at once.
struct FileRequest : uv_fs_t {
  FileRequest() : uv_fs_t{} {}
  FileRequest(const FileRequest&) = delete;
  FileRequest& operator=(const FileRequest&) = delete;
  ~FileRequest() { uv_fs_req_cleanup(this); }
};

// An argv or envp that points into `words`.
inline std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

inline void close_descriptor(uv_file descriptor) {
  FileRequest request;
  uv_fs_close(nullptr, &request, descriptor, nullptr);
}

// Starts a child with these as its standard streams; -1 for none. Returns libuv's result.
inline int spawn(uv_loop_t* loop, uv_process_t* process, std::vector<std::string> command,
                 const EnvironmentChanges& changes, std::array<uv_file, 3> descriptors,
                 uv_exit_cb on_exit, unsigned flags = 0) {
  std::vector<std::string> variables = environment_with(changes);
  std::vector<char*> arguments = null_terminated(command);
  std::vector<char*> environment = null_terminated(variables);
  std::array<uv_stdio_container_t, 3> streams{};
  for (std::size_t i = 0; i < streams.size(); ++i) {
    streams[i] = {descriptors[i] >= 0 ? UV_INHERIT_FD : UV_IGNORE, {.fd = descriptors[i]}};
  }
  const uv_process_options_t options{.exit_cb = on_exit,
                                     .file = arguments.front(),
                                     .args = arguments.data(),
                                     .env = environment.data(),
                                     .flags = flags,
                                     .stdio_count = streams.size(),
                                     .stdio = streams.data()};
  return uv_spawn(loop, process, &options);
}

}  // namespace clwitness::os
