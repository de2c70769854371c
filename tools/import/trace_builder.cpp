#include "tools/import/trace_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "tools/base/text.h"
#include "tools/import/cells.h"
#include "tools/trace/limits.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {
namespace {

constexpr std::uint64_t kOutOfOrderProperty = 1 << 0;
constexpr std::uint64_t kProfilingProperty = 1 << 1;

// A blank under a label may mean "the same" or "another", and a wrong guess mixes two clocks.
void check_labelled_alike(const Row& row, CsvColumn column, bool blank, bool others_blank) {
  if (blank == others_blank) return;
  throw TableError(row.line, fmt::format("`{}` is empty in some rows but not in others; fill it "
                                         "in on every row",
                                         column_name(column)));
}

// Keeping them apart can hide a fault, where joining them could make one.
template <typename Labelled, typename Label>
void note_lookalikes(const Labelled& all, Label label_of, std::string_view nouns,
                     Provenance& provenance) {
  std::map<std::string, std::string> by_letters;
  for (const auto& [key, known] : all) {
    const std::string& label = label_of(key);
    const auto& [letters, first] = *by_letters.try_emplace(folded(label), label).first;
    if (letters.empty() || first == label) continue;
    return provenance.notes.push_back(
        fmt::format(R"(Took "{}" and "{}" for different {}.)", first, label, nouns));
  }
}

class TraceBuilder {
 public:
  explicit TraceBuilder(const std::filesystem::path& trace) : writer_(trace) {}

  void add(const Row& row) {
    check_host_span(row);
    v1::TableRow& out = *row_record_.mutable_table_row();
    out.Clear();
    out.set_queue(queue_id(row));
    out.set_command_type(row.type);
    out.set_name(row.name);
    if (row.host_enter) out.set_host_enter(*row.host_enter);
    if (row.host_return) out.set_host_return(*row.host_return);
    if (row.host_done) out.set_host_done(*row.host_done);
    const auto& [queued, submit, start, end, complete] = row.counters;
    if (queued) out.set_queued(*queued);
    if (submit) out.set_submit(*submit);
    if (start) out.set_start(*start);
    if (end) out.set_end(*end);
    if (complete) out.set_complete(*complete);
    out.set_bytes(row.bytes.value_or(0));
    out.mutable_global_size()->Add(row.global_size.begin(), row.global_size.end());
    out.mutable_local_size()->Add(row.local_size.begin(), row.local_size.end());
    link(row, out);
    writer_.add(row_record_);
    ++rows_;
  }

  void commit(const std::string& table_name, Provenance& provenance) {
    if (provenance.layout == nullptr && !provenance.exported) {
      note_lookalikes(devices_, std::identity(), "devices", provenance);
      note_lookalikes(
          queues_, [](const auto& key) { return key.second; }, "queues", provenance);
    }
    if (first_backward_line_ != 0 && !std::exchange(provenance.order_unknown, true)) {
      provenance.notes.push_back(fmt::format(
          "`queued` runs backwards in row {}: the rows are not in enqueue order, or come "
          "from several queues. The order of commands is not checked.",
          first_backward_line_));
    }
    std::vector<v1::Record> first(1 + devices_.size());
    v1::Process& process = *first[0].mutable_process();
    process.set_source(v1::Process::SOURCE_TABLE);
    process.set_program(table_name);
    process.set_clwitness_version(CLWITNESS_VERSION);
    if (provenance.order_unknown) process.mutable_table()->set_order_unknown(true);
    if (provenance.layout != nullptr) {
      process.mutable_table()->set_layout(std::string(provenance.layout->name));
      process.mutable_table()->set_converted(provenance.layout->converted);
      process.mutable_table()->set_rounding(provenance.layout->rounding);
    }
    for (const auto& [label, known] : devices_) {
      v1::Device& device = *first[known.id].mutable_device();
      device.set_id(known.id);
      device.set_name(label.empty() ? "unnamed device" : label.substr(0, 2 * limits::kTextBytes));
      if (known.resolution) device.set_timer_resolution(*known.resolution);
    }
    writer_.commit(first);
  }

 private:
  struct KnownDevice {
    std::uint32_t id;
    std::uint64_t line;  // which gave the resolution
    Row::Number resolution;
  };
  struct KnownQueue {
    std::uint32_t id;
    bool in_order;
    Row::Number last_queued;
  };

