#include "tools/live/reproducer/c_template.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "embedded_common_c.h"
#include "tools/base/text.h"
#include "tools/os/program.h"
#include "tools/os/system.h"

namespace clwitness::live {
namespace {

const char* const kLinkFlags = os::kSystem == os::System::kMacos ? "-framework OpenCL" : "-lOpenCL";

// Those that say most come last. Each is as plain() of common.c leaves it.
std::vector<std::string> device_words(const LiveDevice& device) {
  std::vector words = {device.identity.platform, device.identity.name};
  for (std::string& word : words) {
    std::ranges::replace_if(
        word, [](char c) { return c < ' ' || c > '~'; }, '?');
  }
  if (device.has_namesake) words.push_back(fmt::format("#{}", device.number));
  return words;
}

// A USES_x counts if x occurs in `earlier`.
std::string settled(std::string_view c_template, const CFilling& filling,
                    std::string_view earlier) {
  enum Branch : std::uint8_t { kToCome, kTaken, kPast };
  std::vector<Branch> open = {kTaken};
  std::string text;
  std::istringstream lines{std::string(c_template)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string directive;
    words >> directive;
    bool holds = directive == "#else";
    std::string name;
    while (directive.starts_with('#') && words >> name) {
      holds |= name.starts_with("USES_") ? mentions(earlier, name.substr(5))
                                         : filling.defined.contains(name);
    }
    if (directive == "#if") open.push_back(open.back() == kTaken ? kToCome : kPast);
    if (directive == "#if" || directive == "#elif" || directive == "#else") {
      open.back() = open.back() != kToCome ? kPast : holds ? kTaken : kToCome;
    } else if (directive == "#endif") {
      open.pop_back();
    } else if (open.back() != kTaken) {
      continue;
    } else if (directive != "#include" || !name.starts_with('"')) {
      text += filled(line, filling.values) + '\n';
    } else {
      text += name == "\"common.c\"" ? settled(kEmbeddedCommon_c, filling, earlier)
                                     : filling.values.at(name.substr(1, name.size() - 2));
    }
  }
  return text;
}

}  // namespace

std::string c_program(std::string_view c_template, CFilling filling) {
  if (os::kSystem == os::System::kWindows) filling.defined.insert("_WIN32");
  if (os::kSystem == os::System::kMacos) filling.defined.insert("__APPLE__");
  std::string& seen_on = filling.values["seen_on"] = "NULL";
  std::string text;
  for (std::string earlier = "?"; text != earlier;) {
    earlier = std::exchange(text, settled(c_template, filling, text));
  }
  // Only now, since a device's name must not count as a use.
  for (const std::string& word : device_words(filling.device))
    seen_on.insert(0, c_string(word) + ", ");
  const Device& device = filling.device.identity;
  return fmt::format(
      "/* {} to {}, as seen on\n * {}, driver {}.\n * Build: cc {} {}. Arguments pick the device, "
      "by parts of its name or platform's name. */\n{}",
      kSignature, c_comment_text(filling.purpose), c_comment_text(device.name),
      c_comment_text(device.driver), c_comment_text(filling.file_name), kLinkFlags,
      settled(c_template, filling, text));
}

std::string vendor_report(std::string_view layout, const std::string& file_name, Values values) {
  values.insert({{"file", markdown_code(file_name)},
                 {"build", fmt::format("cc {} {} -o reproducer",
                                       os::shell_word(printable(file_name)), kLinkFlags)},
                 {"system", markdown_code(os::system_description())},
                 {"signature", fmt::format("{} {}", kSignature, CLWITNESS_VERSION)}});
  return filled(layout, values);
}

std::string markdown_code(std::string_view text) {
  std::string safe = printable(text);
  std::ranges::replace(safe, '`', '\'');
  std::ranges::replace(safe, '|', '/');
  return safe.empty() ? "not given" : '`' + safe + '`';
}

std::string device_arguments(const LiveDevice& device) {
  std::string arguments;
  for (const std::string& word : device_words(device)) arguments += " " + os::shell_word(word);
  return arguments;
}

}  // namespace clwitness::live
