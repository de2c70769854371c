#include "tools/os/program.h"

#include <sys/stat.h>

#include "tools/os/child.h"
#include "tools/os/dyld.h"
#include "tools/os/posix/posix.h"

namespace clwitness::os {
namespace {

bool has_restricted_flag(const std::string& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && (status.st_flags & SF_RESTRICTED) != 0;
}

// codesign prints the flags on standard error.
std::string displayed_signature(const std::string& file) {
  const char* script = R"(/usr/bin/codesign --display --verbose --entitlements - "$0" 2>&1)";
  return run_child({.command = {"/bin/sh", "-c", script, file}}).output;
}

}  // namespace

// The tool that lists them comes only with Xcode, and the interposer does not depend on them.
std::vector<LinkedLibrary> linked_libraries(const std::filesystem::path& /*program*/,
                                            const EnvironmentChanges& /*changes*/) {
  return {};
}

std::string bar_to_attaching(const std::filesystem::path& program) {
  std::string bar = bar_by_identity(program);
  return !bar.empty() ? bar : bar_by_dyld(program, {has_restricted_flag, displayed_signature});
}

}  // namespace clwitness::os
