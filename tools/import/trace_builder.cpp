#include "tools/import/trace_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/trace/limits.h"

namespace clwitness {
namespace {

constexpr std::uint64_t kOutOfOrderProperty = 1 << 0;
constexpr std::uint64_t kProfilingProperty = 1 << 1;
// A column that labels each row differently is a mistake, and must not exhaust memory.
constexpr std::size_t kMaxTableQueues = 100'000;

// A blank under a label may mean "the same" or "another", and a wrong guess mixes two clocks.
void check_labelled_alike(const Row& row, CsvColumn column, bool blank, bool others_blank) {
  if (blank == others_blank) return;
  throw TableError(row.line, fmt::format("`{}` is empty in some rows but not in others; fill it "
                                         "in on every row",
                                         column_name(column)));
}

}  // namespace

void TableTraceBuilder::commit(const std::string& table_name, const Layout* layout,
                               bool order_unknown) {
  v1::Record record;
  v1::Process& process = *record.mutable_process();
  process.set_source(v1::Process::SOURCE_TABLE);
  process.set_program(table_name);
  process.set_clwitness_version(CLWITNESS_VERSION);
  if (order_unknown) process.mutable_table()->set_order_unknown(true);
  if (layout != nullptr) {
    process.mutable_table()->set_layout(std::string(layout->name));
    process.mutable_table()->set_converted(layout->converted);
    process.mutable_table()->set_rounding(layout->rounding);
  }
  writer_.commit(record);
}

void TableTraceBuilder::add(const Row& row) {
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

std::vector<std::string> TableTraceBuilder::device_labels() const {
  std::vector<std::string> labels;
  labels.reserve(devices_.size());
  for (const auto& [label, device] : devices_) labels.push_back(label);
  return labels;
}

std::vector<std::string> TableTraceBuilder::queue_labels() const {
  std::vector<std::string> labels;
  labels.reserve(queues_.size());
  for (const auto& [key, queue] : queues_) labels.push_back(key.second);
  return labels;
}

void TableTraceBuilder::check_host_span(const Row& row) {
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
void TableTraceBuilder::link(const Row& row, v1::TableRow& out) {
  for (const std::uint64_t id : row.wait_list) {
    if (const auto earlier = index_.find(id)) out.add_wait_list(*earlier);
  }
  if (!row.id) return;
  if (index_.find(*row.id)) {
    throw TableError(row.line, fmt::format("`id` {} is used twice; remove duplicates", *row.id));
  }
  index_.add(*row.id, rows_);
}

std::uint32_t TableTraceBuilder::device_id(const Row& row) {
  if (const auto found = devices_.find(row.device); found != devices_.end()) {
    const KnownDevice& known = found->second;
    if (!row.resolution || row.resolution == known.resolution) return known.id;
    throw TableError(row.line, fmt::format("`resolution` {} is not what row {} gives for the same "
                                           "device; give different devices different labels",
                                           *row.resolution, known.line));
  }
  if (!devices_.empty()) {
    check_labelled_alike(row, CsvColumn::kDevice, row.device.empty(), devices_.contains(""));
  }
  if (devices_.size() == limits::kDevices) {
    throw TableError(row.line, fmt::format("there are over {} devices", limits::kDevices));
  }
  const auto id = static_cast<std::uint32_t>(devices_.size() + 1);
  devices_[row.device] = {id, row.line, row.resolution};
  v1::Record record;
  v1::Device& device = *record.mutable_device();
  device.set_id(id);
  device.set_name(row.device.empty() ? "unnamed device" : row.device);
  if (row.resolution) device.set_timer_resolution(*row.resolution);
  writer_.add(record);
  return id;
}

std::uint32_t TableTraceBuilder::queue_id(const Row& row) {
  const bool timed =
      std::ranges::any_of(row.counters, [](const Row::Number& value) { return value.has_value(); });
  if (!timed && row.device.empty() && row.queue.empty()) return 0;
  const std::uint32_t device = device_id(row);
  if (!queues_.empty()) {
    const bool others_blank = queues_.begin()->first.second.empty();
    check_labelled_alike(row, CsvColumn::kQueue, row.queue.empty(), others_blank);
  }
  const KnownQueue fresh = {static_cast<std::uint32_t>(queues_.size() + 1), true};
  const auto [place, is_new] = queues_.try_emplace({device, row.queue}, fresh);
  if (queues_.size() > kMaxTableQueues) {
    throw TableError(row.line, fmt::format("there are over {} queues", grouped(kMaxTableQueues)));
  }
  KnownQueue& known = place->second;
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

}  // namespace clwitness
