#include "tools/model/kernel_name.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

namespace clwitness {
namespace {

constexpr std::size_t kShortNameBytes = 60;
// Each reference to an earlier part of a mangled name can double the demangled name's length.
constexpr std::size_t kMaxBackReferences = 16;
constexpr std::size_t kMaxOpenLists = 24;

std::optional<std::string> demangle_exactly(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

// Where "S_", "S1A_", "T0_" and the like begin.
std::vector<std::size_t> back_references(std::string_view name) {
  std::vector<std::size_t> places;
  for (std::size_t end = name.find('_', 1); end != name.npos; end = name.find('_', end + 1)) {
    const std::size_t start = name.find_last_of("ST", end);
    if (start != name.npos && end - start <= 3) places.push_back(start);
  }
  return places;
}

// A name that is too involved, or that the trace has cut short, loses its last template arguments.
std::optional<std::string> demangle_start(std::string_view name) {
  std::vector<std::size_t> cuts = back_references(name);
  if (cuts.size() <= kMaxBackReferences) {
    if (auto whole = demangle_exactly(std::string(name))) return whole;
  }
  cuts.resize(std::min(cuts.size(), kMaxBackReferences));
  for (; !cuts.empty(); cuts.pop_back()) {
    std::string start(name.substr(0, cuts.back()));
    for (std::size_t closed = 0; closed < kMaxOpenLists; ++closed) {
      if (const auto text = demangle_exactly(start += 'E')) return *text + "...";
    }
  }
  return std::nullopt;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from, at)) {
    text.replace(at, from.size(), to);
  }
}

// Puts `filler` in place of whatever lies more than `depth` brackets deep.
std::string without_nested(std::string_view text, char open, char close, int depth,
                           std::string_view filler) {
  std::string kept;
  int level = 0;
  for (const char c : text) {
    if (c == close && level > 0) --level;
    if (level <= depth) kept += c;
    if (c == open && level++ == depth) kept += filler;
  }
  return kept;
}

std::string without_parameters(std::string_view name) {
  std::string text = without_nested(name, '(', ')', 0, "");
  for (const char* noise : {"() const", "()", "::operator::", "{", "}"}) {
    replace_all(text, noise, noise[0] == ':' ? "::" : "");
  }
  replace_all(text, "> >", ">>");
  return text;
}

// A lambda has no name but that of the function around it, so that stays.
std::string without_namespaces(std::string_view name) {
  std::string kept;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!name.substr(i).starts_with("::") || name.substr(i).starts_with("::lambda")) {
      kept += name[i];
      continue;
    }
    const auto in_word = [](char c) { return std::isalnum(c & 0xff) != 0 || c == '_' || c == '#'; };
    while (!kept.empty() && in_word(kept.back())) kept.pop_back();
    if (!kept.empty() && kept.back() == '>') kept += "::";
    ++i;
  }
  return kept;
}

std::string without_middle(std::string_view text) {
  std::size_t head = kShortNameBytes * 2 / 3;
  std::size_t tail = text.size() - (kShortNameBytes - head - 3);
  const auto inside_character = [&](std::size_t at) { return (text[at] & 0xc0) == 0x80; };
  while (head > 0 && inside_character(head)) --head;
  while (tail < text.size() && inside_character(tail)) ++tail;
  return std::string(text.substr(0, head)).append("...").append(text.substr(tail));
}

}  // namespace

std::string demangled(std::string_view name) {
  if (!name.starts_with("_Z")) return std::string(name);
  std::string text = demangle_start(name).value_or(std::string(name));
  // SYCL names a kernel after the symbol of its type's name.
  replace_all(text, "typeinfo name for ", "");
  return text;
}

std::string short_name(std::string_view name) {
  std::string text = demangled(name);
  const auto too_long = [&] { return text.size() > kShortNameBytes; };
  if (too_long() || text != name) text = without_parameters(text);
  if (too_long()) text = without_namespaces(text);
  for (int depth = 2; depth >= 0 && too_long(); --depth) {
    text = without_nested(text, '<', '>', depth, "...");
  }
  return too_long() ? without_middle(text) : text;
}

}  // namespace clwitness