  void check_host_span(const Row& row) {
    for (const Row::Number& time : {row.host_enter, row.host_return, row.host_done}) {
      if (!time) continue;
      earliest_ = std::min(earliest_, *time);
      latest_ = std::max(latest_, *time);
      if (latest_ - earliest_ < limits::kTimeSpan) continue;
      throw TableError(row.line, fmt::format("the host times {} and {} are years apart; read all "
                                             "of them from one clock",
                                             earliest_, latest_));
    }
  }

  // Rows that were filtered out of the table take their dependencies with them.
  void link(const Row& row, v1::TableRow& out) {
    for (const std::uint64_t id : row.wait_list) {
      if (const auto earlier = rows_by_id_.find(id); earlier != rows_by_id_.end()) {
        out.add_wait_list(earlier->second);
      }
    }
    if (row.id && !rows_by_id_.emplace(*row.id, rows_).second) {
      throw TableError(row.line, fmt::format("`id` {} is used twice; remove duplicates", *row.id));
    }
  }

  std::uint32_t device_id(const Row& row) {
    if (!devices_.empty()) {
      check_labelled_alike(row, CsvColumn::kDevice, row.device.empty(),
                           devices_.begin()->first.empty());
    }
    const KnownDevice fresh = {static_cast<std::uint32_t>(devices_.size() + 1)};
    KnownDevice& known = devices_.try_emplace(row.device, fresh).first->second;
    if (devices_.size() > limits::kDevices) {
      throw TableError(row.line, fmt::format("there are over {} devices", limits::kDevices));
    }
    if (!known.resolution) known = {known.id, row.line, row.resolution};
    if (!row.resolution || row.resolution == known.resolution) return known.id;
    throw TableError(row.line, fmt::format("`resolution` {} is not what row {} gives for the same "
                                           "device; give different devices different labels",
                                           *row.resolution, known.line));
  }

  std::uint32_t queue_id(const Row& row) {
    const bool timed = std::ranges::any_of(
        row.counters, [](const Row::Number& value) { return value.has_value(); });
    if (!timed && row.device.empty() && row.queue.empty()) return 0;
    const std::uint32_t device = device_id(row);
    if (!queues_.empty()) {
      const bool others_blank = queues_.begin()->first.second.empty();
      check_labelled_alike(row, CsvColumn::kQueue, row.queue.empty(), others_blank);
    }
    const KnownQueue fresh = {static_cast<std::uint32_t>(queues_.size() + 1), true};
    const auto [place, is_new] = queues_.try_emplace({device, row.queue}, fresh);
    KnownQueue& known = place->second;
    // Without host times, only QUEUED shows whether the rows of a queue are in enqueue order.
    if (!row.host_enter && !row.host_return && row.counters[kQueued] && looks_timed(row)) {
      const bool fell =
          row.counters[kQueued] < std::exchange(known.last_queued, row.counters[kQueued]);
      if (fell && first_backward_line_ == 0) first_backward_line_ = row.line;
    }
    const bool in_order = row.in_order.value_or(known.in_order);
    if (std::exchange(known.in_order, in_order) == in_order && !is_new) return known.id;
    v1::Record record;
    v1::Queue& queue = *record.mutable_queue();
    queue.set_id(known.id);
    queue.set_device(device);
    queue.set_properties(kProfilingProperty | (in_order ? 0 : kOutOfOrderProperty));
    queue.set_profiling(v1::Queue::PROFILING_ASKED);
    queue.set_label(row.queue);
    writer_.add(record);
    return known.id;
  }

  TraceWriter writer_;
  v1::Record row_record_;
  std::uint64_t rows_ = 0;
  std::uint64_t earliest_ = UINT64_MAX;
  std::uint64_t latest_ = 0;
  std::uint64_t first_backward_line_ = 0;  // where QUEUED first fell
  std::unordered_map<std::uint64_t, std::uint64_t> rows_by_id_;
  std::map<std::string, KnownDevice> devices_;
  std::map<std::pair<std::uint32_t, std::string>, KnownQueue> queues_;  // by device and label
};

}  // namespace

Provenance build_trace(const std::filesystem::path& trace, const std::string& table_name,
                       const std::function<Provenance(const RowConsumer&)>& read) {
  TraceBuilder builder(trace);
  Provenance provenance = read([&](const Row& row) { builder.add(row); });
  builder.commit(table_name, provenance);
  return provenance;
}

}  // namespace clwitness
