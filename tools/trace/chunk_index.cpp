#include "tools/trace/chunk_index.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/trace/framing.h"
#include "tools/trace/limits.h"

namespace clwitness {
namespace {

class ChunkScanner {
 public:
  explicit ChunkScanner(InputFile& file) : file_(file) {}

  ChunkIndex scan() {
    adopt(read_header(file_));
    std::uint64_t offset = field_at(file_.read(0, kMaxFieldHead)).value_or(FieldSpan{}).size();
    for (std::uint64_t fields = 1; offset < file_.size(); offset = read_item(offset)) {
      limits::require(fields++, 4 * limits::kChunks, "top-level fields");
    }
    std::uint64_t held = 0;
    for (auto& [writer, chunks] : index_.writers) {
      put_in_sequence(chunks);
      const auto size = [](const ChunkEntry& chunk) { return chunk.end - chunk.begin; };
      held += size(*std::ranges::max_element(chunks, {}, size));
    }
    limits::require(held, limits::kHeldBytes, "bytes in one chunk of each writer");
    return std::move(index_);
  }

 private:
  enum class Seal { kHolds, kBroken, kCutOff };
  struct SealCheck {
    Seal state;
    std::uint64_t end = 0;  // of what it covers, when it holds
  };

  void adopt(const v1::Header& header) {
    Integrity& integrity = index_.integrity;
    if (header.ending() <= v1::Ending_MAX) {
      integrity.ending = static_cast<Integrity::Ending>(header.ending());
    }
    integrity.error_number = static_cast<int>(header.error_number());
    integrity.cut = file_.size() < header.file_size();
    integrity.ring = header.ring_size() != 0;
    integrity.overwritten = std::min(header.overwritten_commands(), limits::kTimeSpan);
    index_.overwritten_until = header.overwritten_until();
    closed_ = integrity.ending == Integrity::Ending::kClosed;
    if (closed_ && header.unrecorded_commands() != 0) note_damage(integrity, 0);
    // Only a ring, or a file that was truncated while it was written, has lost its beginning.
    if (integrity.overwritten != 0 && index_.overwritten_until == 0) {
      note_damage(integrity, 0);
      integrity.overwritten = 0;
    }
    if (!closed_) {
      index_.unrecorded_commands = std::min(header.unrecorded_commands(), limits::kTimeSpan);
    }
  }

  // Returns the offset of the next item.
  std::uint64_t read_item(std::uint64_t offset) {
    const auto field = field_at(file_.read(offset, kMaxFieldHead));
    const bool overruns = offset + (field ? field->size() : kMaxFieldHead) > file_.size();
    if (overruns && closed_ && !index_.integrity.cut) return skip_damage(offset);
    if (!field && !overruns) return skip_damage(offset);
    index_.integrity.cut |= overruns;
    if (!field) return file_.size();

    const bool is_chunk = field->number == v1::Trace::kChunksFieldNumber;
    const SealCheck seal = check_seal(offset, *field);
    // Other fields carry no seal, unless they are chunks whose tag was hit.
    if (is_chunk ? seal.state == Seal::kBroken : closed_ && seal.state == Seal::kHolds)
      return skip_damage(offset);
    // A length that was hit may swallow the chunks behind it.
    const std::uint64_t end = std::min(offset + field->size(), file_.size());
    if (closed_ && next_chunk(std::max(offset, seal.end), end) < end) return skip_damage(offset);
    if (is_chunk && !add_chunk(offset, *field) && !overruns) return skip_damage(offset);
    return offset + field->size();
  }

  std::uint64_t skip_damage(std::uint64_t offset) {
    note_damage(index_.integrity, offset);
    return next_chunk(offset, file_.size());
  }

  // At or past `end` when there is none.
  std::uint64_t next_chunk(std::uint64_t after, std::uint64_t end) {
    std::uint64_t offset = after;
    do {
      offset = (offset / kChunkAlignment + 1) * kChunkAlignment;
    } while (offset < end && !is_sealed_chunk(offset));
    return offset;
  }

  bool is_sealed_chunk(std::uint64_t offset) {
    const auto field = field_at(file_.read(offset, kMaxFieldHead));
    return field && field->number == v1::Trace::kChunksFieldNumber &&
           check_seal(offset, *field).state == Seal::kHolds;
  }

