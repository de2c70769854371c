#include "tools/os/system.h"

#include <fmt/core.h>

#include <fstream>

#include "tools/os/libuv.h"

namespace clwitness::os {
namespace {

std::string distribution_prefix() {
  constexpr std::string_view kKey = "PRETTY_NAME=";
  std::ifstream release("/etc/os-release");
  for (std::string line; kSystem == System::kLinux && std::getline(release, line);) {
    std::erase(line, '"');
    if (line.starts_with(kKey)) return line.substr(kKey.size()) + ", ";
  }
  return "";
}

}  // namespace

int process_id() { return uv_os_getpid(); }

bool is_running(const std::string& host, int process) {
  char own[UV_MAXHOSTNAMESIZE] = "";
  std::size_t size = sizeof own;
  uv_os_gethostname(own, &size);
  return host == own && process > 0 && uv_kill(process, 0) != UV_ESRCH;
}

std::filesystem::path own_executable() {
  std::size_t size = 32768;  // the longest path of any system
  std::string path(size, '\0');
  checked(uv_exepath(path.data(), &size));
  return path.substr(0, size);
}

std::string system_description() {
  uv_utsname_t names{};
  uv_os_uname(&names);
  return fmt::format("{}{} {} {}", distribution_prefix(), names.sysname, names.release,
                     names.machine);
}

}  // namespace clwitness::os
