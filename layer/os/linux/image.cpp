#include "layer/os/linux/image.h"

#include <new>

#include "layer/os/library.h"

namespace clwitness::layer::os {
namespace {

// The dynamic linker holds a lock meanwhile, so nothing may be thrown through it.
template <typename Visit>
void for_each_image(Visit visit) {
  const auto step = [](dl_phdr_info* object, std::size_t /*size*/, void* visitor) {
    try {
      (*static_cast<Visit*>(visitor))(Image{object->dlpi_addr,
                                            {object->dlpi_phdr, object->dlpi_phnum},
                                            object->dlpi_name != nullptr ? object->dlpi_name : ""});
      return 0;
    } catch (const std::bad_alloc&) {
      return 1;
    }
  };
  if (dl_iterate_phdr(step, &visit) != 0) throw std::bad_alloc();
}

}  // namespace

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for_each_image([&](const Image& image) {
    if (!image.name.empty()) paths.emplace_back(image.name);
  });
  return paths;
}

Image Image::at(const void* address) {
  Image found;
  for_each_image([&](const Image& image) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - image.base;
    for (const auto& segment : image.segments) {
      if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) found = image;
    }
  });
  return found;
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
