#include "tools/table/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/table/audit.h"
#include "tools/table/row_reader.h"
#include "tools/trace/limits.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {
namespace {

constexpr std::uint64_t kOutOfOrderProperty = 1 << 0;
constexpr std::uint64_t kProfilingProperty = 1 << 1;
// A column that labels each row differently is a mistake, and must not exhaust memory.
constexpr std::size_t kMaxTableQueues = 100'000;

// Finds rows by their `id`, in memory that grows only with the breaks in the numbering.
class RowIndex {
 public:
  std::optional<std::uint64_t> find(std::uint64_t id) const {
    const auto after = runs_.upper_bound(id);
    if (after == runs_.begin()) return std::nullopt;
    const auto& [first_id, run] = *std::prev(after);
    return id - first_id < run.length ? std::optional(run.first_row + id - first_id) : std::nullopt;
  }

  void add(std::uint64_t id, std::uint64_t row) {
    if (id > 0 && row > 0 && find(id - 1) == row - 1) {
      ++std::prev(runs_.upper_bound(id))->second.length;
    } else {
      runs_[id] = {row, 1};
    }
  }

 private:
  struct Run {
    std::uint64_t first_row;
    std::uint64_t length;
  };
  std::map<std::uint64_t, Run> runs_;  // by first id
};

// Turns rows into records, and declares each device and queue before its first row.
class TableTraceBuilder {
 public:
  TableTraceBuilder(const std::filesystem::path& table, const std::filesystem::path& trace)
      : writer_(trace) {
    v1::Record record;
    v1::Process& process = *record.mutable_process();
    process.set_source(v1::Process::SOURCE_TABLE);
    process.set_program(table == "-" ? "standard input" : table.filename().string());
    process.set_clwitness_version(CLWITNESS_VERSION);
    writer_.add(record);
  }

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
    link(row, out);
    writer_.add(row_record_);
    ++rows_;
  }

  std::uint64_t rows() const { return rows_; }
  std::size_t devices() const { return devices_.size(); }
  void commit() { writer_.commit(); }

 private:
  struct KnownDevice {
    std::uint32_t id;
    std::uint64_t line;
    Row::Number resolution;
  };
  struct KnownQueue {
    std::uint32_t id;
    bool in_order;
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
      if (const auto earlier = index_.find(id)) out.add_wait_list(*earlier);
    }
    if (!row.id) return;
    if (index_.find(*row.id)) {
      throw TableError(row.line, fmt::format("`id` {} is used twice; remove duplicates", *row.id));
    }
    index_.add(*row.id, rows_);
  }

  // A blank under a label may mean "the same" or "another", and a wrong guess mixes two clocks.
  static void check_labelled_alike(const Row& row, Column column, bool blank, bool others_blank) {
    if (blank == others_blank) return;
    throw TableError(row.line, fmt::format("`{}` is empty in some rows but not in others; fill it "
                                           "in on every row",
                                           column_name(column)));
  }

  std::uint32_t device_id(const Row& row) {
    if (const auto found = devices_.find(row.device); found != devices_.end()) {
      const KnownDevice& known = found->second;
      if (!row.resolution || row.resolution == known.resolution) return known.id;
      throw TableError(row.line,
                       fmt::format("`resolution` {} is not what row {} gives for the same "
                                   "device; give different devices different labels",
                                   *row.resolution, known.line));
    }
    if (!devices_.empty()) {
      check_labelled_alike(row, Column::kDevice, row.device.empty(), devices_.contains(""));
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

  std::uint32_t queue_id(const Row& row) {
    const bool timed = std::ranges::any_of(row.counters, &Row::Number::has_value);
    if (!timed && row.device.empty() && row.queue.empty()) return 0;
    const std::uint32_t device = device_id(row);
    if (!queues_.empty()) {
      const bool others_blank = queues_.begin()->first.second.empty();
      check_labelled_alike(row, Column::kQueue, row.queue.empty(), others_blank);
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

  TraceWriter writer_;
  v1::Record row_record_;
  std::uint64_t rows_ = 0;
  std::uint64_t earliest_ = UINT64_MAX;
  std::uint64_t latest_ = 0;
  RowIndex index_;
  std::map<std::string, KnownDevice> devices_;
  std::map<std::pair<std::uint32_t, std::string>, KnownQueue> queues_;  // by device and label
};

std::vector<std::string> header_notes(const TableHeader& header) {
  std::vector<std::string> notes;
  if (!header.unknown_names.empty()) {
    notes.push_back(fmt::format("Ignored {}: {}.",
                                counted(header.unknown_names.size(), "unknown column"),
                                listed(header.unknown_names)));
  }
  if (!header.place(Column::kHostEnter)) {
    notes.emplace_back(
        "Without `host_enter`, the counters can only be checked against each other.");
  }
  return notes;
}

}  // namespace

ImportSummary import_table(const std::filesystem::path& table, const std::filesystem::path& trace,
                           Vetting vetting) {
  std::error_code ignored;
  if (std::filesystem::equivalent(table, trace, ignored)) {
    throw InputError(fmt::format("{}: the trace would overwrite the table", table.string()));
  }
  try {
    RowReader reader(table);
    TableAudit audit(reader.header().exported());
    TableTraceBuilder builder(table, trace);
    for (Row row; reader.next(row);) {
      check_host_order(row);
      if (vetting == Vetting::kStrict) audit.add(row);
      builder.add(row);
    }
    if (builder.rows() == 0) throw TableError("there are no rows below the header");
    audit.finish();
    builder.commit();
    return {builder.rows(), builder.devices(), header_notes(reader.header())};
  } catch (const TableError& error) {
    throw InputError(fmt::format("{}: {}", table.string(), error.what()));
  }
}

}  // namespace clwitness
