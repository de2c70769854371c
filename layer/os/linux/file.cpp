#include "layer/os/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "layer/os/posix/extensions.h"

namespace clwitness::layer::os {

// Android before 11 lacks both calls, and kills an app that makes them directly.
#ifdef __GLIBC__
bool rename_exclusively(const char* from, const char* to) {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
}

bool read_identity(int descriptor, struct stat& status) {
  struct statx cached {};
  if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &cached) != 0) {
    return fstat(descriptor, &status) == 0;
  }
  status.st_dev = makedev(cached.stx_dev_major, cached.stx_dev_minor);
  status.st_ino = cached.stx_ino;
  return true;
}
#else
bool rename_exclusively(const char* /*from*/, const char* /*to*/) { return false; }

bool read_identity(int descriptor, struct stat& status) { return fstat(descriptor, &status) == 0; }
#endif

bool File::suits_mapping() const {
  constexpr std::uint32_t kUnsuited[] = {
      0x6969,      // NFS
      0x517B,      // SMB
      0xFE534D42,  // SMB2
      0xFF534D42,  // CIFS
      0x0BD00BD0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00C36400,  // Ceph
      0xAAD7AAEA,  // PanFS
      0x18031977,  // WekaFS
      0x5346414F,  // OpenAFS
      0x6B414653,  // kAFS
      0x01161970,  // GFS2
      0x7461636F,  // OCFS2
      0x20030528,  // OrangeFS
      0x01021997,  // 9P
      0x786F4256,  // VirtualBox shared folders
      0x65735546,  // FUSE
  };
  struct statfs system {};
  return fstatfs(descriptor_, &system) == 0 &&
         std::ranges::count(kUnsuited, static_cast<std::uint32_t>(system.f_type)) == 0;
}

Error prepare_for_writing(char* pages, std::size_t size) {
  constexpr int kPopulateWrite = 23;  // Linux 5.14; older kernels answer EINVAL
  return madvise(pages, size, kPopulateWrite) != 0 && errno == EFAULT ? ENOSPC : 0;
}

}  // namespace clwitness::layer::os
