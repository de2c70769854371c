#pragma once

#include <sys/stat.h>

#include <cstddef>

// What the code in this folder needs beyond POSIX. Each system supplies its own.
namespace clwitness::layer::os {

// Renames unless `to` exists. False also where the system or the file system cannot promise that.
bool rename_exclusively(const char* from, const char* to);

// Like fstat for the device and the inode, but makes no network file system flush its writes.
bool read_identity(int descriptor, struct stat& status);

// Whether the program runs with more rights than its user, who then must not steer it.
bool runs_privileged();

char**& process_environment();

// Writes without raising SIGPIPE or SIGXFSZ.
void write_without_signal(int descriptor, const char* bytes, std::size_t size);

}  // namespace clwitness::layer::os
