#include "tools/import/text_reader.h"

#include <cerrno>
#include <cstring>

#include "tools/import/row.h"
#include "tools/os/error.h"

namespace clwitness {
namespace {

struct TextSink {
  using Ch = char;
  void Put(char c) { text += c; }  // NOLINT(readability-identifier-naming): RapidJSON's name

  std::string& text;
};

std::FILE* open_text(const std::filesystem::path& file) {
  std::FILE* stream = file == "-" ? stdin : std::fopen(file.string().c_str(), "rb");
  if (stream == nullptr) throw os::Error(std::strerror(errno));
  return stream;
}

}  // namespace

TextReader::TextReader(const std::filesystem::path& file) : file_(open_text(file), std::fclose) {}

bool TextReader::read_into(std::string& text) {
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  const std::size_t before = text.size();
  for (TextSink sink{text}; text.size() < before + block_.size();) {
    // RapidJSON gives endless zeros after the last byte.
    if (units_.Peek() == 0 && std::feof(file_.get()) != 0 && bytes_.Peek4() == nullptr) break;
    if (units_.GetType() == rapidjson::kUTF8) {
      sink.Put(static_cast<char>(units_.Take()));
    } else if (!ToUtf8::Transcode(units_, sink)) {
      throw TableError("it is not valid Unicode text");
    }
  }
  if (std::ferror(file_.get()) != 0) throw os::Error(std::strerror(errno));
  return text.size() > before;
}

}  // namespace clwitness
