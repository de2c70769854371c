#include "layer/os/call_stack.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <map>

#include "layer/os/lock.h"

#ifdef CLWITNESS_BACKTRACE_HEADER
#include CLWITNESS_BACKTRACE_HEADER
#endif

namespace clwitness::layer::os {
namespace {

#ifdef CLWITNESS_BACKTRACE_HEADER

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

// A state knows the libraries that were loaded when it was first used, and cannot be freed.
backtrace_state* state_that_knows(const link_map* module) {
  static auto& states = *new std::map<const link_map*, backtrace_state*>;
  if (!states.contains(module)) {
    backtrace_state* state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
    for (const link_map* older = module; older != nullptr; older = older->l_prev) {
      states.emplace(older, state);
    }
  }
  return states[module];
}

std::vector<SourceLine> read_lines(std::uintptr_t address, const link_map* module) {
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

std::vector<SourceLine> read_lines(std::uintptr_t /*address*/, const link_map* /*module*/) {
  return {};
}

#endif

}  // namespace

CodePlace describe_code(std::uintptr_t address) {
  Dl_info symbol{};
  link_map* module = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &symbol, reinterpret_cast<void**>(&module),
              RTLD_DL_LINKMAP) == 0) {
    return {};
  }
  std::error_code ignored;
  const bool is_program = module->l_name[0] == '\0';
  CodePlace place{is_program ? std::filesystem::read_symlink("/proc/self/exe", ignored).string()
                             : module->l_name,
                  address - module->l_addr, read_lines(address, module)};
  if (place.lines.empty() && symbol.dli_sname != nullptr) place.lines = {{symbol.dli_sname}};
  return place;
}

}  // namespace clwitness::layer::os
