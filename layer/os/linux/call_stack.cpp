#include "layer/os/call_stack.h"

#include <dlfcn.h>

#include <filesystem>
#include <map>

#include "layer/os/library.h"
#include "layer/os/linux/image.h"
#include "layer/os/lock.h"

#ifdef CLWITNESS_BACKTRACE_HEADER
#include CLWITNESS_BACKTRACE_HEADER
#endif

namespace clwitness::layer::os {
namespace {

#ifdef CLWITNESS_BACKTRACE_HEADER

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

// A state knows the libraries that were loaded when it was first used, and cannot be freed.
backtrace_state* state_that_knows(const std::string& module) {
  static auto& states = *new std::map<std::string, backtrace_state*>;
  if (!states.contains(module)) {
    backtrace_state* state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
    states.emplace(module, state);
    for (const std::string& library : loaded_libraries()) states.emplace(library, state);
  }
  return states[module];
}

std::vector<SourceLine> read_lines(std::uintptr_t address, const std::string& module) {
  using Lines = std::vector<SourceLine>;
  const auto add_line = [](void* lines, std::uintptr_t, const char* file, int line,
                           const char* function) {
    static_cast<Lines*>(lines)->push_back({function != nullptr ? function : "",
                                           file != nullptr ? file : "",
                                           static_cast<std::uint32_t>(line)});
    return 0;
  };
  // The symbol table has the whole name of the outermost function, and needs no -g.
  const auto name_outermost = [](void* lines, std::uintptr_t, const char* symbol, std::uintptr_t,
                                 std::uintptr_t) {
    if (symbol != nullptr) static_cast<Lines*>(lines)->back().function = symbol;
  };

  static Lock lock;
  const Locked locked(lock);
  backtrace_state* state = state_that_knows(module);
  Lines lines;
  if (state == nullptr) return lines;
  backtrace_pcinfo(state, address, add_line, ignore_error, &lines);
  if (lines.empty()) lines.emplace_back();
  backtrace_syminfo(state, address, name_outermost, ignore_error, &lines);
  return lines;
}

#else

std::vector<SourceLine> read_lines(std::uintptr_t /*address*/, const std::string& /*module*/) {
  return {};
}

#endif

}  // namespace

CodePlace describe_code(std::uintptr_t address) {
  Dl_info symbol{};
  if (dladdr(reinterpret_cast<void*>(address), &symbol) == 0) return {};
  const Image image = Image::at(reinterpret_cast<void*>(address));
  std::error_code ignored;
  CodePlace place{std::string(image.name), address - image.base};
  if (place.module.empty()) place.module = std::filesystem::read_symlink("/proc/self/exe", ignored);
  place.lines = read_lines(address, place.module);
  if (place.lines.empty() && symbol.dli_sname != nullptr) place.lines = {{symbol.dli_sname}};
  return place;
}

}  // namespace clwitness::layer::os
