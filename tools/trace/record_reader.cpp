#include "tools/trace/record_reader.h"

#include <google/protobuf/arena.h>

#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

#include "tools/base/parallel.h"
#include "tools/trace/framing.h"
#include "tools/trace/limits.h"

namespace clwitness {
namespace {

using google::protobuf::Arena;

// One thing that the sink is to learn.
struct Step {
  enum class Kind : std::uint8_t { kRecord, kChunk, kWriterEnd, kDamage };

  Kind kind;
  std::uint32_t writer = 0;
  std::uint64_t time_or_offset = 0;
  const v1::Record* record = nullptr;
  const ChunkEntry* chunk = nullptr;
};

// What the parsing thread hands over at once.
struct Batch {
  std::vector<Step> steps;
  std::vector<std::unique_ptr<Arena>> spent;  // no later step points into these
  std::uint64_t spent_bytes = 0;

  bool full() const { return steps.size() >= 8192 || spent_bytes >= 4U << 20; }
};

struct MergeContext {
  InputFile& file;
  Progress* progress;
  // A parsed record is some ten times its encoded size, so chunks are parsed a slice at a time.
  std::uint64_t slice_bytes;
  std::uint64_t parsed_bytes = 0;
  Batch batch;
};

// The whole records at the front that have a length of one byte, as nearly all do.
std::size_t short_records_size(std::string_view bytes) {
  constexpr char kTag = v1::Chunk::kRecordsFieldNumber << 3 | 2;
  std::size_t size = 0;
  while (size + 2 <= bytes.size() && bytes[size] == kTag) {
    const auto length = static_cast<std::uint8_t>(bytes[size + 1]);
    if (length >= 0x80 || size + 2 + length > bytes.size()) break;
    size += 2 + length;
  }
  return size;
}

// One writer's place in its records.
class WriterCursor {
 public:
  // Among equal times, a completion goes after the enqueue of another writer that it may refer to.
  using Order = std::tuple<std::uint64_t, bool, std::uint32_t>;

  WriterCursor(MergeContext& context, std::uint32_t writer, const std::vector<ChunkEntry>& chunks)
      : context_(context), writer_(writer), chunks_(chunks), time_(chunks.front().start_time) {}

  Order order() const { return {time_, record_ != nullptr && record_->has_completion(), writer_}; }

  // Hands over the current record, if any, and moves to the next. False at the end.
  bool advance() {
    if (record_ != nullptr) add({Step::Kind::kRecord, writer_, time_, record_});
    while (slice_ == nullptr || next_record_ == slice_->records_size()) {
      if (!load_slice()) return false;
    }
    record_ = &slice_->records(next_record_++);
    time_ += record_->time_delta();
    return true;
  }

 private:
  void add(const Step& step) { context_.batch.steps.push_back(step); }

  bool load_slice() {
    release_slice();
    if (chunk_ == nullptr || offset_ >= chunk_->end) {
      if (next_chunk_ == chunks_.size()) {
        add({.kind = Step::Kind::kWriterEnd, .writer = writer_, .chunk = &chunks_.back()});
        return false;
      }
      chunk_ = &chunks_[next_chunk_++];
      offset_ = chunk_->begin;
      time_ = chunk_->start_time;
      add({.kind = Step::Kind::kChunk, .writer = writer_, .chunk = chunk_});
      return true;
    }
    const std::uint64_t from = offset_;
    parse_slice(read_whole_fields());
    if (context_.progress != nullptr) context_.progress->advance(offset_ - from);
    return true;
  }

  // Empty when there is nothing to parse before the new offset.
  std::string_view read_whole_fields() {
    const std::uint64_t left = chunk_->end - offset_;
    const std::string_view bytes =
        context_.file.read(offset_, std::min(left, context_.slice_bytes));
    std::size_t whole = short_records_size(bytes);
    auto field = whole < bytes.size() ? field_at(bytes.substr(whole)) : std::nullopt;
    while (field && field->size() <= bytes.size() - whole) {
      whole += field->size();
      field = whole < bytes.size() ? field_at(bytes.substr(whole)) : std::nullopt;
    }
    if (whole > 0) {
      offset_ += whole;
      return bytes.substr(0, whole);
    }
    if (!field || field->size() > left) {
      if (!chunk_->cut) add({Step::Kind::kDamage, writer_, offset_});
      offset_ = chunk_->end;
      return {};
    }
    offset_ += field->size();
    if (field->number != v1::Chunk::kRecordsFieldNumber) return {};
    return context_.file.read(offset_ - field->size(), field->size());
  }

