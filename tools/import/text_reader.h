#pragma once

#include <rapidjson/encodedstream.h>
#include <rapidjson/filereadstream.h>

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

  // Appends some more of the text. False at its end.
  bool read_into(std::string& text);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string block_ = std::string(64U << 10, '\0');
  rapidjson::FileReadStream bytes_{file_.get(), block_.data(), block_.size()};
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::FileReadStream> units_{bytes_};
};

}  // namespace clwitness
