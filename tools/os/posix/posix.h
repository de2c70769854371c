#pragma once

#include <csignal>
#include <filesystem>

// What passes between this folder and each system's own.
namespace clwitness::os {

// The part of bar_to_attaching that all POSIX systems share.
std::string bar_by_identity(const std::filesystem::path& program);

// Whether a process sent the signal, rather than the terminal or the kernel.
bool sent_by_process(const siginfo_t& signal);

// Has the kernel kill this process when its parent dies, even after exec, if the kernel can.
void request_death_with_parent();

void forbid_core_dump();

}  // namespace clwitness::os
