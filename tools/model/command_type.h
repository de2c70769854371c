#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clwitness {

// A CL_COMMAND_* value; 0 when unknown.
using CommandType = std::uint32_t;

inline constexpr CommandType kNdRangeKernel = 0x11F0;
inline constexpr CommandType kNativeKernel = 0x11F2;
inline constexpr CommandType kMarker = 0x11FE;
inline constexpr CommandType kBarrier = 0x1205;
inline constexpr CommandType kSvmFree = 0x1209;

enum class CommandClass {
  kKernel,
  kTransfer,  // reads, writes, copies and fills
  kMapping,   // maps, unmaps and migrations, which need not move anything
  kSync,      // markers, barriers and semaphores
  kOther,
};

CommandClass class_of(CommandType type);

// Reads and maps. Only when one of these blocks does its return show that the command is over: a
// write need only have taken its data.
bool hands_data_to_host(CommandType type);

// "CL_COMMAND_READ_BUFFER"; "CL_COMMAND_0x4321" for a value without a name.
std::string command_type_name(CommandType type);

// The same without "CL_COMMAND_".
std::string short_type_name(CommandType type);

// The inverse of both, in any letter case, and with or without underscores: "ReadBuffer".
std::optional<CommandType> parse_command_type(std::string_view name);

}  // namespace clwitness
