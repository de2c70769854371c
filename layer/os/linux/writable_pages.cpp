#include "layer/os/linux/writable_pages.h"

#include <sys/mman.h>

#include <array>
#include <cinttypes>
#include <cstdio>

#include "layer/os/file.h"

namespace clwitness::layer::os {
namespace {

// Without /proc the page is taken for writable: leaving it so breaks nothing.
int protection_at(std::uintptr_t address) {
  int protection = PROT_READ | PROT_WRITE;
  std::FILE* mappings = std::fopen("/proc/self/maps", "re");
  if (mappings == nullptr) return protection;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::array<char, 5> mode{};
  while (std::fscanf(mappings, "%" SCNxPTR "-%" SCNxPTR " %4s%*[^\n]", &begin, &end, mode.data()) ==
         3) {
    if (address < begin || address >= end) continue;
    protection = PROT_READ | (mode[1] == 'w' ? PROT_WRITE : 0) | (mode[2] == 'x' ? PROT_EXEC : 0);
    break;
  }
  std::fclose(mappings);
  return protection;
}

}  // namespace

WritablePages::WritablePages(const void* memory, std::size_t size) {
  const std::size_t page = page_size();
  const auto begin = reinterpret_cast<std::uintptr_t>(memory);
  for (std::uintptr_t at = begin / page * page; at < begin + size; at += page) {
    pages_.push_back({reinterpret_cast<void*>(at), protection_at(at)});
    writable_ &= mprotect(pages_.back().address, page, pages_.back().protection | PROT_WRITE) == 0;
  }
}

WritablePages::~WritablePages() {
  for (const Page& page : pages_) mprotect(page.address, page_size(), page.protection);
}

}  // namespace clwitness::layer::os
