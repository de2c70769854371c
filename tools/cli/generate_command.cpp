#include <memory>

#include "tools/base/output_file.h"
#include "tools/cli/subcommand.h"
#include "tools/import/csv_columns.h"
#include "tools/manual/manual.h"

namespace clwitness::cli {
namespace {

// CLI11 describes a fixed set of values as "TEXT:{a,b}" or "ENUM:value in {a->0,b->1} OR {0,1}".
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return {};
  std::vector<std::string> choices =
      CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
  for (std::string& choice : choices) choice.erase(std::min(choice.size(), choice.find("->")));
  return choices;
}

std::string value_name(const CLI::Option& option, const std::vector<std::string>& choices) {
  if (option.get_items_expected_max() == 0) return "";
  if (!option.nonpositional()) return option.get_name(/*positional=*/true);
  if (!choices.empty()) return CLI::detail::join(choices, "|");
  if (!option.get_option_text().empty()) return option.get_option_text();
  const std::string type = option.get_type_name();
  return type.substr(0, type.find(':'));
}

OptionHelp option_help(const CLI::Option& option) {
  OptionHelp help = {.choices = choices_of(option),
                     .description = option.get_description(),
                     .required = option.get_required(),
                     .repeats = option.get_items_expected_max() > 1};
  for (const std::string& name : option.get_snames()) help.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.flags.push_back("--" + name);
  help.value = value_name(option, help.choices);
  if (!option.get_default_str().empty() && !help.value.empty()) {
    help.description += " (default: " + option.get_default_str() + ")";
  }
  return help;
}

// In CLI11, an empty group means hidden.
CommandHelp command_help(const CLI::App& app) {
  CommandHelp help = {app.get_name(), app.get_description(), app.get_footer(), {}};
  for (const CLI::Option* option : app.get_options()) {
    const bool inherited = option == app.get_help_ptr() && app.get_parent() != nullptr;
    if (!inherited && !option->get_group().empty()) help.options.push_back(option_help(*option));
  }
  return help;
}

ProgramHelp program_help(const CLI::App& program) {
  ProgramHelp help = {command_help(program), {}};
  for (const CLI::App* subcommand : program.get_subcommands({})) {
    if (!subcommand->get_group().empty()) help.subcommands.push_back(command_help(*subcommand));
  }
  return help;
}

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
    const ProgramHelp help = program_help(*app.get_parent());
    OutputFile output("");
    output.write(*kind == "man"    ? man_page(help)
                 : *kind == "bash" ? bash_completion(help)
                                   : columns_table());
    output.commit();
    return 0;
  };
}

const Subcommand kGenerate(200, "generate", "Print the man page or the shell completion script",
                           define_generate);

}  // namespace
}  // namespace clwitness::cli
