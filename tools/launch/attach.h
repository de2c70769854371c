#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "tools/launch/environment.h"
#include "tools/launch/icd_loader.h"

namespace clwitness {

inline constexpr std::string_view kLibraryName = "libclwitness.so";

enum class Attach : std::uint8_t {
  // As a layer and through OCL_ICD_FILENAMES, so that any loader that the program or its children
  // may open finds its way. As kIcd when the expected loader knows neither.
  kAuto,
  kLayer,
  // Alone in a private vendor directory, which is kept in the output directory.
  kIcd,
};

// libclwitness.so, found from this program's own place. Its absence is an InputError.
std::filesystem::path find_layer_library();

// What makes a process and its children record into `output`, which is made if missing. Keeps the
// layers and drivers that this process's environment selects.
EnvironmentChanges attach_environment(const std::filesystem::path& output,
                                      Attach way = Attach::kAuto,
                                      const std::optional<IcdLoader>& expected = default_loader());

}  // namespace clwitness
