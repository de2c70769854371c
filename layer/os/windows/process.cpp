#include "layer/os/process.h"

#include <cstdlib>
#include <cstring>

#include "layer/os/environment.h"
#include "layer/os/windows/text.h"

// After windows.h.
#include <winternl.h>

extern "C" {
BOOLEAN NTAPI RtlDllShutdownInProgress();
NTSTATUS NTAPI RtlGetVersion(OSVERSIONINFOW* version);
}

namespace clwitness::layer::os {

bool ThreadSlot::create(void (*on_thread_exit)(void*)) {
  key_ = FlsAlloc(on_thread_exit);
  return key_ != FLS_OUT_OF_INDEXES;
}

void* ThreadSlot::get() const { return FlsGetValue(key_); }

bool ThreadSlot::set(void* value) const { return FlsSetValue(key_, value) != 0; }

void on_fork_in_child(void (* /*handler*/)()) {}

// A library's own handlers run only after Windows has killed the driver's threads. Those of the
// program's C library, whichever that is, run before.
void on_process_exit(void (*handler)()) {
  using Register = int(void (*)());
  std::atexit(handler);
  for (Register* add : {system_function<Register>(L"ucrtbase.dll", "_crt_atexit"),
                        system_function<Register>(L"msvcrt.dll", "atexit")}) {
    if (add != nullptr) add(handler);
  }
}

bool other_threads_were_killed() { return RtlDllShutdownInProgress() != 0; }

void write_standard_error(std::string_view text) {
  const HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
  const std::wstring for_console = wide(text);
  DWORD written = 0;
  if (WriteConsoleW(stream, for_console.data(), for_console.size(), &written, nullptr) == 0) {
    WriteFile(stream, text.data(), text.size(), &written, nullptr);
  }
}

// The shortest real sleep is 1 to 16 ms.
void sleep_briefly() { SwitchToThread(); }

// Sleep() and plain timers tick every 15.6 ms. Before Windows 10 1803 there is nothing finer.
void sleep_for(std::uint64_t nanoseconds) {
  constexpr DWORD kHighResolution = 2;
  const HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS);
  if (timer == nullptr) return sleep_briefly();
  const LARGE_INTEGER due{.QuadPart = -static_cast<LONGLONG>(nanoseconds / 100) - 1};
  if (SetWaitableTimer(timer, &due, 0, nullptr, nullptr, FALSE) != 0)
    WaitForSingleObject(timer, INFINITE);
  CloseHandle(timer);
}

std::string absolute_path(std::string_view path) {
  return text_from([&](wchar_t* full, DWORD size) {
    return GetFullPathNameW(wide(path).c_str(), size, full, nullptr);
  });
}

std::uint32_t process_id() { return GetCurrentProcessId(); }

std::uint32_t parent_process_id() {
  PROCESS_BASIC_INFORMATION process{};
  NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &process, sizeof process,
                            nullptr);
  return process.InheritedFromUniqueProcessId;
}

std::uint32_t thread_id() { return GetCurrentThreadId(); }

std::string thread_name() {
  // MinGW's import libraries lack it.
  auto* describe =
      system_function<HRESULT WINAPI(HANDLE, PWSTR*)>(L"kernelbase.dll", "GetThreadDescription");
  PWSTR description = nullptr;
  if (describe == nullptr || FAILED(describe(GetCurrentThread(), &description))) return "";
  std::string name = narrow(description);
  LocalFree(description);
  return name;
}

std::string program_name() {
  const std::string path = library_path(GetModuleHandleW(nullptr));
  const std::string_view file = file_name(path);
  return std::string(file.substr(0, file.rfind('.')));
}

std::string host_name() {
  return text_from([](wchar_t* name, DWORD size) {
    return GetComputerNameExW(ComputerNameDnsHostname, name, &size) != 0 ? size : 0;
  });
}

std::string system_description() {
  // GetVersionEx answers by the program's manifest.
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  RtlGetVersion(&version);
  return "Windows " + std::to_string(version.dwMajorVersion) + "." +
         std::to_string(version.dwMinorVersion) + "." + std::to_string(version.dwBuildNumber) +
         " " + environment_text("PROCESSOR_ARCHITECTURE");
}

void* allocate_zeroed_pages(std::size_t size) {
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void zero_pages(void* pages, std::size_t size) { std::memset(pages, 0, size); }

// They may lie inside a view of a file.
void release_pages(void* pages, std::size_t /*size*/) {
  MEMORY_BASIC_INFORMATION region{};
  if (VirtualQuery(pages, &region, sizeof region) == 0) return;
  if (region.Type == MEM_MAPPED) {
    UnmapViewOfFile(region.AllocationBase);
  } else {
    VirtualFree(region.AllocationBase, 0, MEM_RELEASE);
  }
}

}  // namespace clwitness::layer::os
