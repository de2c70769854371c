#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "tools/model/command.h"

namespace clwitness {

// Two raw readings of the host's clock, at both of which a kernel was running.
struct Handshake {
  CommandId command = 0;
  std::uint64_t running_from = 0;
  std::uint64_t running_until = 0;
};

// Adds them, in order of time, to the trace of a process that has ended.
void append_handshakes(const std::filesystem::path& trace, std::span<const Handshake> handshakes);

}  // namespace clwitness
