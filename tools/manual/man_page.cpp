#include <fmt/core.h>

#include <string_view>

#include "tools/manual/manual.h"

namespace clwitness {
namespace {

// One line of text that roff prints as it stands.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char character : text) {
    switch (character) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '\n':
        escaped += ' ';
        break;
      default:
        escaped += character;
    }
  }
  return escaped;
}

// A footer's indented lines are tables or examples and keep their layout; the rest is prose.
std::string footer_paragraphs(std::string_view footer) {
  std::string page = footer.empty() ? "" : ".PP\n";
  while (!footer.empty()) {
    const std::string_view line = footer.substr(0, footer.find('\n'));
    footer.remove_prefix(std::min(footer.size(), line.size() + 1));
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

std::string option_tag(const OptionHelp& option) {
  std::string tag;
  for (const std::string& flag : option.flags) {
    tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", roff(flag));
  }
  if (option.value.empty()) return tag;
  return fmt::format("{}{}\\fI{}\\fR{}", tag, tag.empty() ? "" : " ", roff(option.value),
                     option.flags.empty() && option.repeats ? "..." : "");
}

std::string option_list(const CommandHelp& command) {
  std::string page;
  for (const OptionHelp& option : command.options) {
    page += fmt::format(".TP\n{}\n{}\n", option_tag(option), roff(option.description));
  }
  return page;
}

std::string synopsis(const CommandHelp& program, const CommandHelp& command) {
  std::string optional_flags;
  std::string arguments;
  for (const OptionHelp& option : command.options) {
    if (option.required) {
      arguments += " " + option_tag(option);
    } else if (option.flags.empty()) {
      arguments += " [" + option_tag(option) + "]";
    } else {
      optional_flags = " [\\fIOPTION\\fR]...";
    }
  }
  return fmt::format("\\fB{} {}\\fR{}{}\n", program.name, roff(command.name), optional_flags,
                     arguments);
}

}  // namespace

std::string man_page(const ProgramHelp& help) {
  const CommandHelp& program = help.program;
  std::string page = fmt::format(".TH CLWITNESS 1 \"\" \"{} {}\" \"User Commands\"\n.nh\n.ad l\n",
                                 program.name, CLWITNESS_VERSION);
  page += fmt::format(".SH NAME\n{} \\- {}\n", program.name, roff(program.summary));
  page += ".SH SYNOPSIS\n";
  for (const CommandHelp& command : help.subcommands) page += synopsis(program, command) + ".br\n";
  page += ".SH OPTIONS\n" + option_list(program);
  page += ".SH COMMANDS\n";
  for (const CommandHelp& command : help.subcommands) {
    page += fmt::format(".SS {}\n{}.PP\n{}\n", roff(command.name), synopsis(program, command),
                        roff(command.summary));
    page += option_list(command) + footer_paragraphs(command.footer);
  }
  if (!program.footer.empty()) page += ".SH ENVIRONMENT\n" + footer_paragraphs(program.footer);
  return page;
}

}  // namespace clwitness
