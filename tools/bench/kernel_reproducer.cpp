#include "tools/bench/kernel_reproducer.h"

#include <fmt/format.h>

#include <algorithm>

#include "embedded_kernel_time.h"
#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/base/text.h"
#include "tools/bench/loaded_launch.h"
#include "tools/live/reproducer/bug_report.h"
#include "tools/live/reproducer/c_template.h"
#include "tools/live/reproducer/c_text.h"
#include "tools/live/reproducer/reproducer.h"
#include "tools/model/shape_text.h"
#include "tools/os/program.h"
#include "tools/os/system.h"

namespace clwitness::bench {
namespace {

namespace fs = std::filesystem;
using live::c_string;
using live::markdown_code;

constexpr std::string_view kKernelReportLayout = R"(# OpenCL kernel {kernel}: {summary}

One launch of {kernel}, with global size {global} and local size {local}, on the same inputs:

| Device | Platform | Driver | One more launch | Against the fastest | END - START | Output |
|---|---|---|--:|--:|--:|---|
{rows}
The times are the host's. Each is the difference between a long and a short batch of launches,
divided by the difference in their number, so it owes nothing to the profiling counters. "Output"
compares with the program's own run, on {home}.

## To reproduce

{file} holds the kernel and {data} its inputs. They need only the OpenCL headers and
loader. Arguments pick the device. The program prints the time of one more launch, which for a very
short kernel is that of enqueueing it.

```sh
cc {file_word} {link_flags} -o reproducer
{commands}```

The system was {system}.

{signature} {version}.
)";

fs::path data_path(fs::path source) { return source.replace_extension(".data"); }

// The slowest device's time over the fastest's; 0 if it ran on none.
double widest_ratio(const BenchedCapture& capture) {
  double ratio = 0;
  for (const DeviceTrials& trials : capture.devices) {
    if (!trials.first.trouble.empty()) break;
    const Measurement& least = capture.devices.front().first.measured;
    ratio = least.launch > least.error ? trials.first.measured.launch / least.launch : 1;
  }
  return ratio;
}

template <typename Numbers>
std::string c_list(const Numbers& numbers) {
  return numbers.empty() ? "{0}" : fmt::format("{{{}}}", fmt::join(numbers, ", "));
}

// The initialisers of kernel_time.c, and the data that they point into.
class CaptureInC {
 public:
  CaptureInC(const Capture& capture, const Sizes& local, const fs::path& source) {
    std::string units;
    for (const Capture::Unit& unit : capture.units()) units += unit_row(unit);
    std::string memory;
    for (const Capture::Memory& saved : capture.memory()) memory += memory_row(saved);
    std::string arguments;
    for (const Capture::Argument& argument : capture.arguments()) {
      const std::string& value = argument.value();
      arguments += fmt::format("  {{{}, {}, {}, {}, {}}},\n",
                               value.empty() ? local_bytes(capture, argument, local) : value.size(),
                               value.empty() ? "NULL" : c_string(value), argument.memory(),
                               argument.offset(), c_list(argument.sampler()));
    }
    text = fmt::format(
        "static const char *kernel_name = {}, *data_name = {}, *link_options = {};\n"
        "static const size_t global_offset[3] = {}, global_size[3] = {}, local_size[3] = {};\n"
        "static const size_t dimensions = {}, repeated = {:d}, data_size = {};\n"
        "static const struct memory memory[] = {{\n{}  {{0}}}};\n"
        "static const struct argument arguments[] = {{\n{}  {{0}}}};\n"
        "static const struct unit units[] = {{\n{}  {{0}}}};\n",
        c_string(capture.kernel()), c_string(data_path(source).filename().string()),
        capture.has_link_options() ? c_string(capture.link_options()) : "NULL",
        c_list(capture.global_offset()), c_list(capture.global_size()), c_list(local),
        capture.global_size_size(), capture.repeated(), data.size(), memory, arguments, units);
  }

  std::string text;
  std::string data = std::string(live::kSignature) + '\n';

 private:
  // Returns where they begin; 0 for none.
  std::size_t store(const std::string& bytes) {
    return bytes.empty() ? 0 : data.append(bytes).size() - bytes.size();
  }

  std::string unit_row(const Capture::Unit& unit) {
    const bool source = unit.form() == Capture::Unit::SOURCE;
    std::string row = fmt::format("  {{{}, {}, {}, {},", Capture::Unit::Form_Name(unit.form()),
                                  c_string(without_vendor_options(unit.options())),
                                  unit.code().size(), source ? 0 : store(unit.code()));
    if (!source) return row + " NULL},\n";
    for (std::string_view rest = unit.code(); !rest.empty();) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
      row += "\n    " + c_string(line);
      rest.remove_prefix(line.size());
    }
    return row + "},\n";
  }

