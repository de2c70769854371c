#include "tools/os/program.h"

#include <algorithm>
#include <array>
#include <memory>

#include "tools/os/error.h"
#include "tools/os/windows/text.h"

namespace clwitness::os {
namespace {

namespace fs = std::filesystem;

// In `places`, or with none where Windows looks for a library after the program's own directory.
fs::path search(const wchar_t* places, const fs::path& name, const wchar_t* extension) {
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(SearchPathW(places, name.c_str(), extension, path.size(), path.data(), nullptr));
  return path;
}

std::vector<std::string> imported_names(const fs::path& program) {
  const std::unique_ptr<HINSTANCE__, decltype(&FreeLibrary)> mapping(
      LoadLibraryExW(program.c_str(), nullptr,
                     LOAD_LIBRARY_AS_IMAGE_RESOURCE | LOAD_LIBRARY_AS_DATAFILE),
      FreeLibrary);
  // The handle is the mapping's address, plus 2 when it has the layout of a loaded program.
  const auto handle = reinterpret_cast<std::uintptr_t>(mapping.get());
  if ((handle & 2) == 0) return {};
  const auto* image = reinterpret_cast<const char*>(handle - 2);
  const auto& headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
                            image + reinterpret_cast<const IMAGE_DOS_HEADER*>(image)->e_lfanew)
                            ->OptionalHeader;
  if (headers.Magic != IMAGE_NT_OPTIONAL_HDR_MAGIC) return {};
  std::vector<std::string> names;
  for (std::size_t at = headers.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
       at != 0 && at + sizeof(IMAGE_IMPORT_DESCRIPTOR) <= headers.SizeOfImage;
       at += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
    const DWORD name = reinterpret_cast<const IMAGE_IMPORT_DESCRIPTOR*>(image + at)->Name;
    if (name == 0 || name >= headers.SizeOfImage) break;
    names.emplace_back(image + name, strnlen(image + name, headers.SizeOfImage - name));
  }
  return names;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const fs::path places = ".;" + environment_value("PATH").value_or("");
  const fs::path file = search(places.c_str(), name, L".exe");
  return file.empty() ? std::nullopt : std::optional(file);
}

std::vector<LinkedLibrary> linked_libraries(const fs::path& program,
                                            const EnvironmentChanges& /*changes*/) {
  std::vector<LinkedLibrary> libraries;
  for (const std::string& name : imported_names(program)) {
    const fs::path beside = search(program.parent_path().c_str(), name, nullptr);
    libraries.push_back({name, beside.empty() ? search(nullptr, name, nullptr) : beside});
  }
  return libraries;
}

std::string bar_to_attaching(const fs::path& program) {
  DWORD type = 0;
  const bool is_32_bit = GetBinaryTypeW(program.c_str(), &type) != 0 && type == SCS_32BIT_BINARY;
  return is_32_bit ? "is not a 64-bit program" : "";
}

// The DLL directory comes before System32, and children inherit it. PATH serves a program that sets
// its own, where the real library is not in System32. Setting one takes the current directory out
// of the search, so that goes first in PATH, which is the place that it had.
void prefer_library_directory(const fs::path& directory, EnvironmentChanges& changes) {
  prepend_to_list("PATH", ".", changes);
  if (SetDllDirectoryW(directory.c_str()) == 0) throw Error(last_error_text());
  prepend_to_list("PATH", directory.string(), changes);
}

// The Khronos loader uses the code page of the program, and a short name is ASCII in all of them.
std::string path_for_loader(const fs::path& path) {
  if (std::ranges::all_of(path.native(), [](wchar_t c) { return c < 0x80; })) return path.string();
  std::wstring name(UNICODE_STRING_MAX_CHARS, L'\0');
  name.resize(GetShortPathNameW(path.parent_path().c_str(), name.data(), name.size()));
  return (name.empty() ? path : name / path.filename()).string();
}

// The loader's own test: an integrity level above medium.
bool is_elevated() {
  HANDLE token = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) return false;
  struct {
    TOKEN_MANDATORY_LABEL label;
    std::array<char, SECURITY_MAX_SID_SIZE> room_for_sid;
  } answer{};
  DWORD size = 0;
  const bool known =
      GetTokenInformation(token, TokenIntegrityLevel, &answer, sizeof answer, &size) != 0;
  CloseHandle(token);
  const PSID level = answer.label.Label.Sid;
  return known && *GetSidSubAuthority(level, *GetSidSubAuthorityCount(level) - 1) >
                      SECURITY_MANDATORY_MEDIUM_RID;
}

std::vector<std::string> registry_values(const std::string& key) {
  HKEY opened = nullptr;
  if (RegOpenKeyExA(HKEY_LOCAL_MACHINE, key.c_str(), 0, KEY_READ, &opened) != ERROR_SUCCESS)
    return {};
  std::vector<std::string> names;
  std::array<char, 4096> name{};
  for (DWORD size = name.size(); RegEnumValueA(opened, names.size(), name.data(), &size, nullptr,
                                               nullptr, nullptr, nullptr) == ERROR_SUCCESS;
       size = name.size()) {
    names.emplace_back(name.data(), size);
  }
  RegCloseKey(opened);
  return names;
}

// For cmd.exe. A path cannot hold a double quote.
std::string shell_word(const std::string& text) {
  const bool is_plain = !text.empty() && text.find_first_of(" \t&()[]{}^=;!'+,`~<>|") == text.npos;
  return is_plain ? text : '"' + text + '"';
}

}  // namespace clwitness::os
