#include "tools/launch/doctor.h"

#include <fmt/core.h>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/launch/advice.h"
#include "tools/launch/installation.h"
#include "tools/launch/loader_lists.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// PyOpenCL's wheels bring a renamed copy of ocl-icd. Finds the package without importing it.
std::optional<OpenclLibrary> wheel_loader() try {
  const std::string script =
      "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u; "
      "print(u.find_spec('pyopencl').origin, end='')";
  const fs::path package =
      fs::path(os::run_child({{"python3", "-c", script}}).output).parent_path();
  std::error_code ignored;
  if (package.empty()) return std::nullopt;
  for (const fs::path& file : fs::directory_iterator(package / ".libs", ignored)) {
    if (file.filename().string().starts_with("libOpenCL")) return OpenclLibrary::read(file);
  }
  return std::nullopt;
} catch (const os::Error&) {
  return std::nullopt;
}

class DoctorReport {
 public:
  explicit DoctorReport(const Palette& paint) : paint_(paint) {}

  const std::string& text() const { return text_; }

  void describe_missing_loader() {
    heading("Loader");
    explain(
        {fmt::format("No {} was found. Subcommands that only read traces work without one. If the "
                     "vendor's library has another name, put it in {}.",
                     usual_opencl_names().front(), kRealLibraryVariable),
         os::kSystem == os::System::kLinux ? "sudo apt install ocl-icd-libopencl1 pocl-opencl-icd"
                                           : ""});
  }

  void describe_loader(const std::string& title, const OpenclLibrary& loader) {
    const auto yes_or_no = [](bool fact) { return fact ? "yes" : "no"; };
    heading(title);
    std::vector<std::vector<std::string>> rows{{"name", printable(loader.name())},
                                               {"file", printable(loader.file.string())}};
    if (loader.facts.is_loader()) {
      rows.push_back({"layers (OPENCL_LAYERS)", yes_or_no(loader.facts.reads_layers)});
      rows.push_back({"OCL_ICD_FILENAMES", yes_or_no(loader.facts.reads_filenames)});
    }
    if (loader.facts.reads_vendors) {
      rows.push_back({"drivers from", printable(vendor_place(loader.facts))});
    }
    text_ += columns(rows, "ll", 2);
  }

  void describe_drivers(const OpenclLibrary& loader) {
    heading("Drivers");
    if (!loader.facts.reads_vendors) {
      // Its drivers cannot be tried one by one.
      return describe_devices({.library = loader.file.string()}, survey_devices(loader), 2);
    }
    const std::vector<DriverEntry> drivers = listed_drivers(loader.facts);
    for (const DriverEntry& driver : drivers) describe_driver(loader, driver);
    if (drivers.empty()) {
      const bool installed = !drivers_in_directory(loader.facts.default_vendors).empty();
      explain(
          {"This loader is given no driver.", installed ? "" : "sudo apt install pocl-opencl-icd"});
    }
    explain_all("Not seen by this loader", environment_obstacles(loader.facts));
  }

  void describe_wheel(const OpenclLibrary& loader) {
    describe_loader("Loader bundled in PyOpenCL's wheel", loader);
    for (const DriverEntry& driver : drivers_in_directory(loader.file.parent_path())) {
      describe_driver(loader, driver);
    }
    explain(
        {"PyOpenCL uses this copy, whatever LD_LIBRARY_PATH or conda selects. To show it other "
         "drivers, name their directory.",
         "OCL_ICD_VENDORS=DIRECTORY/ clwitness run -- python3 SCRIPT"});
  }

  void describe_layers(const LoaderFacts& loader) {
    const std::vector<DriverEntry> layers = listed_layers(loader);
    if (layers.empty()) return;
    heading("Layers, nearest the driver first");
    for (const DriverEntry& layer : layers) line(layer.source + ": " + layer.library, 2);
    if (std::ranges::none_of(layers, is_layer_library, &DriverEntry::library)) {
      explain(
          {"A layer can change counters. clwitness goes after these, and judges what the program "
           "is given. To judge the driver alone, put its library first in OPENCL_LAYERS."});
    }
  }

  void describe_attaching(const std::optional<OpenclLibrary>& library,
                          const std::string& program) try {
    explain_all("In the way", obstacles_to_recording(library, program));
    const std::vector<std::string> recipes = recording_recipes(library, program);
    heading("To record");
    for (const std::string& recipe : recipes) line(recipe, 2);
  } catch (const InputError& error) {
    heading("To record");
    explain({error.what()});
  }

 private:
  void describe_driver(const OpenclLibrary& loader, const DriverEntry& driver) {
    line(fmt::format("{}: {}", driver.source, driver.library), 2);
    if (is_layer_library(driver.library)) {
      return line("clwitness itself: every program that uses this loader is recorded", 4);
    }
    describe_devices(driver,
                     driver.library.empty() ? Survey{} : survey_devices(loader, driver.library), 4);
  }

  void describe_devices(const DriverEntry& driver, const Survey& survey, std::size_t indent) {
    const auto is_device = [](const std::string& listed) { return listed.starts_with('\t'); };
    for (const std::string& listed : survey.lines) {
      text_ += std::string(indent, ' ') +
               (is_device(listed) ? "  " + paint_(Style::kGreen, listed.substr(1)) : listed) + "\n";
    }
    if (std::ranges::none_of(survey.lines, is_device))
      explain(driver_obstacle(driver, survey), indent);
  }

  void heading(const std::string& title) {
    text_ += (text_.empty() ? "" : "\n") + paint_(Style::kBold, printable(title)) + "\n";
  }

  void line(const std::string& words, std::size_t indent) {
    text_ += std::string(indent, ' ') + printable(words) + "\n";
  }

  void explain_all(const std::string& title, const std::vector<Obstacle>& obstacles) {
    if (!obstacles.empty()) heading(title);
    for (const Obstacle& obstacle : obstacles) explain(obstacle);
  }

  void explain(const Obstacle& obstacle, std::size_t indent = 2) {
    text_ += wrapped(printable(obstacle.cause), indent);
    if (obstacle.command.empty()) return;
    text_ += std::string(indent + 2, ' ') +
             paint_(Style::kCyan, "$ " + printable(obstacle.command)) + "\n";
  }

  Palette paint_;
  std::string text_;
};

}  // namespace

std::string doctor_text(const std::string& program, const Palette& paint) {
  if (!program.empty() && !os::find_program(program)) {
    throw InputError(fmt::format("'{}' is not a program that can be run", program));
  }
  const auto loader = find_opencl_library(program);
  const bool linked = loader && loader->linked;

  DoctorReport report(paint);
  if (loader) {
    report.describe_loader(linked ? "Loader of " + program : "Loader", *loader);
    report.describe_drivers(*loader);
    report.describe_layers(loader->facts);
  } else {
    report.describe_missing_loader();
  }
  // On macOS, that was Apple's framework.
  if (const fs::path conda = usual_opencl_names().front();
      conda.extension() == ".dylib" && fs::exists(conda)) {
    const OpenclLibrary its_own = OpenclLibrary::read(conda);
    report.describe_loader("Loader of the conda environment, which probe and --repair use",
                           its_own);
    report.describe_drivers(its_own);
  }
  if (const auto wheel = linked ? std::nullopt : wheel_loader()) report.describe_wheel(*wheel);
  report.describe_attaching(loader, program);
  return report.text();
}

}  // namespace clwitness
