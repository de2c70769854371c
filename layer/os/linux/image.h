#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace clwitness::layer::os {

// A program or library as it lies in memory.
struct Image {
  std::uintptr_t base = 0;
  std::span<const ElfW(Phdr)> segments;
  std::string_view name;  // with glibc, empty for the program

  // The one that holds `address`; without segments if none does.
  static Image at(const void* address);

  // The segments that cannot be written.
  std::vector<std::string_view> constants() const;

  // An entry of the dynamic section; 0 when there is none.
  std::uintptr_t dynamic_number(std::int64_t tag) const;

  // The same for an address. glibc has added the base to it, and other C libraries have not.
  template <typename Table>
  Table* dynamic_table(std::int64_t tag) const {
    const std::uintptr_t address = dynamic_number(tag);
    return reinterpret_cast<Table*>(address != 0 && address < base ? base + address : address);
  }
};

}  // namespace clwitness::layer::os
