// For a build that links libc++ in, as Zig's does. Its allocation functions are exported, and dyld
// would give them to the whole program. These take their place, and are not exported.

#include <algorithm>
#include <cstdlib>
#include <new>

asm(".private_extern __Znwm, __Znam, __ZnwmSt11align_val_t, __ZnamSt11align_val_t\n"
    ".private_extern __ZnwmRKSt9nothrow_t, __ZdlPvRKSt9nothrow_t\n"
    ".private_extern __ZdlPv, __ZdlPvm, __ZdlPvSt11align_val_t, __ZdlPvmSt11align_val_t\n"
    ".private_extern __ZdaPv, __ZdaPvm, __ZdaPvSt11align_val_t, __ZdaPvmSt11align_val_t");

using std::align_val_t;
using std::size_t;

void* operator new(size_t size, align_val_t alignment) {
  void* memory = nullptr;
  const size_t boundary = std::max(static_cast<size_t>(alignment), alignof(std::max_align_t));
  if (posix_memalign(&memory, boundary, std::max<size_t>(size, 1)) != 0) throw std::bad_alloc();
  return memory;
}
void* operator new[](size_t size, align_val_t alignment) { return operator new(size, alignment); }
void* operator new(size_t size) { return operator new (size, align_val_t{1}); }
void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return std::malloc(std::max<size_t>(size, 1));
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t, align_val_t) noexcept { std::free(memory); }
