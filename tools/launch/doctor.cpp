#include "tools/launch/doctor.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/launch/attach.h"
#include "tools/launch/diagnosis.h"
#include "tools/launch/search_path.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

// PyOpenCL's wheels bring a renamed copy of ocl-icd. Finds the package without importing it.
std::optional<IcdLoader> wheel_loader() {
  const std::string script =
      "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u; "
      "print(u.find_spec('pyopencl').origin, end='')";
  const fs::path package = fs::path(output_of("python3 -c " + shell_word(script))).parent_path();
  std::error_code ignored;
  if (package.empty()) return std::nullopt;
  for (const fs::path& file : fs::directory_iterator(package / ".libs", ignored)) {
    if (file.filename().string().starts_with("libOpenCL")) return IcdLoader::read(file);
  }
  return std::nullopt;
}

class DoctorReport {
 public:
  explicit DoctorReport(const Palette& paint) : paint_(paint) {}

  const std::string& text() const { return text_; }

  void describe_missing_loader() {
    heading("Loader");
    explain({"No libOpenCL.so.1 was found. Offline subcommands work without one.",
             "sudo apt install ocl-icd-libopencl1 pocl-opencl-icd"},
            2);
  }

  void describe_loader(const std::string& title, const IcdLoader& loader) {
    const auto yes_or_no = [](bool fact) { return fact ? "yes" : "no"; };
    heading(title);
    text_ += columns({{"name", printable(loader.name())},
                      {"file", printable(loader.file.string())},
                      {"layers (OPENCL_LAYERS)", yes_or_no(loader.has_layers)},
                      {"OCL_ICD_FILENAMES", yes_or_no(loader.reads_filenames)},
                      {"drivers from", printable(vendor_setting(loader))}},
                     "ll", 2);
  }

  void describe_drivers(const IcdLoader& loader) {
    heading("Drivers");
    const std::vector<DriverEntry> drivers = listed_drivers(loader);
    for (const DriverEntry& driver : drivers) describe_driver(loader, driver);
    if (drivers.empty()) {
      const bool installed = !drivers_in_directory(loader.default_vendors).empty();
      explain(
          {"This loader is given no driver.", installed ? "" : "sudo apt install pocl-opencl-icd"},
          2);
    }
    const std::vector<Diagnosis> unseen = diagnose_environment(loader);
    if (!unseen.empty()) heading("Not seen by this loader");
    for (const Diagnosis& diagnosis : unseen) explain(diagnosis, 2);
  }

  void describe_wheel(const IcdLoader& loader) {
    describe_loader("Loader bundled in PyOpenCL's wheel", loader);
    for (const DriverEntry& driver : drivers_in_directory(loader.file.parent_path())) {
      describe_driver(loader, driver);
    }
    explain({"PyOpenCL uses this copy, whatever LD_LIBRARY_PATH or conda selects. To show it other "
             "drivers, name their directory.",
             "OCL_ICD_VENDORS=DIRECTORY/ clwitness run -- python3 SCRIPT"},
            2);
  }

  void describe_attaching(const std::optional<IcdLoader>& loader, const std::string& program) {
    heading("To record");
    std::string library;
    try {
      library = shell_word(find_layer_library());
    } catch (const InputError& error) {
      return explain({error.what(), ""}, 2);
    }
    const std::string command = program.empty() ? "PROGRAM" : shell_word(program);
    line("clwitness run -- " + command, 2);
    if (loader && loader->has_layers) line(fmt::format("OPENCL_LAYERS={} {}", library, command), 2);
    if (loader && loader->reads_filenames) {
      line(fmt::format("OCL_ICD_FILENAMES={}${{OCL_ICD_FILENAMES:+:$OCL_ICD_FILENAMES}} {}",
                       library, command),
           2);
    }
  }

 private:
  void describe_driver(const IcdLoader& loader, const DriverEntry& driver) {
    line(fmt::format("{}: {}", driver.source, driver.library), 2);
    if (fs::path(driver.library).filename() == kLibraryName) {
      return line("clwitness itself: every program that uses this loader is recorded", 4);
    }
    const auto survey =
        driver.library.empty() ? DriverSurvey{} : survey_driver(loader, driver.library);
    for (const SurveyedPlatform& platform : survey.platforms) {
      line(fmt::format("{}, {}", platform.name, counted(platform.devices.size(), "device")), 4);
      for (const std::string& device : platform.devices) {
        text_ += fmt::format("      {}\n", paint_(Style::kGreen, device));
      }
    }
    const auto is_empty = [](const SurveyedPlatform& platform) { return platform.devices.empty(); };
    if (std::ranges::all_of(survey.platforms, is_empty))
      explain(diagnose_driver(driver, survey), 4);
  }

  void heading(const std::string& title) {
    text_ += (text_.empty() ? "" : "\n") + paint_(Style::kBold, printable(title)) + "\n";
  }

  void line(const std::string& words, std::size_t indent) {
    text_ += std::string(indent, ' ') + printable(words) + "\n";
  }

  void explain(const Diagnosis& diagnosis, std::size_t indent) {
    text_ += wrapped(printable(diagnosis.cause), indent);
    if (diagnosis.command.empty()) return;
    text_ += std::string(indent + 2, ' ') +
             paint_(Style::kCyan, "$ " + printable(diagnosis.command)) + "\n";
  }

  Palette paint_;
  std::string text_;
};

}  // namespace

std::string doctor_text(const std::string& program, const Palette& paint) {
  if (!program.empty() && !find_program(program)) {
    throw InputError(fmt::format("'{}' is not a program that can be run", program));
  }
  const auto linked = program.empty() ? std::nullopt : linked_loader(program);
  const auto loader = linked ? linked : default_loader();

  DoctorReport report(paint);
  if (loader) {
    report.describe_loader(linked ? "Loader of " + program : "Loader", *loader);
    report.describe_drivers(*loader);
  } else {
    report.describe_missing_loader();
  }
  if (const auto wheel = linked ? std::nullopt : wheel_loader()) report.describe_wheel(*wheel);
  report.describe_attaching(loader, program);
  return report.text();
}

}  // namespace clwitness
