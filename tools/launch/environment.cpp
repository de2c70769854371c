#include "tools/launch/environment.h"

#include <cstdlib>

namespace clwitness {

void apply_environment(const EnvironmentChanges& changes) {
  for (const auto& [name, value] : changes) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
}

}  // namespace clwitness