  SealCheck check_seal(std::uint64_t offset, const FieldSpan& field) {
    if (!field.delimited || field.body < kSealedFrom || field.body > limits::kChunkBytes) {
      return {Seal::kBroken};
    }
    const std::string_view slots = file_.read(offset + field.head, kSealedFrom);
    if (slots.size() < kSealedFrom) return {Seal::kCutOff};
    v1::Chunk chunk;
    if (!parse(chunk, slots)) return {Seal::kBroken};
    const std::uint64_t length = chunk.seal() >> 32;
    if (length > field.body - kSealedFrom) return {Seal::kBroken};
    const std::string_view covered = file_.read(offset + field.head + kSealedFrom, length);
    if (covered.size() < length) return {Seal::kCutOff};
    if (seal_of(covered) != chunk.seal()) return {Seal::kBroken};
    return {Seal::kHolds, offset + field.head + kSealedFrom + length};
  }

  bool add_chunk(std::uint64_t offset, const FieldSpan& field) {
    constexpr std::uint64_t kMaxPreamble = 256;
    const std::uint64_t body = offset + field.head;
    const std::string_view start = file_.read(body, std::min(field.body, kMaxPreamble));
    std::size_t preamble = 0;
    while (const auto next = field_at(start.substr(preamble))) {
      if (next->number == v1::Chunk::kRecordsFieldNumber) break;
      if (next->size() > start.size() - preamble) break;
      preamble += next->size();
    }
    v1::Chunk chunk;
    if (!parse(chunk, start.substr(0, preamble))) return false;
    const std::uint64_t end = std::min(offset + field.size(), file_.size());
    const bool cut = end < offset + field.size();
    if (cut && preamble + kMaxFieldHead > start.size()) return false;

    limits::require(chunk.writer() + std::uint64_t{1}, limits::kWriters, "writers");
    limits::require(++chunks_, limits::kChunks, "chunks");
    limits::require(chunk.first_event(), 1ULL << 46, "events of one writer");
    index_.writers[chunk.writer()].push_back({chunk, body + preamble, end, cut});
    return true;
  }

  // A chunk that stands twice would deliver its commands twice, and seem to turn time back.
  void put_in_sequence(std::vector<ChunkEntry>& chunks) {
    const auto sequence = [](const ChunkEntry& chunk) { return chunk.head.sequence(); };
    std::ranges::stable_sort(chunks, {}, sequence);
    const auto twin = std::ranges::adjacent_find(chunks, {}, sequence);
    if (twin == chunks.end()) return;
    note_damage(index_.integrity, twin[1].begin);
    chunks.erase(twin + 1, chunks.end());
  }

  InputFile& file_;
  ChunkIndex index_;
  std::uint64_t chunks_ = 0;
  bool closed_ = false;
};

}  // namespace

v1::Header read_header(InputFile& file) {
  if (file.size() == 0) throw InputError("the file is empty");
  const std::string_view start = file.read(0, kChunkAlignment);
  const auto field = field_at(start);
  const auto magic = field ? field_at(start.substr(field->head)) : std::nullopt;
  if (!magic || field->number != v1::Trace::kHeaderFieldNumber ||
      !start.substr(field->head + magic->head).starts_with(kMagic)) {
    throw InputError("not a clwitness trace (for a table of timings, use clwitness import)");
  }
  if (field->size() > file.size()) throw InputError("the trace is cut short inside its header");

  v1::Header header;
  if (!parse(header, start.substr(field->head, field->body)) || header.major_version() == 0) {
    throw InputError("the trace's header is damaged");
  }
  if (header.major_version() > kMajorVersion) {
    throw InputError(fmt::format(
        "trace format version {}.{} is newer than this clwitness, which reads version {}",
        header.major_version(), header.minor_version(), kMajorVersion));
  }
  return header;
}

ChunkIndex index_chunks(InputFile& file) { return ChunkScanner(file).scan(); }

void note_damage(Integrity& integrity, std::uint64_t offset) {
  if (integrity.damaged_parts++ == 0 || offset < integrity.first_damage) {
    integrity.first_damage = offset;
  }
}

}  // namespace clwitness
