#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// This process and the machine that it runs on.
namespace clwitness::os {

enum class System : std::uint8_t { kLinux, kMacos, kWindows };

extern const System kSystem;

// Nanoseconds of the clock that the library writes into traces.
std::uint64_t host_clock_now();

// Makes the standard streams carry UTF-8 bytes unchanged, and keeps files from taking the place of
// those that are closed. The first call of main().
void prepare_standard_streams();

// From now on a write to a closed pipe, or past the file size limit, fails and ends nothing.
void survive_failed_writes();

int process_id();

// Whether `host` is this machine, and has that process.
bool is_running(const std::string& host, int process);

std::filesystem::path own_executable();

// Such as "Debian GNU/Linux 12 (bookworm), Linux 6.1.0 x86_64".
std::string system_description();

}  // namespace clwitness::os
