#include "tools/cli/subcommand.h"
#include "tools/launch/doctor.h"

namespace clwitness::cli {
namespace {

Action define_doctor(CLI::App& app) {
  auto program = std::make_shared<std::string>();
  app.add_option("PROGRAM", *program,
                 "Look at the loader that this program is linked to, not the default one")
      ->type_name("");
  app.footer(
      "Each driver is opened in a process of its own, so a broken one cannot stop the listing. "
      "The exit status is 0 whatever is found.");
  return [program] { return print_result(doctor_text(*program, Palette::for_stream(stdout))); };
}

const Subcommand kDoctor(100, "doctor", "List the loader and drivers here, and how to attach",
                         define_doctor);

}  // namespace
}  // namespace clwitness::cli
