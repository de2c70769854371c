#include "layer/os/linux/image.h"

#include <algorithm>

namespace clwitness::layer::os {

Image Image::at(const void* address) {
  struct Search {
    std::uintptr_t address;
    Image found;
  } search{reinterpret_cast<std::uintptr_t>(address), {}};
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    const Image image{object->dlpi_addr,
                      {object->dlpi_phdr, object->dlpi_phnum},
                      object->dlpi_name != nullptr ? object->dlpi_name : ""};
    const bool holds_it = std::ranges::any_of(image.segments, [&](const auto& segment) {
      return segment.p_type == PT_LOAD &&
             wanted.address - (image.base + segment.p_vaddr) < segment.p_memsz;
    });
    if (holds_it) wanted.found = image;
    return static_cast<int>(holds_it);
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

std::vector<std::string_view> Image::constants() const {
  std::vector<std::string_view> parts;
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
    parts.emplace_back(reinterpret_cast<const char*>(base + segment.p_vaddr), segment.p_filesz);
  }
  return parts;
}

std::uintptr_t Image::dynamic_number(std::int64_t tag) const {
  for (const auto& segment : segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(base + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
  }
  return 0;
}

}  // namespace clwitness::layer::os
