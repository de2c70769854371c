#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

namespace clwitness {

// Zeroed memory. Once columns hold a quarter of what the process may use, a file backs it.
std::shared_ptr<std::byte> column_memory(std::size_t size);

// One field of a table's rows, of up to 64 bits. A row that was never set holds kBlank.
//
// A block of rows takes no memory while all are blank, and two or four bytes a row while its values
// lie close together, as times and ids do.
template <typename Value, Value kBlank = Value{}>
class Column {
 public:
  [[gnu::always_inline]] Value operator[](std::uint64_t row) const {
    if (row >= rows_) return kBlank;
    const Block& block = blocks_[row / kRows];
    if (block.narrow != nullptr) {
      const Offset offset = block.narrow[row % kRows];
      return offset != 0 ? static_cast<Value>(block.base + offset) : kBlank;
    }
    return block.wide != nullptr ? static_cast<Value>(block.wide[row % kRows] ^ bits(kBlank))
                                 : kBlank;
  }

  [[gnu::always_inline]] void set(std::uint64_t row, Value value) {
    if (row < rows_) {
      const Block& block = blocks_[row / kRows];
      const std::uint64_t offset = bits(value) - block.base;
      if (block.narrow != nullptr && offset - 1 < kMostOffset) {
        block.narrow[row % kRows] = offset;
        return;
      }
    } else if (value == kBlank) {
      return;
    }
    set_slowly(row, value);
  }

 private:
  using Offset = std::conditional_t<sizeof(Value) <= 4, std::uint16_t, std::uint32_t>;
  static constexpr Offset kMostOffset = ~Offset{0};
  static constexpr std::size_t kRows = 8192;

  struct Block {
    Offset* narrow = nullptr;  // offsets from `base`; 0 is blank
    std::uint64_t* wide = nullptr;
    std::uint64_t base = 0;
    std::shared_ptr<std::byte> memory;
  };

  static constexpr std::uint64_t bits(Value value) { return static_cast<std::uint64_t>(value); }

  [[gnu::noinline]] void set_slowly(std::uint64_t row, Value value) {
    if (value == (*this)[row]) return;
    if (row >= rows_) {
      blocks_.resize(row / kRows + 1);
      rows_ = blocks_.size() * kRows;
    }
    Block& block = blocks_[row / kRows];
    if (!block.memory) {
      block = {.base = bits(value) - kMostOffset / 2,
               .memory = column_memory(sizeof(Offset) * kRows)};
      block.narrow = reinterpret_cast<Offset*>(block.memory.get());
      block.narrow[row % kRows] = kMostOffset / 2;
      return;
    }
    if (block.narrow != nullptr && value == kBlank) {
      block.narrow[row % kRows] = 0;
      return;
    }
    if (block.narrow != nullptr) block = widened(row - row % kRows);
    block.wide[row % kRows] = bits(value) ^ bits(kBlank);
  }

  Block widened(std::uint64_t first_row) const {
    Block block{.memory = column_memory(8 * kRows)};
    block.wide = reinterpret_cast<std::uint64_t*>(block.memory.get());
    for (std::size_t row = 0; row < kRows; ++row) {
      block.wide[row] = bits((*this)[first_row + row]) ^ bits(kBlank);
    }
    return block;
  }

  std::vector<Block> blocks_;
  std::uint64_t rows_ = 0;  // that they hold
};

}  // namespace clwitness
