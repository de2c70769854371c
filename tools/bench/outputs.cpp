#include "tools/bench/outputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

namespace clwitness::bench {
namespace {

template <typename Number>
Number number_at(std::string_view bytes, std::size_t index) {
  Number number;
  std::memcpy(&number, bytes.data() + index * sizeof number, sizeof number);
  return number;
}

template <typename Number, typename Near>
Output compare_each(std::string_view expected, std::string_view got, Near is_near) {
  const std::size_t count = expected.size() / sizeof(Number);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = i * sizeof(Number);
    if (std::memcmp(&expected[at], &got[at], sizeof(Number)) == 0) continue;
    if (!is_near(number_at<Number>(expected, i), number_at<Number>(got, i)))
      return Output::kDiffers;
  }
  const std::size_t rest = count * sizeof(Number);
  return expected.substr(rest) == got.substr(rest) ? Output::kClose : Output::kDiffers;
}

// The geometric mean of those that are not zero. Absent when a tenth of them lie outside 2^±64, as
// small integers and half of all random bytes do.
template <typename Real>
std::optional<double> typical_magnitude(std::string_view bytes) {
  double exponents = 0;
  std::size_t usual = 0;
  std::size_t extreme = 0;
  for (std::size_t i = 0; i < bytes.size() / sizeof(Real); ++i) {
    const Real value = number_at<Real>(bytes, i);
    if (value == 0 || !std::isfinite(value)) continue;
    const int exponent = std::ilogb(value);
    if (std::abs(exponent) > 64) {
      ++extreme;
    } else {
      ++usual, exponents += exponent;
    }
  }
  if (usual <= 9 * extreme) return std::nullopt;
  return std::exp2(exponents / static_cast<double>(usual));
}

// What cancels to nearly nothing keeps the error of its terms, so small values count as typical.
template <typename Real>
Output compare_reals(std::string_view expected, std::string_view got, double typical) {
  constexpr double kTolerance = sizeof(Real) == 4 ? 1e-4 : 1e-9;
  return compare_each<Real>(expected, got, [&](double a, double b) {
    return std::isfinite(a) ? std::abs(a - b) <= kTolerance * std::max(std::abs(a), typical)
                            : std::isnan(a) && std::isnan(b);
  });
}

}  // namespace

Element element_of_type(std::string_view name) {
  name = name.substr(0, name.find_first_of("123468*"));
  if (name == "float") return Element::kFloat;
  if (name == "double") return Element::kDouble;
  if (name == "half") return Element::kRounded16;
  if (name.starts_with('u')) name.remove_prefix(1);
  // Not char: libraries pass any data as that.
  return name == "short" || name == "int" || name == "long" ? Element::kInteger : Element::kUnknown;
}

Output compare_output(std::string_view expected, std::string_view got, Element element) {
  if (expected == got) return Output::kSame;
  const auto one_apart = [](int a, int b) { return std::abs(a - b) <= 1; };
  if (element == Element::kInteger) return Output::kDiffers;
  if (element == Element::kRounded8) return compare_each<std::uint8_t>(expected, got, one_apart);
  if (element == Element::kRounded16) return compare_each<std::uint16_t>(expected, got, one_apart);
  if (element != Element::kDouble) {
    const std::optional<double> typical = typical_magnitude<float>(expected);
    if (typical || element == Element::kFloat) {
      return compare_reals<float>(expected, got, typical.value_or(0));
    }
  }
  const std::optional<double> typical = typical_magnitude<double>(expected);
  if (!typical && element != Element::kDouble) return Output::kDiffers;
  return compare_reals<double>(expected, got, typical.value_or(0));
}

}  // namespace clwitness::bench
