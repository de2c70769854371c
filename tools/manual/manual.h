#pragma once

#include <CLI/App.hpp>

// What --help says of the program, in other forms.
namespace clwitness {

std::string man_page(const CLI::App& program);
std::string bash_completion(const CLI::App& program);

// In CLI11, an empty group means hidden.
inline std::vector<const CLI::App*> shown_subcommands(const CLI::App& program) {
  return program.get_subcommands([](const CLI::App* app) { return !app->get_group().empty(); });
}

inline std::vector<const CLI::Option*> shown_options(const CLI::App& app) {
  return app.get_options([&](const CLI::Option* option) {
    const bool inherited = option == app.get_help_ptr() && app.get_parent() != nullptr;
    return !inherited && !option->get_group().empty();
  });
}

// Such as "-o" and "--output". A positional argument has none.
inline std::vector<std::string> flags_of(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& name : option.get_snames()) flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

// CLI11 describes a fixed set of values as "TEXT:{a,b}" or "ENUM:value in {a->0,b->1} OR {0,1}".
inline std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return {};
  std::vector<std::string> choices =
      CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
  for (std::string& choice : choices) choice.erase(std::min(choice.size(), choice.find("->")));
  return choices;
}

}  // namespace clwitness
