// libstdc++ writes a path as UTF-8, but reads one through mbrtowc, which MinGW's C library cannot
// do for UTF-8. The linker sends those calls here.

#include <windows.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <cwchar>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" std::size_t __wrap_mbrtowc(wchar_t* unit, const char* text, std::size_t size,
                                      std::mbstate_t* state) {
  // The second half of a surrogate pair stands for the character's last byte.
  std::memcpy(unit, state, sizeof *unit);
  *state = {};
  if (*unit != 0) return 1;

  const int length = std::max(std::countl_one(static_cast<unsigned char>(*text)), 1);
  std::array<wchar_t, 2> units{};
  const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text,
                                        std::min<std::size_t>(length, size), units.data(), 2);
  if (count == 0) return -1;
  *unit = units[0];
  std::memcpy(state, &units[1], sizeof *unit);
  return length - (count - 1);
}
