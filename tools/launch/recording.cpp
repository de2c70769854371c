#include "tools/launch/recording.h"

#include <fmt/core.h>

#include <fstream>
#include <random>

#include "layer/core/milestone.h"
#include "tools/os/program.h"
#include "tools/os/supervise.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// The file in which the library notes how far each process came, for as long as the program runs.
class MilestoneFile {
 public:
  explicit MilestoneFile(const fs::path& path) : path_(fs::absolute(path)) {
    made_ = std::ofstream(path_).is_open();
  }
  MilestoneFile(const MilestoneFile&) = delete;
  MilestoneFile& operator=(const MilestoneFile&) = delete;
  ~MilestoneFile() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  // Absent when something has removed the file.
  std::optional<std::string> read() const {
    if (!made_) return std::string(1, static_cast<char>(Milestone::kCouldNotWrite));
    std::ifstream file(path_);
    if (!file) return std::nullopt;
    std::string milestones;
    std::getline(file, milestones);
    return milestones;
  }

 private:
  fs::path path_;
  bool made_ = false;
};

// libsycl.so.8, libsycl-preview.so.8, sycl8.dll
bool is_sycl_runtime(const os::LinkedLibrary& library) {
  return library.name.starts_with("libsycl") ||
         (library.name.starts_with("sycl") && library.name.ends_with(".dll"));
}

bool links_sycl_runtime(const std::string& program) {
  const auto file = os::find_program(program);
  return file && std::ranges::any_of(os::linked_libraries(*file), is_sycl_runtime);
}

os::EnvironmentChanges environment_for(const RecordingRequest& request,
                                       const std::optional<OpenclLibrary>& library) {
  os::EnvironmentChanges changes =
      attach_environment(request.output, request.way, library, request.program());
  if (request.sycl ? *request.sycl : links_sycl_runtime(request.program())) {
    changes.merge(sycl_environment());
  }
  for (const auto& [name, value] : request.settings) changes[name] = value;
  return changes;
}

}  // namespace

os::EnvironmentChanges recording_environment(const RecordingRequest& request) {
  return environment_for(request, find_opencl_library(request.program()));
}

Recording record_program(const RecordingRequest& request) {
  const auto library = find_opencl_library(request.program());
  os::EnvironmentChanges changes = environment_for(request, library);
  // The library puts this mark into its files' names: several runs may share the directory.
  const std::string mark = fmt::format("{:08x}", std::random_device()());
  changes["CLWITNESS_RUN"] = mark;
  const MilestoneFile milestones(request.output / (".milestones-" + mark));
  changes[kMilestonesVariable] = milestones.path().string();

  Recording recording{.end = os::supervise(request.command, changes), .mark = mark};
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
    recording.silence = explain_silence(request, recording.end, library, milestones.read());
  }
  return recording;
}

}  // namespace clwitness