  void parse_slice(std::string_view bytes) {
    if (bytes.empty()) return;
    google::protobuf::ArenaOptions options;
    options.start_block_size = options.max_block_size = 4 * context_.slice_bytes;
    arena_ = std::make_unique<Arena>(options);
    slice_ = Arena::CreateMessage<v1::Chunk>(arena_.get());
    if (!slice_->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      add({Step::Kind::kDamage, writer_, offset_ - bytes.size()});
      offset_ = chunk_->end;
      slice_ = nullptr;
    }
    held_bytes_ = arena_->SpaceAllocated() + bytes.size();
    context_.parsed_bytes += held_bytes_;
    limits::require(context_.parsed_bytes, limits::kParsedBytes, "bytes of records held at once");
  }

  void release_slice() {
    if (next_record_ > 0) {
      context_.batch.spent.push_back(std::move(arena_));
      context_.batch.spent_bytes += held_bytes_;
    }
    arena_.reset();
    context_.parsed_bytes -= std::exchange(held_bytes_, 0);
    slice_ = nullptr;
    record_ = nullptr;
    next_record_ = 0;
  }

  MergeContext& context_;
  std::uint32_t writer_;
  const std::vector<ChunkEntry>& chunks_;
  std::size_t next_chunk_ = 0;
  const ChunkEntry* chunk_ = nullptr;
  std::uint64_t offset_ = 0;
  std::unique_ptr<Arena> arena_;
  std::uint64_t held_bytes_ = 0;
  v1::Chunk* slice_ = nullptr;
  int next_record_ = 0;
  const v1::Record* record_ = nullptr;
  std::uint64_t time_;
};

class Merger {
 public:
  Merger(InputFile& file, const ChunkIndex& index, Progress* progress)
      : context_{file, progress,
                 std::clamp<std::uint64_t>((2U << 20) / (index.writers.size() + 1), 64, 8192)} {
    cursors_.reserve(index.writers.size());
    for (const auto& [writer, chunks] : index.writers) {
      waiting_.push(&cursors_.emplace_back(context_, writer, chunks));
    }
  }

  bool fill(Batch& used) {
    Batch& batch = context_.batch = {std::move(used.steps)};
    batch.steps.clear();
    used.spent.clear();
    while (!waiting_.empty() && !batch.full()) {
      WriterCursor* cursor = waiting_.top();
      waiting_.pop();
      while (cursor->advance()) {
        if (batch.full() || (!waiting_.empty() && Later()(cursor, waiting_.top()))) {
          waiting_.push(cursor);
          break;
        }
      }
    }
    used = std::move(batch);
    return !waiting_.empty();
  }

 private:
  struct Later {
    bool operator()(const WriterCursor* a, const WriterCursor* b) const {
      return a->order() > b->order();
    }
  };

  MergeContext context_;
  std::vector<WriterCursor> cursors_;
  std::priority_queue<WriterCursor*, std::vector<WriterCursor*>, Later> waiting_;
};

void deliver(const Step& step, RecordSink& sink, Integrity& integrity) {
  switch (step.kind) {
    case Step::Kind::kRecord:
      return sink.on_record(step.writer, step.time_or_offset, *step.record);
    case Step::Kind::kChunk:
      return sink.on_chunk(step.writer, *step.chunk);
    case Step::Kind::kWriterEnd:
      return sink.on_writer_end(step.writer, *step.chunk);
    case Step::Kind::kDamage:
      return note_damage(integrity, step.time_or_offset);
  }
}

}  // namespace

void merge_records(InputFile& file, const ChunkIndex& index, RecordSink& sink, Integrity& integrity,
                   Progress* progress) {
  Merger merger(file, index, progress);
  pipeline<Batch>([&](Batch& batch) { return merger.fill(batch); },
                  [&](const Batch& batch) {
                    for (const Step& step : batch.steps) deliver(step, sink, integrity);
                  });
}

}  // namespace clwitness
