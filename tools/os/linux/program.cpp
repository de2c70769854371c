#include "tools/os/program.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <array>
#include <fstream>
#include <sstream>

#include "tools/os/child.h"
#include "tools/os/library.h"
#include "tools/os/posix/posix.h"

namespace clwitness::os {
namespace {

bool has_other_word_size(const std::filesystem::path& program) {
  std::array<char, EI_NIDENT> identity{};
  std::ifstream(program, std::ios::binary).read(identity.data(), identity.size());
  return std::string_view(identity.data(), SELFMAG) == ELFMAG &&
         identity[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32);
}

}  // namespace

// Asks the dynamic linker, as ldd does.
std::vector<LinkedLibrary> linked_libraries(const std::filesystem::path& program,
                                            const EnvironmentChanges& changes) try {
  const std::string linker = library_at(reinterpret_cast<void*>(getauxval(AT_BASE)));
  std::istringstream lines(run_child({{linker, "--list", program}, changes}).output);
  std::vector<LinkedLibrary> libraries;
  // "\tlibOpenCL.so.1 => /usr/lib/libOpenCL.so.1 (0x00007f...)", or the path alone.
  for (std::string line; std::getline(lines >> std::ws, line);) {
    line = line.substr(0, line.rfind(" (0x"));
    const std::size_t arrow = line.find(" => ");
    libraries.push_back(
        {line.substr(0, arrow), arrow != line.npos ? line.substr(arrow + 4) : line});
  }
  return libraries;
} catch (const Error&) {
  return {};
}

std::string bar_to_attaching(const std::filesystem::path& program) {
  return has_other_word_size(program) ? fmt::format("is not a {}-bit program", sizeof(void*) * 8)
                                      : bar_by_identity(program);
}

}  // namespace clwitness::os
