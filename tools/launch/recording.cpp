#include "tools/launch/recording.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>

#include "tools/launch/driver_list.h"
#include "tools/launch/driver_survey.h"
#include "tools/launch/search_path.h"
#include "tools/launch/supervise.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

bool changes_identity(const fs::path& program) {
  struct stat status {};
  return stat(program.c_str(), &status) == 0 &&
         (((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
          ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()));
}

bool has_other_word_size(const fs::path& program) {
  std::array<char, EI_NIDENT> identity{};
  std::ifstream(program, std::ios::binary).read(identity.data(), identity.size());
  return std::string_view(identity.data(), SELFMAG) == ELFMAG &&
         identity[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32);
}

// Empty when nothing is known to keep the library out.
std::string obstacle_to_attaching(const RecordingRequest& request,
                                  const std::optional<IcdLoader>& loader) {
  const std::string& name = request.command.front();
  const fs::path program = find_program(name).value_or("");
  if (changes_identity(program)) {
    return fmt::format(
        "{} is set-user-ID or set-group-ID, and loaders ignore the environment of "
        "such programs",
        name);
  }
  if (has_other_word_size(program)) {
    return fmt::format("{} is not a {}-bit program", name, sizeof(void*) * 8);
  }
  if (!loader) return "no OpenCL loader (libOpenCL.so.1) was found";
  if (request.way == Attach::kLayer && !loader->has_layers) {
    return fmt::format(
        "the loader {} does not support layers; leave --attach out, or use "
        "--attach icd",
        loader->file.string());
  }
  const std::vector<DriverEntry> drivers = listed_drivers(*loader);
  const auto is_unusable = [](const DriverEntry& driver) {
    return driver.library.empty() || !load_error(driver.library).empty();
  };
  if (std::ranges::all_of(drivers, is_unusable)) {
    return fmt::format("the loader finds no OpenCL driver {}in '{}'",
                       drivers.empty() ? "" : "that loads ", vendor_setting(*loader));
  }
  return load_error(find_layer_library());
}

std::string explain_silence(const RecordingRequest& request, const ProcessEnd& end,
                            const std::optional<IcdLoader>& loader, bool linked) {
  if (std::string obstacle = obstacle_to_attaching(request, loader); !obstacle.empty()) {
    return obstacle;
  }
  const std::string& name = request.command.front();
  std::error_code ignored;
  if (!fs::is_directory(request.output, ignored)) {
    return fmt::format("the directory {} was removed while {} ran", request.output.string(), name);
  }
  if (!end.succeeded() || linked) {
    return fmt::format("unless a warning above gives another cause, {} {} OpenCL command queue",
                       name,
                       end.succeeded() ? "made no" : end.description() + " before it made an");
  }
  return fmt::format(
      "{} is not linked to an OpenCL loader. Either it made no command queue, or it "
      "calls a driver directly, or it runs OpenCL in a process with another "
      "environment, as sudo, ssh and containers do",
      name);
}

}  // namespace

Recording record_program(const RecordingRequest& request) {
  const auto linked = linked_loader(request.command.front());
  const auto loader = linked ? linked : default_loader();
  EnvironmentChanges changes = attach_environment(request.output, request.way, loader);
  for (const auto& [name, value] : request.settings) changes[name] = value;
  // The library puts this mark into its files' names: several runs may share the directory.
  const std::string mark = fmt::format("{:08x}", std::random_device()());
  changes["CLWITNESS_RUN"] = mark;

  Recording recording{.end = supervise(request.command, changes), .mark = mark};
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(request.output, ignored)) {
    if (file.extension() != ".clwt") continue;
    if (file.filename().string().find("." + mark + ".") != std::string::npos) {
      recording.traces.push_back(file);
    } else {
      ++recording.other_traces;
    }
  }
  std::ranges::sort(recording.traces);
  if (recording.traces.empty()) {
    recording.silence = explain_silence(request, recording.end, loader, linked.has_value());
  }
  return recording;
}

}  // namespace clwitness
