#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/bench/bench.h"
#include "tools/cli/live_options.h"
#include "tools/render/render.h"

namespace clwitness::cli {
namespace {

int print_bench(const bench::BenchOptions& options, const std::string& format) {
  const bench::BenchResult result = bench::run_bench(options);
  const Document document = bench::bench_document(result);
  print_result(format == "json" ? json_text(document_json(document))
                                : document_text(document, SIZE_MAX, Palette::for_stream(stdout)));
  return std::ranges::any_of(result.captures, &bench::BenchedCapture::was_timed) ? 0 : 3;
}

Action define_bench(CLI::App& app) {
  auto options = std::make_shared<bench::BenchOptions>();
  auto format = std::make_shared<std::string>("text");
  app.add_option("PATH", options->paths, "A capture from `run --capture`, or a directory of them")
      ->type_name("")
      ->required();
  app.add_option("--platform", options->devices.platform,
                 "Only devices of a platform whose name holds this text")
      ->type_name("NAME");
  app.add_option("--device", options->devices.device,
                 "Only devices whose name, or whose platform's name, holds this text")
      ->type_name("NAME");
  app.add_option(
         "--local", options->local,
         "Another local size, such as 16x16; or `auto`, to try those that the kernel allows")
      ->type_name("SIZE");
  app.add_option("--reproducer", options->reproducer,
                 "Write a C program that times the kernel and needs only OpenCL, with its data "
                 "as FILE.data and a report for the vendor as FILE.md")
      ->type_name("FILE.c");
  add_duration_option(app, "--timeout", options->timeout, "60s",
                      "Stop a kernel as hung when it takes this much longer than planned");
  app.add_option("--format", *format, "The form of the output")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.footer(
      "The exit status is 0 when something was timed, 3 when nothing was, and 2 for an error.");
  return [options, format] { return print_bench(*options, *format); };
}

const Subcommand kBench(85, "bench", "Time captured kernels on any device, with no counter",
                        define_bench);

}  // namespace
}  // namespace clwitness::cli
