#include "tools/bench/capture_reader.h"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "tools/base/error.h"
#include "tools/os/files.h"

namespace clwitness::bench {
namespace {

constexpr std::string_view kCaptureStart =
    "\x0a\x11"
    "clwitness capture";

bool memory_fits(const Capture& capture, int index) {
  const Capture::Memory& memory = capture.memory(index);
  const bool image = memory.kind() == Capture::Memory::IMAGE;
  return Capture::Memory::Kind_IsValid(memory.kind()) && memory.region_size() == (image ? 3 : 0) &&
         (memory.before().empty() || memory.before().size() == memory.size()) &&
         contents_after(memory).size() == memory.before().size() &&
         memory.parent() <= static_cast<std::uint32_t>(index) &&
         (memory.parent() == 0 ||
          capture.memory(memory.parent() - 1).kind() != Capture::Memory::SVM);
}

bool argument_fits(const Capture& capture, const Capture::Argument& argument) {
  if (argument.memory() > static_cast<std::uint32_t>(capture.memory_size())) return false;
  if (argument.memory() != 0) {
    return argument.offset() < capture.memory(argument.memory() - 1).before().size();
  }
  return (argument.sampler().empty() || argument.sampler_size() == 3) &&
         (argument.value().empty() || argument.value().size() == argument.size());
}

bool parts_fit(const Capture& capture) {
  const int dimensions = capture.global_size_size();
  for (const auto* sizes : {&capture.global_offset(), &capture.local_size()}) {
    if (!sizes->empty() && sizes->size() != dimensions) return false;
  }
  if (dimensions < 1 || dimensions > 3 || std::ranges::count(capture.global_size(), 0U) != 0) {
    return false;
  }
  for (int i = 0; i < capture.memory_size(); ++i) {
    if (!memory_fits(capture, i)) return false;
  }
  return (!capture.refusal().empty() || !capture.units().empty()) &&
         std::ranges::all_of(capture.arguments(),
                             [&](const auto& each) { return argument_fits(capture, each); });
}

Capture decode_capture(const os::ReadableFile& file) {
  std::string bytes(kCaptureStart.size(), '\0');
  file.read(0, bytes);
  if (bytes != kCaptureStart) {
    throw InputError("not a capture; `clwitness run --capture KERNEL` writes those, as *.clwc");
  }
  if (file.size() > INT32_MAX) throw InputError("a capture holds at most 2 GiB");
  bytes.resize(file.size());
  file.read(0, bytes);
  Capture capture;
  const bool parsed = capture.ParseFromString(bytes);
  if (!parsed || capture.checksum() != XXH3_64bits(bytes.data(), bytes.size() - 8)) {
    throw InputError("the capture is damaged or cut short: its checksum is wrong");
  }
  if (capture.version() != 1) {
    throw InputError(fmt::format("the capture's format is {}, and this clwitness reads only 1",
                                 capture.version()));
  }
  if (!parts_fit(capture)) throw InputError("the capture is damaged: its parts do not fit");
  return capture;
}

}  // namespace

std::vector<std::filesystem::path> captures_in(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(directory)) {
    if (file.extension() == ".clwc") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

Capture read_capture(const std::filesystem::path& file) try {
  return decode_capture(os::ReadableFile(file));
} catch (const std::runtime_error& error) {
  throw InputError(fmt::format("{}: {}", file.string(), error.what()));
}

}  // namespace clwitness::bench
