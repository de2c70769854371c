#include "tools/import/text_reader.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/filereadstream.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "tools/import/row.h"
#include "tools/os/error.h"

namespace clwitness {
namespace {

constexpr std::size_t kTextBlockBytes = 64 * 1024;

struct TextSink {
  using Ch = char;
  void Put(char c) { text += c; }  // NOLINT(readability-identifier-naming): RapidJSON's name

  std::string& text;
};

}  // namespace

struct TextReader::Streams {
  explicit Streams(std::FILE* file) : bytes(file, block.data(), block.size()), units(bytes) {}

  std::array<char, kTextBlockBytes> block{};
  rapidjson::FileReadStream bytes;
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::FileReadStream> units;
};

TextReader::TextReader(const std::filesystem::path& file)
    : file_(file == "-" ? stdin : std::fopen(file.string().c_str(), "rb"), std::fclose) {
  if (!file_) throw os::Error(std::strerror(errno));
  streams_ = std::make_unique<Streams>(file_.get());
}

TextReader::~TextReader() = default;

bool TextReader::read_into(std::string& text) {
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  auto& units = streams_->units;
  const std::size_t before = text.size();
  for (TextSink sink{text}; text.size() < before + kTextBlockBytes;) {
    // RapidJSON gives endless zeros after the last byte.
    if (units.Peek() == 0 && std::feof(file_.get()) != 0 && streams_->bytes.Peek4() == nullptr)
      break;
    if (units.GetType() == rapidjson::kUTF8) {
      sink.Put(static_cast<char>(units.Take()));
    } else if (!ToUtf8::Transcode(units, sink)) {
      throw TableError("it is not valid Unicode text");
    }
  }
  if (std::ferror(file_.get()) != 0) throw os::Error(std::strerror(errno));
  return text.size() > before;
}

}  // namespace clwitness
