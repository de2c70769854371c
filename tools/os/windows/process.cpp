#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>

#include <cstdlib>

#include "tools/os/libuv.h"
#include "tools/os/supervise.h"
#include "tools/os/system.h"

namespace clwitness::os {
namespace {

void prepare_console() {
  for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    DWORD mode = 0;
    if (GetConsoleMode(GetStdHandle(stream), &mode) == 0) continue;
    SetConsoleMode(GetStdHandle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  // The console outlives this process.
  static const UINT inherited_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(inherited_code_page); });
}

}  // namespace

const System kSystem = System::kWindows;

const char kListSeparator = ';';

std::string error_text(int libuv_error) { return uv_strerror(libuv_error); }

std::uint64_t host_clock_now() {
  LARGE_INTEGER ticks{};
  LARGE_INTEGER frequency{};
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  return static_cast<unsigned __int128>(ticks.QuadPart) * 1'000'000'000 / frequency.QuadPart;
}

std::string ProcessEnd::description() const {
  if (timed_out) return "timed out";
  const auto code = static_cast<DWORD>(exit_code);
  const bool is_exception =
      (code & ERROR_SEVERITY_ERROR) == ERROR_SEVERITY_ERROR && code >> 28 != 0xF;
  return is_exception ? fmt::format("was killed by exception 0x{:08X}", code)
                      : fmt::format("exited with status {}", exit_code);
}

void prepare_standard_streams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  prepare_console();
}

// Windows has no signals for either.
void survive_failed_writes() {}

std::FILE* take_standard_output() {
  std::FILE* taken = _fdopen(_dup(_fileno(stdout)), "wb");
  if (taken == nullptr) throw Error("there is no standard output");
  SetHandleInformation(uv_get_osfhandle(_fileno(taken)), HANDLE_FLAG_INHERIT, 0);
  _dup2(_fileno(stderr), _fileno(stdout));
  return taken;
}

// libuv puts every child into a job that ends with its parent.
void end_with_parent() {}

ProcessEnd supervise(const std::vector<std::string>& command, const EnvironmentChanges& changes) {
  const auto note_end = [](uv_process_t* process, std::int64_t exit_code, int /*signal*/) {
    static_cast<ProcessEnd*>(process->data)->exit_code = static_cast<int>(exit_code);
  };
  // The console sends Ctrl-C to the program as well, and this process must outlive it.
  const PHANDLER_ROUTINE outlive = [](DWORD /*event*/) { return TRUE; };
  SetConsoleCtrlHandler(outlive, TRUE);
  ProcessEnd end;
  uv_process_t process{.data = &end};
  const int error = spawn(uv_default_loop(), &process, command, changes, {0, 1, 2}, note_end);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  SetConsoleCtrlHandler(outlive, FALSE);
  if (error != 0) throw LaunchError(command.front(), error_text(error), error != UV_ENOENT);
  return end;
}

int imitate(const ProcessEnd& end) { return end.exit_code; }

}  // namespace clwitness::os
