#include "layer/os/replacing.h"

#include <dlfcn.h>

#include <type_traits>

#include "layer/os/linux/image.h"
#include "layer/os/linux/writable_pages.h"

namespace clwitness::layer::os {
namespace {

constexpr bool kHas64Bits = sizeof(void*) == 8;

}  // namespace

std::vector<std::string> system_opencl_libraries() {
#ifdef __ANDROID__
  const std::string vendor = kHas64Bits ? "/vendor/lib64/" : "/vendor/lib/";
  return {vendor + "libOpenCL.so", vendor + "egl/libGLES_mali.so", vendor + "libPVROCL.so"};
#else
  return {};
#endif
}

Library open_replaced_library(const std::string& name, bool shared) {
  return dlopen(name.c_str(), RTLD_LAZY | (shared ? RTLD_GLOBAL : RTLD_LOCAL));
}

bool may_open_libraries_at_load() { return true; }

// Every dynamic linker passes over a symbol that is marked local.
void choose_exports(const std::function<bool(const char* name)>& is_offered) {
  const Image image = Image::at(reinterpret_cast<const void*>(&choose_exports));
  const auto* hash_table = image.dynamic_table<const std::uint32_t>(DT_HASH);
  if (hash_table == nullptr) return;
  const std::span symbols(image.dynamic_table<ElfW(Sym)>(DT_SYMTAB), hash_table[1]);
  const char* names = image.dynamic_table<const char>(DT_STRTAB);
  const WritablePages pages(symbols.data(), symbols.size_bytes());
  if (!pages.writable()) return;
  for (ElfW(Sym) & symbol : symbols) {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    const int binding = is_offered(names + symbol.st_name) ? STB_GLOBAL : STB_LOCAL;
    symbol.st_info = ELF64_ST_INFO(binding, STT_FUNC);
  }
}

// Whatever its type, a relocation that names a function stores that function's address.
void redirect_imports(const void* address, const std::function<void*(const char* name)>& target) {
  using Relocation = std::conditional_t<kHas64Bits, ElfW(Rela), ElfW(Rel)>;
  const Image image = Image::at(address);
  const auto* symbols = image.dynamic_table<const ElfW(Sym)>(DT_SYMTAB);
  const char* names = image.dynamic_table<const char>(DT_STRTAB);
  const auto redirect = [&](std::int64_t table_tag, std::int64_t size_tag) {
    for (const Relocation& relocation :
         std::span(image.dynamic_table<const Relocation>(table_tag),
                   image.dynamic_number(size_tag) / sizeof(Relocation))) {
      const std::size_t symbol = relocation.r_info >> (kHas64Bits ? 32 : 8);
      void* function = symbol != 0 ? target(names + symbols[symbol].st_name) : nullptr;
      auto* slot = reinterpret_cast<void**>(image.base + relocation.r_offset);
      if (function == nullptr || *slot == function) continue;
      const WritablePages page(slot, sizeof function);
      if (page.writable()) *slot = function;
    }
  };
  redirect(DT_JMPREL, DT_PLTRELSZ);
  kHas64Bits ? redirect(DT_RELA, DT_RELASZ) : redirect(DT_REL, DT_RELSZ);
}

}  // namespace clwitness::layer::os
