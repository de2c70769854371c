#pragma once

#include <uv.h>

#include <string>
#include <vector>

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

}  // namespace clwitness::os
