#include "tools/model/command_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

namespace clwitness {
namespace {

struct KnownType {
  CommandType type;
  std::string_view name;
  CommandClass command_class = CommandClass::kOther;
};

// In order of value.
constexpr KnownType kKnownTypes[] = {
    {0, "UNKNOWN"},
    {kNdRangeKernel, "NDRANGE_KERNEL", CommandClass::kKernel},
    {0x11F1, "TASK", CommandClass::kKernel},
    {0x11F2, "NATIVE_KERNEL", CommandClass::kKernel},
    {0x11F3, "READ_BUFFER", CommandClass::kTransfer},
    {0x11F4, "WRITE_BUFFER", CommandClass::kTransfer},
    {0x11F5, "COPY_BUFFER", CommandClass::kTransfer},
    {0x11F6, "READ_IMAGE", CommandClass::kTransfer},
    {0x11F7, "WRITE_IMAGE", CommandClass::kTransfer},
    {0x11F8, "COPY_IMAGE", CommandClass::kTransfer},
    {0x11F9, "COPY_IMAGE_TO_BUFFER", CommandClass::kTransfer},
    {0x11FA, "COPY_BUFFER_TO_IMAGE", CommandClass::kTransfer},
    {0x11FB, "MAP_BUFFER", CommandClass::kMapping},
    {0x11FC, "MAP_IMAGE", CommandClass::kMapping},
    {0x11FD, "UNMAP_MEM_OBJECT", CommandClass::kMapping},
    {kMarker, "MARKER", CommandClass::kSync},
    {0x11FF, "ACQUIRE_GL_OBJECTS"},
    {0x1200, "RELEASE_GL_OBJECTS"},
    {0x1201, "READ_BUFFER_RECT", CommandClass::kTransfer},
    {0x1202, "WRITE_BUFFER_RECT", CommandClass::kTransfer},
    {0x1203, "COPY_BUFFER_RECT", CommandClass::kTransfer},
    {kBarrier, "BARRIER", CommandClass::kSync},
    {0x1206, "MIGRATE_MEM_OBJECTS", CommandClass::kMapping},
    {0x1207, "FILL_BUFFER", CommandClass::kTransfer},
    {0x1208, "FILL_IMAGE", CommandClass::kTransfer},
    {kSvmFree, "SVM_FREE"},
    {0x120A, "SVM_MEMCPY", CommandClass::kTransfer},
    {0x120B, "SVM_MEMFILL", CommandClass::kTransfer},
    {0x120C, "SVM_MAP", CommandClass::kMapping},
    {0x120D, "SVM_UNMAP", CommandClass::kMapping},
    {0x120E, "SVM_MIGRATE_MEM", CommandClass::kMapping},
    {0x12A8, "COMMAND_BUFFER_KHR"},
    {0x202B, "ACQUIRE_DX9_MEDIA_SURFACES_KHR"},
    {0x202C, "RELEASE_DX9_MEDIA_SURFACES_KHR"},
    {0x202D, "ACQUIRE_EGL_OBJECTS_KHR"},
    {0x202E, "RELEASE_EGL_OBJECTS_KHR"},
    {0x2042, "SEMAPHORE_WAIT_KHR", CommandClass::kSync},
    {0x2043, "SEMAPHORE_SIGNAL_KHR", CommandClass::kSync},
    {0x2047, "ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR"},
    {0x2048, "RELEASE_EXTERNAL_MEM_OBJECTS_KHR"},
    {0x4017, "ACQUIRE_D3D10_OBJECTS_KHR"},
    {0x4018, "RELEASE_D3D10_OBJECTS_KHR"},
    {0x4020, "ACQUIRE_D3D11_OBJECTS_KHR"},
    {0x4021, "RELEASE_D3D11_OBJECTS_KHR"},
    {0x402A, "ACQUIRE_DX9_OBJECTS_INTEL"},
    {0x402B, "RELEASE_DX9_OBJECTS_INTEL"},
    {0x4040, "MIGRATE_MEM_OBJECT_EXT", CommandClass::kMapping},
    {0x4080, "WAIT_SIGNAL_AMD", CommandClass::kSync},
    {0x4081, "WRITE_SIGNAL_AMD", CommandClass::kSync},
    {0x4082, "MAKE_BUFFERS_RESIDENT_AMD"},
    {0x409A, "ACQUIRE_VA_API_MEDIA_SURFACES_INTEL"},
    {0x409B, "RELEASE_VA_API_MEDIA_SURFACES_INTEL"},
    {0x40BA, "SVM_FREE_ARM"},
    {0x40BB, "SVM_MEMCPY_ARM", CommandClass::kTransfer},
    {0x40BC, "SVM_MEMFILL_ARM", CommandClass::kTransfer},
    {0x40BD, "SVM_MAP_ARM", CommandClass::kMapping},
    {0x40BE, "SVM_UNMAP_ARM", CommandClass::kMapping},
    {0x40D2, "ACQUIRE_GRALLOC_OBJECTS_IMG"},
    {0x40D3, "RELEASE_GRALLOC_OBJECTS_IMG"},
    {0x40D6, "GENERATE_MIPMAP_IMG"},
    {0x4204, "MEMFILL_INTEL", CommandClass::kTransfer},
    {0x4205, "MEMCPY_INTEL", CommandClass::kTransfer},
    {0x4206, "MIGRATEMEM_INTEL", CommandClass::kMapping},
    {0x4207, "MEMADVISE_INTEL"},
    {0x4214, "READ_HOST_PIPE_INTEL"},
    {0x4215, "WRITE_HOST_PIPE_INTEL"},
};
static_assert(std::ranges::is_sorted(kKnownTypes, {}, &KnownType::type));

const KnownType* find_type(CommandType type) {
  const KnownType* found = std::ranges::lower_bound(kKnownTypes, type, {}, &KnownType::type);
  return found != std::end(kKnownTypes) && found->type == type ? found : nullptr;
}

// "READBUFFER" for "cl_command_read_buffer".
std::string letters_of(std::string_view name) {
  constexpr std::string_view kPrefix = "CLCOMMAND";
  std::string letters;
  for (const unsigned char c : name) {
    if (c != '_') letters += static_cast<char>(std::toupper(c));
  }
  return letters.starts_with(kPrefix) ? letters.substr(kPrefix.size()) : letters;
}

}  // namespace

CommandClass class_of(CommandType type) {
  const KnownType* known = find_type(type);
  return known != nullptr ? known->command_class : CommandClass::kOther;
}

std::string short_type_name(CommandType type) {
  const KnownType* known = find_type(type);
  return known != nullptr ? std::string(known->name) : fmt::format("0x{:X}", type);
}

bool hands_data_to_host(CommandType type) {
  constexpr CommandType kReadsAndMaps[] = {0x11F3, 0x11F6, 0x1201, 0x11FB, 0x11FC, 0x120C};
  return std::ranges::count(kReadsAndMaps, type) > 0;
}

std::string command_type_name(CommandType type) { return "CL_COMMAND_" + short_type_name(type); }

std::optional<CommandType> parse_command_type(std::string_view name) {
  static const auto types = [] {
    std::map<std::string, CommandType> by_letters;
    for (const KnownType& known : kKnownTypes) by_letters[letters_of(known.name)] = known.type;
    return by_letters;
  }();
  const std::string upper = letters_of(name);
  if (const auto found = types.find(upper); found != types.end()) return found->second;
  if (!upper.starts_with("0X")) return std::nullopt;
  CommandType type = 0;
  const char* end = upper.data() + upper.size();
  const auto parsed = std::from_chars(upper.data() + 2, end, type, 16);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return type;
}

}  // namespace clwitness
