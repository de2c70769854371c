#include <fmt/core.h>

#include <map>
#include <sstream>

#include "tools/manual/manual.h"

namespace clwitness {
namespace {

// One line of text that roff prints as it stands.
std::string roff(std::string_view text) {
  static const std::map<char, std::string> kEscapes{
      {'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}, {'\n', " "}};
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) escaped += kEscapes.contains(c) ? kEscapes.at(c) : std::string(1, c);
  return escaped;
}

// A footer's indented lines are tables or examples and keep their layout; the rest is prose.
std::string footer_paragraphs(const std::string& footer) {
  std::string page = footer.empty() ? "" : ".PP\n";
  std::istringstream lines(footer);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) {
      page += page.ends_with(".PP\n") ? "" : ".PP\n";
    } else if (line.starts_with(' ')) {
      page += fmt::format(".nf\n{}\n.fi\n", roff(line));
    } else {
      page += roff(line) + "\n";
    }
  }
  return page;
}

// "FILE" or "text|json"; empty when it takes none.
std::string value_name(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return "";
  if (!option.nonpositional()) return option.get_name(/*positional=*/true);
  if (const auto choices = choices_of(option); !choices.empty())
    return CLI::detail::join(choices, "|");
  if (!option.get_option_text().empty()) return option.get_option_text();
  const std::string type = option.get_type_name();
  return type.substr(0, type.find(':'));
}

std::string option_tag(const CLI::Option& option) {
  std::string tag;
  for (const std::string& flag : flags_of(option)) {
    tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", roff(flag));
  }
  const std::string value = value_name(option);
  if (value.empty()) return tag;
  return fmt::format("{}{}\\fI{}\\fR{}", tag, tag.empty() ? "" : " ", roff(value),
                     tag.empty() && option.get_items_expected_max() > 1 ? "..." : "");
}

std::string option_list(const CLI::App& command) {
  std::string page;
  for (const CLI::Option* option : shown_options(command)) {
    const std::string preset = value_name(*option).empty() ? "" : option->get_default_str();
    page += fmt::format(".TP\n{}\n{}{}\n", option_tag(*option), roff(option->get_description()),
                        preset.empty() ? "" : " (default: " + roff(preset) + ")");
  }
  return page;
}

std::string synopsis(const CLI::App& command) {
  std::string optional_flags;
  std::string arguments;
  for (const CLI::Option* option : shown_options(command)) {
    if (option->get_required()) {
      arguments += " " + option_tag(*option);
    } else if (!option->nonpositional()) {
      arguments += " [" + option_tag(*option) + "]";
    } else {
      optional_flags = " [\\fIOPTION\\fR]...";
    }
  }
  return fmt::format("\\fBclwitness {}\\fR{}{}\n", roff(command.get_name()), optional_flags,
                     arguments);
}

}  // namespace

std::string man_page(const CLI::App& program) {
  std::string synopses;
  std::string commands;
  for (const CLI::App* command : shown_subcommands(program)) {
    synopses += synopsis(*command) + ".br\n";
    commands += fmt::format(".SS {}\n{}.PP\n{}\n", roff(command->get_name()), synopsis(*command),
                            roff(command->get_description()));
    commands += option_list(*command) + footer_paragraphs(command->get_footer());
  }
  return fmt::format(
      ".TH CLWITNESS 1 \"\" \"clwitness {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nclwitness \\- {}\n.SH SYNOPSIS\n{}.SH OPTIONS\n{}.SH COMMANDS\n{}.SH "
      "ENVIRONMENT\n{}",
      CLWITNESS_VERSION, roff(program.get_description()), synopses, option_list(program), commands,
      footer_paragraphs(program.get_footer()));
}

}  // namespace clwitness
