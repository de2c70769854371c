#pragma once

#include <stdexcept>

namespace clwitness {

// Bad input or usage. The message is one line that names the cause; the program exits with 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace clwitness
