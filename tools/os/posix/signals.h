#pragma once

#include <csignal>

// What supervising a program needs beyond POSIX.
namespace clwitness::os {

// Whether a process sent the signal, rather than the terminal or the kernel.
bool sent_by_process(const siginfo_t& signal);

// Has the kernel kill this process when its parent dies, even after exec, if the kernel can.
void request_death_with_parent();

void forbid_core_dump();

}  // namespace clwitness::os
