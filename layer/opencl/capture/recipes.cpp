#include "layer/opencl/capture/recipes.h"

#include <algorithm>

#include "layer/core/lifetime.h"
#include "layer/core/log.h"
#include "layer/opencl/capture/kept_source.h"
#include "layer/opencl/stage/files.h"
#include "layer/opencl/state/programs.h"

namespace clwitness::layer::capture {
namespace {

// With the recorder's hash of each program's code. A program that an extension made has no recipe,
// and must not get that of an earlier one at its address.
auto* const recipes = new std::map<cl_program, std::pair<std::uint64_t, Recipe>>;
Lock recipes_lock;

// Headers that include each other can multiply. Past this, #include lines stay.
constexpr std::size_t kMostSourceBytes = 16 << 20;

// Puts the text of each file in place of the line that includes it, so that the result builds in
// any directory and on any machine. A line whose file is not found stays.
class Includer {
 public:
  Includer(std::string_view options, const Headers& headers)
      : headers_(headers), directories_(option_values(options, "-I")) {
    directories_.emplace_back(".");
  }

  // `directory` is where `text` came from, with its slash.
  void add(std::string_view text, const std::string& directory) {
    for_each_line(text, [&](std::string_view line, bool commented) {
      if (!commented && !open_.empty() && directive(line, "pragma").starts_with("once")) return;
      const std::string_view name = commented ? "" : directive(line, "include");
      const std::size_t end = name.find_first_of("\">", 1);
      const bool added =
          end != name.npos && add_file(std::string(name.substr(1, end - 1)), directory);
      // A comment may begin after the name.
      result.append(added ? name.substr(end + 1) : line).push_back('\n');
    });
  }

  std::string result;

 private:
  bool add_file(const std::string& name, const std::string& directory) {
    if (result.size() > kMostSourceBytes) return false;
    std::string path = name;
    std::optional<std::string> text;
    if (const auto given = headers_.find(name); given != headers_.end()) text = *given->second;
    if (!text && (!directory.empty() || name.starts_with('/'))) {
      text = read_file(path = name.starts_with('/') ? name : directory + name, kMostSourceBytes);
    }
    for (const std::string& searched : directories_) {
      if (!text) text = read_file(path = (searched + "/").append(name), kMostSourceBytes);
    }
    if (!text) return false;
    // A file that includes itself must have a guard, which leaves nothing of it.
    if (std::ranges::count(open_, *text) != 0) return true;

    // `#pragma once` means nothing in the main file.
    bool once = false;
    for_each_line(*text, [&](std::string_view line, bool commented) {
      once |= !commented && directive(line, "pragma").starts_with("once");
    });
    const std::string guard = "INCLUDED_ONCE_" + std::to_string(std::hash<std::string>()(*text));
    if (once) result.append("#ifndef ").append(guard).append("\n#define ").append(guard) += '\n';
    open_.push_back(*text);
    add(*text, path.substr(0, path.rfind('/') + 1));
    open_.pop_back();
    if (once) result += "#endif\n";
    return true;
  }

  const Headers& headers_;
  std::vector<std::string> directories_;
  std::vector<std::string> open_;
};

void keep_source(std::uint64_t hash, const Recipe& recipe) {
  std::string text;
  const auto add_options = [&](std::string_view lead, std::string options) {
    std::ranges::replace(options, '\n', ' ');
    text.append(lead).append(options).push_back('\n');
  };
  if (recipe.link_options) add_options("// Link options: ", *recipe.link_options);
  for (const Unit& unit : recipe.units) {
    add_options(kOptionsLine, unit.options);
    text += unit.form == Form::kSource ? *unit.code : "// The program gave no source.\n";
  }
  const std::string path = recorder_settings().directory + "/" + kept_source_name(hash);
  const os::Error error = write_private_file(path, text);
  if (error != 0 && error != EEXIST)
    log_warning("cannot write {}: {}", path, os::error_text(error));
}

void set_recipe(cl_program program, Recipe recipe) {
  const ProgramEntry entry = program_table.get(program);
  // Only a build gives it that hash.
  if (recorder_settings().keep_source && entry.hash != 0) keep_source(entry.hash, recipe);
  const Locked locked(recipes_lock);
  (*recipes)[program] = {entry.source, std::move(recipe)};
}

}  // namespace

void note_code(cl_program program, Form form, std::string code) {
  const Code given =
      form != Form::kBinary ? std::make_shared<std::string>(std::move(code)) : nullptr;
  set_recipe(program, {given, {{form, given}}});
}

void note_build(cl_program program, const char* options, const Headers& headers) {
  Recipe recipe = recipe_of(program);
  if (recipe.units.size() != 1 || recipe.link_options) return;
  Unit& unit = recipe.units[0];
  unit.options = options != nullptr ? options : "";
  if (unit.form == Form::kSource) {
    Includer includer(unit.options, headers);
    includer.add(*recipe.given, "");
    unit.code = std::make_shared<std::string>(std::move(includer.result));
  }
  set_recipe(program, std::move(recipe));
}

void note_link(cl_program program, const char* options, std::span<const cl_program> inputs) {
  Recipe recipe{.link_options = options != nullptr ? options : ""};
  for (cl_program input : inputs) {
    std::vector<Unit> units = recipe_of(input).units;
    if (units.empty()) units.push_back({Form::kBinary});
    recipe.units.insert(recipe.units.end(), units.begin(), units.end());
  }
  set_recipe(program, std::move(recipe));
}

Recipe recipe_of(cl_program program) {
  const std::uint64_t source = program_table.get(program).source;
  const Locked locked(recipes_lock);
  const auto found = recipes->find(program);
  // The table of programs forgets old ones, and then cannot tell that an address was used again.
  if (found == recipes->end() || (source != 0 && source != found->second.first)) return {};
  return found->second.second;
}

}  // namespace clwitness::layer::capture
