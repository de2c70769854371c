#pragma once

#include <cstdint>
#include <string_view>

namespace clwitness {

// A cell read as an unsigned 64-bit number, in any spelling that keeps all its digits.
struct ParsedNumber {
  enum class State : std::uint8_t {
    kValue,
    kUnknown,   // empty, or a word such as NA
    kFraction,  // `value` is rounded up
    kLostDigits,
    kFloat,  // written with a point or an exponent, and past what a double holds exactly
    kNegative,
    kTooLarge,
    kNotANumber,
  };

  State state = State::kNotANumber;
  std::uint64_t value = 0;
  // The comma or point that was taken to separate thousands, if any.
  char group_mark = 0;
  // The only mark has three digits after it, so it may as well be a decimal mark.
  bool ambiguous = false;
};

ParsedNumber parse_number(std::string_view cell);

// Whether a counter at the very end of a file has lost a digit, by the look of an earlier one.
constexpr bool seems_cut(std::uint64_t last, std::uint64_t earlier) {
  return last != 0 && last <= earlier / 9;
}

// Whether the cell is empty, or one of the words that tools write for a missing value.
bool means_unknown(std::string_view cell);

}  // namespace clwitness
