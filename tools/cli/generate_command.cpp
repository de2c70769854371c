#include "tools/cli/subcommand.h"
#include "tools/import/csv_columns.h"
#include "tools/manual/manual.h"

namespace clwitness::cli {
namespace {

// For the manual.
std::string columns_table() {
  std::string text = "| Column | Meaning |\n|---|---|\n| ";
  for (std::size_t index = 0; index < kColumnNames.size(); ++index) {
    const std::string meaning(kColumnMeanings[index]);
    text += "`" + std::string(kColumnNames[index]) +
            (meaning.empty() ? "`, " : "` | " + meaning + " |\n| ");
  }
  return text.substr(0, text.size() - 2);
}

Action define_generate(CLI::App& app) {
  const auto kind = std::make_shared<std::string>();
  app.add_option(
         "KIND", *kind,
         "man for the man page, bash for the completion script, columns for those of a table")
      ->required()
      ->check(CLI::IsMember({"man", "bash", "columns"}));
  return [kind, &app] {
    const CLI::App& program = *app.get_parent();
    return print_result(*kind == "man"    ? man_page(program)
                        : *kind == "bash" ? bash_completion(program)
                                          : columns_table());
  };
}

const Subcommand kGenerate(200, "generate", "Print the man page or the shell completion script",
                           define_generate);

}  // namespace
}  // namespace clwitness::cli
