#pragma once

#include <stdexcept>

namespace clwitness::os {

// The system refused. The message is its reason alone, such as "No such file or directory".
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace clwitness::os
