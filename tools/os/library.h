#pragma once

#include <filesystem>
#include <string>

#include "tools/os/error.h"

namespace clwitness::os {

// A shared library. It stays loaded for the life of the process.
class Library {
 public:
  // Throws Error, with the dynamic linker's reason.
  explicit Library(const std::string& name);

  // Null when the library lacks it.
  void* symbol(const char* name) const;

 private:
  void* handle_;
};

// The file of the loaded library that holds `address`.
std::filesystem::path library_at(const void* address);

}  // namespace clwitness::os
