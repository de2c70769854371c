#include "layer/sycl/vocabulary.h"

#include <algorithm>
#include <array>

namespace clwitness::layer::sycl {
namespace {

// Empty when the release lacks the printer or does not know the value.
template <typename... Arguments>
std::string print(os::Library loader, const char* printer, Arguments... arguments) {
  using Printer = int (*)(Arguments..., char* text, std::size_t room, std::size_t* needed);
  const auto function = reinterpret_cast<Printer>(os::find_symbol(loader, printer));
  std::string text(2048, '\0');
  if (function == nullptr || function(arguments..., text.data(), text.size(), nullptr) != 0) {
    return {};
  }
  text.resize(text.find('\0'));
  return text;
}

// So that "urFunction" + "EventWait" equals "UR_FUNCTION_EVENT_WAIT".
std::string folded(std::string name) {
  std::erase(name, '_');
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

// "a" and "b", from ".a = 1, .b = (struct s){.x = 0}".
std::vector<std::string> printed_member_names(std::string_view printed) {
  std::vector<std::string> names;
  int depth = 0;
  for (std::size_t at = 0; at < printed.size(); ++at) {
    if (printed[at] == '{') ++depth;
    if (printed[at] == '}') --depth;
    if (depth == 0 && printed[at] == '.' && (at == 0 || printed[at - 1] == ' ')) {
      names.emplace_back(printed.substr(at + 1, printed.find(" = ", at) - at - 1));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> Vocabulary::parameters(std::uint32_t function,
                                                std::string_view name) const {
  const std::string constant = "urFunction" + std::string(name.substr(name.starts_with("ur") * 2));
  if (folded(name_of("urPrintFunction", function)) != folded(constant)) return {};

  // A call's arguments are an array of pointers to them. With all of them zero, the printer follows
  // no other pointer.
  static constexpr std::array<std::uint64_t, 32> kZero{};
  std::array<const void*, 64> arguments;
  arguments.fill(&kZero);
  return printed_member_names(print(loader_, "urPrintFunctionParams", function, &arguments));
}

std::optional<std::uint32_t> Vocabulary::value_of(const char* printer,
                                                  std::string_view name) const {
  // Only extensions have greater values.
  constexpr std::uint32_t kCoreValues = 256;
  for (std::uint32_t value = 0; value < kCoreValues; ++value) {
    if (name_of(printer, value) == name) return value;
  }
  return std::nullopt;
}

std::string Vocabulary::name_of(const char* printer, std::uint32_t value) const {
  return print(loader_, printer, value);
}

bool Vocabulary::reads_as_profiling(const QueueProperties& properties) const {
  return print(loader_, "urPrintQueueProperties", properties)
      .ends_with(
          "{.stype = UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, .pNext = nullptr, "
          ".flags = UR_QUEUE_FLAG_PROFILING_ENABLE}");
}

}  // namespace clwitness::layer::sycl
