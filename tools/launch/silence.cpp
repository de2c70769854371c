#include <fmt/core.h>

#include "layer/core/milestone.h"
#include "tools/launch/loader_lists.h"
#include "tools/launch/recording.h"
#include "tools/launch/survey.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

// These three are empty when they know of no reason.

std::string lack_of_drivers(const LoaderFacts& loader) {
  if (!loader.reads_vendors) return "";
  const std::vector<DriverEntry> drivers = listed_drivers(loader);
  const auto is_unusable = [](const DriverEntry& driver) {
    return driver.library.empty() || !load_error(driver.library).empty();
  };
  if (!std::ranges::all_of(drivers, is_unusable)) return "";
  return fmt::format("the loader finds no OpenCL driver {}in '{}'",
                     drivers.empty() ? "" : "that loads ", vendor_place(loader));
}

std::string unsuited_way(const RecordingRequest& request, const OpenclLibrary& library) {
  const std::string file = library.file.string();
  const bool needs_loader = request.way == Attach::kLayer || request.way == Attach::kIcd;
  if (needs_loader && !library.facts.is_loader()) {
    return fmt::format("{} is not an ICD loader. Leave --attach out", file);
  }
  if (request.way == Attach::kLayer && !library.facts.reads_layers) {
    return fmt::format("the loader {} does not support layers. Leave --attach out", file);
  }
  if (!os::is_elevated() || can_attach_as_layer(library.facts)) return "";
  if (request.way != Attach::kLayer) {
    return fmt::format(
        "either {} did not call OpenCL, or it brings its own loader, as PyOpenCL does. In an "
        "elevated prompt a loader ignores OPENCL_LAYERS. Use an ordinary prompt",
        request.command.front());
  }
  return "in an elevated prompt the loader ignores OPENCL_LAYERS. Use an ordinary prompt";
}

std::string obstacle_to_attaching(const RecordingRequest& request,
                                  const std::optional<OpenclLibrary>& library) {
  if (std::string bar = bar_to_recording(library, request.program()); !bar.empty()) return bar;
  if (!library) {
    return fmt::format(
        "no OpenCL loader ({}) was found. If the vendor's library has another name, put it in {}",
        usual_opencl_names().front(), kRealLibraryVariable);
  }
  if (std::string reason = unsuited_way(request, *library); !reason.empty()) return reason;
  if (std::string reason = lack_of_drivers(library->facts); !reason.empty()) return reason;
  return load_error(find_layer_library().string());
}

}  // namespace

std::string explain_silence(const RecordingRequest& request, const os::ProcessEnd& end,
                            const std::optional<OpenclLibrary>& library,
                            const std::optional<std::string>& milestones) {
  const std::string& name = request.command.front();
  const auto reached = [&](Milestone milestone) {
    return milestones->find(static_cast<char>(milestone)) != std::string::npos;
  };
  if (!milestones) {
    return fmt::format("the directory {} was removed or emptied while {} ran",
                       request.output.string(), name);
  }
  if (reached(Milestone::kMadeTrace)) {
    return fmt::format("the trace was removed from {} while {} ran", request.output.string(), name);
  }
  if (reached(Milestone::kCouldNotWrite))
    return "the trace could not be written; a warning above says why";

  const bool attached = reached(Milestone::kAttached);
  const bool found_device = reached(Milestone::kFoundDevice);
  std::string obstacle = !attached                  ? obstacle_to_attaching(request, library)
                         : library && !found_device ? lack_of_drivers(library->facts)
                                                    : "";
  if (!obstacle.empty()) return obstacle;
  if (!found_device && (reached(Milestone::kFoundNoGpu) || reached(Milestone::kFoundNoDevice))) {
    return fmt::format(
        "{} found no device that it wanted{}", name,
        reached(Milestone::kFoundNoGpu) ? ": it asked for a GPU, and there is none" : "");
  }
  const std::string outcome = end.succeeded()
                                  ? "made no command queue"
                                  : end.description() + " before it made a command queue";
  if (found_device) {
    return fmt::format("{} listed devices, but {}. Perhaps it found no device that it wanted", name,
                       outcome);
  }
  if (attached || !end.succeeded()) return name + " " + outcome;
  return fmt::format(
      "{} did not call OpenCL. Or it opens a driver by its path, or it calls OpenCL in a process "
      "with another environment, as under sudo, ssh or a container",
      name);
}

}  // namespace clwitness
