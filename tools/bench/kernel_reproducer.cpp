#include <fmt/format.h>

#include <algorithm>

#include "embedded_kernel_time_c.h"
#include "embedded_kernel_time_md.h"
#include "tools/base/output_file.h"
#include "tools/base/text.h"
#include "tools/bench/bench.h"
#include "tools/bench/loaded_launch.h"
#include "tools/live/reproducer/c_template.h"
#include "tools/live/reproducer/reproducer.h"
#include "tools/model/shape_text.h"

namespace clwitness::bench {
namespace {

namespace fs = std::filesystem;
using live::c_string;
using live::markdown_code;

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

// The values of kernel_time.c. What they point into is added to `data`.
live::Values capture_in_c(const Capture& capture, const Sizes& local, const fs::path& source,
                          std::string& data) {
  // Returns where they begin; 0 for none.
  const auto store = [&](const std::string& bytes) {
    return bytes.empty() ? 0 : data.append(bytes).size() - bytes.size();
  };
  std::string units = "\n  ";
  for (const Capture::Unit& unit : capture.units()) {
    const bool text = unit.form() == Capture::Unit::SOURCE;
    units += fmt::format(
        "{{{}, {}, {}, {},\n      {}}},\n  ", Capture::Unit::Form_Name(unit.form()),
        c_string(without_vendor_options(unit.options())), unit.code().size(),
        text ? 0 : store(unit.code()), text ? live::c_string_lines(unit.code()) : "NULL");
  }
  std::string memory = "\n  ";
  for (const Capture::Memory& saved : capture.memory()) {
    const std::size_t before = store(saved.before());
    const std::size_t after = saved.after().empty() ? before : store(saved.after());
    memory += fmt::format("{{{}, {:#x}, {}, {}, {}, {}, {}, {:#x}, {{{:#x}, {:#x}}}, {}, {}}},\n  ",
                          Capture::Memory::Kind_Name(saved.kind()), replay_flags(saved),
                          saved.size(), saved.parent(), saved.offset(), before, after,
                          saved.image_type(), saved.channel_order(), saved.channel_type(),
                          c_list(saved.region()), saved.row_pitch());
  }
  std::string arguments = "\n  ";
  for (const Capture::Argument& argument : capture.arguments()) {
    const std::string& value = argument.value();
    arguments += fmt::format("{{{}, {}, {}, {}, {}}},\n  ",
                             value.empty() ? local_bytes(capture, argument, local) : value.size(),
                             value.empty() ? "NULL" : c_string(value), argument.memory(),
                             argument.offset(), c_list(argument.sampler()));
  }
  return {{"kernel", c_string(capture.kernel())},
          {"data_name", c_string(data_path(source).filename().string())},
          {"link_options", capture.has_link_options() ? c_string(capture.link_options()) : "NULL"},
          {"offset", c_list(capture.global_offset())},
          {"global", c_list(capture.global_size())},
          {"local", c_list(local)},
          {"dimensions", std::to_string(capture.global_size_size())},
          {"repeated", capture.repeated() ? "1" : "0"},
          {"data_size", std::to_string(data.size())},
          {"memory", memory},
          {"arguments", arguments},
          {"units", units}};
}

std::string kernel_report(const BenchedCapture& benched, const Capture& capture,
                          const BenchResult& result, const fs::path& source) {
  const Trial& fastest = benched.devices.front().first;
  std::string summary = duration_text(fastest.measured.launch) + " a launch";
  // A time within its error of 0 gives no ratio.
  const bool comparable = fastest.measured.launch > fastest.measured.error;
  std::string rows;
  std::string commands;
  for (const DeviceTrials& trials : benched.devices) {
    const live::LiveDevice& device = result.devices[trials.device];
    const Measurement& measured = trials.first.measured;
    const std::string ratio =
        comparable ? fmt::format("{:.2f}", measured.launch / fastest.measured.launch) : "unknown";
    rows +=
        fmt::format("| {} | {} | {} | ", markdown_code(device.identity.name),
                    markdown_code(device.identity.platform), markdown_code(device.identity.driver));
    commands += "./reproducer" + live::device_arguments(device) + '\n';
    if (!trials.first.trouble.empty()) {
      rows += fmt::format("| | | {} |\n", markdown_code(trials.first.trouble));
      continue;
    }
    rows += fmt::format("{} ± {} | {} | {} | {} |\n", duration_text(measured.launch),
                        duration_text(measured.error), ratio,
                        measured.driver.empty() ? "not given" : duration_text(measured.driver[0]),
                        output_name(measured.output));
    if (&trials.first == &fastest || !comparable) continue;
    summary =
        fmt::format("{} times as long on {} as on {}", ratio, markdown_code(device.identity.name),
                    markdown_code(result.devices[benched.devices[0].device].identity.name));
  }
  const std::string file = source.filename().string();
  const live::Values values = {{"kernel", markdown_code(benched.kernel)},
                               {"summary", summary},
                               {"global", size_text(benched.global)},
                               {"local", fastest.local.empty() ? "NULL" : size_text(fastest.local)},
                               {"rows", rows},
                               {"home", markdown_code(capture.device())},
                               {"data", markdown_code(data_path(file).string())},
                               {"commands", commands}};
  return live::vendor_report(kEmbeddedKernel_time_md, file, values);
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
  const DeviceTrials& fastest = benched.devices.front();
  std::string data = std::string(live::kSignature) + '\n';
  const fs::path report = live::report_path(source);
  const auto write = [](const fs::path& path, const std::string& bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
  };
  const bool svm =
      std::ranges::count(capture.memory(), Capture::Memory::SVM, &Capture::Memory::kind) != 0;
  const bool il = std::ranges::count(capture.units(), Capture::Unit::IL, &Capture::Unit::form) != 0;
  write(source,
        live::c_program(kEmbeddedKernel_time_c,
                        {.purpose = fmt::format("time the kernel \"{}\"", benched.kernel),
                         .file_name = source.filename().string(),
                         .device = result.devices[fastest.device],
                         .defined = {svm ? "HAS_svm" : "", il ? "HAS_il" : ""},
                         .values = capture_in_c(capture, fastest.first.local, source, data)}));
  write(data_path(source), data);
  write(report, kernel_report(benched, capture, result, source));
  for (const fs::path& file : {source, data_path(source)}) {
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  }
  return fmt::format("Wrote {}, {} and the report {}, for `{}`. They hold its code and its data.",
                     source.string(), data_path(source).string(), report.string(), benched.kernel);
}

}  // namespace clwitness::bench
