#include "tools/cli/recording_options.h"

#include <fmt/core.h>

#include <map>

#include "tools/base/text.h"
#include "tools/repair/profile.h"

namespace clwitness::cli {

void add_recording_options(CLI::App& app, RecordingRequest& request) {
  static const std::map<std::string, Attach> kWays{{"auto", Attach::kAuto},
                                                   {"layer", Attach::kLayer},
                                                   {"icd", Attach::kIcd},
                                                   {"replace", Attach::kReplace}};
  request.output = "clwitness-traces";
  app.add_option("-o,--output", request.output, "Directory for the traces, made if missing")
      ->type_name("DIR")
      ->envname("CLWITNESS_OUTPUT")
      ->default_str("clwitness-traces");
  app.add_option_function<std::string>(
         "--attach", [&request](const std::string& way) { request.way = kWays.at(way); },
         "Attach as a loader layer, as a shim ICD, in place of the OpenCL library, or in "
         "whichever way the program needs")
      ->type_name("WAY")
      ->check(CLI::IsMember(kWays))
      ->default_str("auto");
  app.add_flag_function(
      "--sycl,!--no-sycl", [&request](std::int64_t count) { request.sycl = count > 0; },
      "Record at the SYCL runtime too. The default for a program that links it");

  os::EnvironmentChanges& settings = request.settings;
  const auto flag = [&](const char* name, const char* variable, const char* help) {
    return app.add_flag_callback(
        name, [&settings, variable] { settings[variable] = "1"; }, help);
  };
  const auto number = [&]<typename Number>(const char* name, const char* variable, Number /*type*/,
                                           const char* help) {
    const auto set = [&settings, variable](Number value) {
      settings[variable] = fmt::format("{}", value);
    };
    return app.add_option_function<Number>(name, set, help);
  };

  flag("--serialize", "CLWITNESS_SERIALIZE",
       "Run each command alone and time it on the host. Slows the program down");
  flag("--repair", "CLWITNESS_REPAIR",
       "Give the program right counters where the driver's are wrong");
  flag("--call-sites", "CLWITNESS_CALL_SITES", "Record the line that enqueued each command");
  // These would otherwise give the driver binaries from their caches, and no source.
  const auto needs_source = [&settings](const std::string&) {
    settings["PYOPENCL_NO_CACHE"] = "1";
    settings["OPENCV_OPENCL_CACHE_ENABLE"] = "0";
  };
  flag("--keep-source", "CLWITNESS_KEEP_SOURCE",
       "Keep each program's source and build options beside the trace")
      ->each(needs_source);
  app.add_option("--capture",
                 "Save a launch of this kernel, or of the `top` ones, with its data, for `bench`")
      ->type_name("KERNEL")
      ->delimiter(',')
      ->take_all()
      ->each(needs_source)
      ->each([&settings](const std::string& kernel) {
        std::optional<std::string>& names = settings["CLWITNESS_CAPTURE"];
        names = names ? *names + "," + kernel : kernel;
      });
  number("--sample", "CLWITNESS_SAMPLE", std::uint32_t{},
         "Add an event to about one command in N, or with 0 to none. Host times and the "
         "program's own events are always recorded")
      ->type_name("N");
  number("--budget", "CLWITNESS_BUDGET", std::string{},
         "The share of the time that recording may add, past its first 10 ms, or unlimited. To "
         "keep to it, some commands are not timed")
      ->type_name("PERCENT")
      ->default_str("5")
      ->check((CLI::Range(0.0, 100.0) | CLI::IsMember({"unlimited"})).description(""));
  number("--keep-last", "CLWITNESS_KEEP_LAST", std::uint64_t{},
         "Keep only the newest SIZE of the trace, such as 8M")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(false).description(""));
}

RecordingRequest with_repair_profile(RecordingRequest request) {
  const char* variable = "CLWITNESS_REPAIR";
  if (request.settings.contains(variable) || os::environment_value(variable) == "1") {
    request.settings[variable] = repair::prepare_profile(request.output, print_note).string();
  }
  return request;
}

void print_note(const std::string& note) {
  std::fputs(fmt::format("clwitness: {}\n", printable(note)).c_str(), stderr);
}

}  // namespace clwitness::cli
