#include "layer/os/file.h"

#include <cerrno>
#include <filesystem>

#include "layer/os/mapping_guard.h"
#include "layer/os/windows/text.h"

// Needs <windows.h> before it.
#include <sddl.h>

namespace clwitness::layer::os {
namespace {

Error errno_for(std::error_code code) {
  const std::error_condition condition = code.default_error_condition();
  return condition.category() == std::generic_category() ? condition.value() : EIO;
}

Error last_errno() { return errno_for({static_cast<int>(GetLastError()), std::system_category()}); }

// A handle fits in 32 bits, and the invalid one is -1. Others may read, rename and delete the file.
int open_handle(const std::string& path, DWORD access, DWORD disposition,
                SECURITY_ATTRIBUTES* security = nullptr) {
  return HandleToLong(CreateFileW(wide(path).c_str(), access,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, security,
                                  disposition, FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
}

OVERLAPPED position_at(std::uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = offset >> 32;
  return position;
}

}  // namespace

std::size_t page_size() { return 4096; }

Error make_directories(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(wide(path), error);
  return error ? errno_for(error) : 0;
}

void append_to_file(const std::string& path, std::string_view bytes) {
  const HANDLE file = LongToHandle(open_handle(path, FILE_APPEND_DATA, OPEN_EXISTING));
  if (file == INVALID_HANDLE_VALUE) return;
  DWORD written = 0;
  WriteFile(file, bytes.data(), bytes.size(), &written, nullptr);
  CloseHandle(file);
}

std::uint64_t file_size_limit() { return UINT64_MAX; }

File::Identity File::identity_of(int descriptor) {
  BY_HANDLE_FILE_INFORMATION file{};
  GetFileInformationByHandle(LongToHandle(descriptor), &file);
  return {file.dwVolumeSerialNumber, std::uint64_t{file.nFileIndexHigh} << 32 | file.nFileIndexLow};
}

Error File::create(const std::string& path, Readers readers) {
  path_ = path;
  SECURITY_ATTRIBUTES security{sizeof security};
  // All rights for the owner, and none inherited.
  if (readers == Readers::kOwner &&
      !ConvertStringSecurityDescriptorToSecurityDescriptorW(
          L"D:P(A;;FA;;;OW)", SDDL_REVISION_1, &security.lpSecurityDescriptor, nullptr)) {
    return last_errno();
  }
  descriptor_ = open_handle(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, &security);
  const Error error = descriptor_ < 0 ? last_errno() : 0;
  LocalFree(security.lpSecurityDescriptor);
  if (error != 0) return error;
  identity_ = identity_of(descriptor_);
  return 0;
}

Error File::rename(const std::string& path) {
  if (MoveFileExW(wide(path_).c_str(), wide(path).c_str(), 0) == 0) return last_errno();
  path_ = path;
  // On FAT a file's index changes with its name.
  identity_ = identity_of(descriptor_);
  return 0;
}

void File::remove() {
  close();
  DeleteFileW(wide(path_).c_str());
}

void File::close() {
  if (descriptor_ >= 0) CloseHandle(LongToHandle(descriptor_));
  descriptor_ = -1;
}

// Programs here do not close handles that are not theirs.
Error File::ensure_open() {
  if (descriptor_ >= 0) return 0;
  descriptor_ = open_handle(path_, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
  if (descriptor_ < 0) return last_errno();
  if (identity_of(descriptor_) == identity_) return 0;
  close();
  return ENOENT;
}

Error File::write(std::uint64_t offset, std::string_view bytes) {
  if (const Error error = ensure_open()) return error;
  OVERLAPPED position = position_at(offset);
  DWORD written = 0;
  if (WriteFile(LongToHandle(descriptor_), bytes.data(), bytes.size(), &written, &position) == 0) {
    return last_errno();
  }
  return written == bytes.size() ? 0 : ENOSPC;
}

std::optional<char> File::read_byte(std::uint64_t offset) {
  if (ensure_open() != 0) return std::nullopt;
  OVERLAPPED position = position_at(offset);
  char byte = 0;
  DWORD count = 0;
  ReadFile(LongToHandle(descriptor_), &byte, 1, &count, &position);
  return count == 1 ? std::optional(byte) : std::nullopt;
}

void File::truncate(std::uint64_t size) {
  if (ensure_open() != 0) return;
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = size;
  SetFileInformationByHandle(LongToHandle(descriptor_), FileEndOfFileInfo, &end, sizeof end);
}

char* File::map(std::uint64_t offset, std::size_t size) {
  if (ensure_open() != 0) return nullptr;
  const HANDLE mapping =
      CreateFileMappingW(LongToHandle(descriptor_), nullptr, PAGE_READWRITE, 0, 0, nullptr);
  if (mapping == nullptr) return nullptr;
  constexpr std::uint64_t kViewAlignment = 65536;
  const std::uint64_t lead = offset % kViewAlignment;
  void* view = MapViewOfFile(mapping, FILE_MAP_WRITE, offset >> 32,
                             static_cast<DWORD>(offset - lead), lead + size);
  CloseHandle(mapping);
  return view != nullptr ? static_cast<char*>(view) + lead : nullptr;
}

bool File::suits_mapping() const {
  std::wstring volume(path_.size() + 2, L'\0');
  return GetVolumePathNameW(wide(path_).c_str(), volume.data(), volume.size()) != 0 &&
         GetDriveTypeW(volume.c_str()) == DRIVE_FIXED;
}

// Writing the pages has already claimed their room on the disk.
Error prepare_for_writing(char* /*pages*/, std::size_t /*size*/) { return 0; }

// Windows lets nobody truncate a mapped file, so there is nothing to guard against.

bool can_guard_this_thread() { return true; }

bool guard_mapping(char* /*pages*/, std::size_t /*size*/, std::atomic<bool>& /*lost*/) {
  return true;
}

void unguard_mapping(char* /*pages*/) {}

void renew_mapping_guard() {}

}  // namespace clwitness::layer::os
