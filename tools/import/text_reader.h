#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace clwitness {

// A file in any Unicode encoding, as UTF-8. Bytes of an 8-bit encoding pass unchanged.
class TextReader {
 public:
  // "-" is standard input.
  explicit TextReader(const std::filesystem::path& file);
  ~TextReader();

  // Appends some more of the text. False at its end.
  bool read_into(std::string& text);

 private:
  struct Streams;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<Streams> streams_;
};

}  // namespace clwitness
