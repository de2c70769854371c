#pragma once

#include <cerrno>
#include <string_view>

namespace clwitness::layer::os {

// Puts errno back as it was, at the end of the scope.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

void write_standard_error(std::string_view text);

}  // namespace clwitness::layer::os
