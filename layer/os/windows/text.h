#pragma once

#include <windows.h>

#include <string>
#include <string_view>

// The library's text is UTF-8, whatever the program's code page, so it calls only wide functions.
namespace clwitness::layer::os {

inline std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  result.resize(
      MultiByteToWideChar(CP_UTF8, 0, text.data(), text.size(), result.data(), result.size()));
  return result;
}

inline std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), text.size(), result.data(),
                                    result.size(), nullptr, nullptr));
  return result;
}

// The text from a function that takes a buffer and its size, and returns the length.
template <typename Fill>
std::string text_from(Fill fill) {
  std::wstring text(UNICODE_STRING_MAX_CHARS, L'\0');
  text.resize(fill(text.data(), static_cast<DWORD>(text.size())));
  return narrow(text);
}

// Null unless that library is loaded and has the function.
template <typename Function>
Function* system_function(const wchar_t* library, const char* name) {
  const HMODULE module = GetModuleHandleW(library);
  void* address =
      module != nullptr ? reinterpret_cast<void*>(GetProcAddress(module, name)) : nullptr;
  return reinterpret_cast<Function*>(address);
}

}  // namespace clwitness::layer::os
