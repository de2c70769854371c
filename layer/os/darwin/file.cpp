#include "layer/os/file.h"

#include <sys/mount.h>

#include <cstdio>

#include "layer/os/posix/extensions.h"

namespace clwitness::layer::os {

bool rename_exclusively(const char* from, const char* to) {
  return renamex_np(from, to, RENAME_EXCL) == 0;
}

bool read_identity(int descriptor, struct stat& status) { return fstat(descriptor, &status) == 0; }

bool File::suits_mapping() const {
  struct statfs system {};
  return fstatfs(descriptor_, &system) == 0 && (system.f_flags & MNT_LOCAL) != 0;
}

// macOS has no such request.
Error prepare_for_writing(char* /*pages*/, std::size_t /*size*/) { return 0; }

}  // namespace clwitness::layer::os