  std::string memory_row(const Capture::Memory& saved) {
    const std::size_t before = store(saved.before());
    const std::size_t after = saved.after().empty() ? before : store(saved.after());
    return fmt::format("  {{{}, {:#x}, {}, {}, {}, {}, {}, {:#x}, {{{:#x}, {:#x}}}, {}, {}}},\n",
                       Capture::Memory::Kind_Name(saved.kind()), replay_flags(saved), saved.size(),
                       saved.parent(), saved.offset(), before, after, saved.image_type(),
                       saved.channel_order(), saved.channel_type(), c_list(saved.region()),
                       saved.row_pitch());
  }
};

std::string vendor_report(const BenchedCapture& benched, const Capture& capture,
                          const BenchResult& result, const fs::path& source) {
  const Trial& fastest = benched.devices.front().first;
  std::string summary = duration_text(fastest.measured.launch) + " a launch";
  std::string rows;
  std::string commands;
  for (const DeviceTrials& trials : benched.devices) {
    const live::LiveDevice& device = result.devices[trials.device];
    const Measurement& measured = trials.first.measured;
    const double ratio = measured.launch / fastest.measured.launch;
    rows +=
        fmt::format("| {} | {} | {} | ", markdown_code(device.identity.name),
                    markdown_code(device.identity.platform), markdown_code(device.identity.driver));
    commands += "./reproducer" + live::device_arguments(device) + '\n';
    if (!trials.first.trouble.empty()) {
      rows += fmt::format("| | | {} |\n", markdown_code(trials.first.trouble));
      continue;
    }
    rows += fmt::format("{} ± {} | {:.2f} | {} | {} |\n", duration_text(measured.launch),
                        duration_text(measured.error), ratio,
                        measured.driver.empty() ? "not given" : duration_text(measured.driver[0]),
                        output_name(measured.output));
    if (&trials.first == &fastest || fastest.measured.launch <= fastest.measured.error) continue;
    summary = fmt::format("{:.2f} times as long on {} as on {}", ratio,
                          markdown_code(device.identity.name),
                          markdown_code(result.devices[benched.devices[0].device].identity.name));
  }
  const std::string file = source.filename().string();
  return fmt::format(
      kKernelReportLayout, fmt::arg("kernel", markdown_code(benched.kernel)),
      fmt::arg("summary", summary), fmt::arg("global", size_text(benched.global)),
      fmt::arg("local", fastest.local.empty() ? "NULL" : size_text(fastest.local)),
      fmt::arg("rows", rows), fmt::arg("home", markdown_code(capture.device())),
      fmt::arg("file", markdown_code(file)), fmt::arg("file_word", os::shell_word(printable(file))),
      fmt::arg("data", markdown_code(data_path(file).string())),
      fmt::arg("link_flags", live::kLinkFlags), fmt::arg("commands", commands),
      fmt::arg("system", markdown_code(os::system_description())),
      fmt::arg("signature", live::kSignature), fmt::arg("version", CLWITNESS_VERSION));
}

}  // namespace

void validate_reproducer(const fs::path& source) {
  live::ReproducerRequest{source}.validate();
  if (!source.empty()) live::require_replaceable(data_path(source));
}

std::string write_reproducer(const fs::path& source, const BenchResult& result) {
  const BenchedCapture& benched = *std::ranges::max_element(result.captures, {}, widest_ratio);
  if (!benched.was_timed()) return "No reproducer was written, since nothing was timed.";
  const Capture capture = read_capture(benched.file);
  const CaptureInC in_c(capture, benched.devices.front().first.local, source);
  const fs::path report = live::ReproducerRequest{source}.report();
  const auto write = [](const fs::path& path, const std::string& bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
  };
  const auto uses = [&](Capture::Memory::Kind kind) {
    return std::ranges::count(capture.memory(), kind, &Capture::Memory::kind) != 0;
  };
  const bool il = std::ranges::count(capture.units(), Capture::Unit::IL, &Capture::Unit::form) != 0;
  write(source, live::c_program(
                    kEmbeddedKernel_time,
                    {.purpose = fmt::format("time the kernel \"{}\"", benched.kernel),
                     .file_name = source.filename().string(),
                     .device = result.devices[benched.devices.front().device],
                     .defined = {uses(Capture::Memory::SVM) ? "HAS_svm" : "", il ? "HAS_il" : ""},
                     .included = {{"capture", in_c.text}}}));
  write(data_path(source), in_c.data);
  write(report, vendor_report(benched, capture, result, source));
  for (const fs::path& file : {source, data_path(source)}) {
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  }
  return fmt::format("Wrote {}, {} and the report {}, for `{}`. They hold its code and its data.",
                     source.string(), data_path(source).string(), report.string(), benched.kernel);
}

}  // namespace clwitness::bench
