#pragma once

#include <cstdint>
#include <string_view>

namespace clwitness::bench {

// Later ones are worse. Close output differs only as rounding does.
enum class Output : std::uint8_t { kSame, kClose, kDiffers };

constexpr std::string_view output_name(Output output) {
  return output == Output::kSame ? "same" : output == Output::kClose ? "close" : "differs";
}

enum class Element : std::uint8_t {
  kUnknown,  // floating-point if it looks so
  kInteger,
  kFloat,
  kDouble,
  kRounded8,  // a pixel that was rounded to an integer, or a half
  kRounded16,
};

// From an argument's type, such as "float4*".
Element element_of_type(std::string_view name);

// Both have one size.
Output compare_output(std::string_view expected, std::string_view got, Element element);

}  // namespace clwitness::bench
