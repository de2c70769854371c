#include "tools/import/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tools/import/cells.h"

namespace clwitness {
namespace {

// No wrong host unit is closer to nanoseconds than this.
constexpr double kWrongUnitRatio = 5;
// Counted in a coarser unit than nanoseconds, a call that does not block is shorter than this.
constexpr std::uint64_t kPlausibleCall = 1000;
// Wall clocks tick in microseconds on some systems.
constexpr std::uint64_t kCoarseHostStep = 1000;

constexpr const char* kTotalRow = "it sums up other rows, and is not a command; remove it";

bool is_total_label(std::string_view label) {
  const std::string word = folded(label);
  return word == "total" || word == "totals" || word == "subtotal" || word == "grandtotal" ||
         word == "sum" || word == "average" || word == "mean";
}

void check_last_is_no_total(const AuditedRows& rows) {
  std::uint64_t starts = 0;
  std::uint64_t ends = 0;
  std::uint64_t timed = 0;
  for (const CommandId id : rows.ids) {
    const std::uint64_t start = rows.value(id, CsvColumn::kStart).value_or(0);
    const std::uint64_t end = rows.value(id, CsvColumn::kEnd).value_or(0);
    if (id == rows.ids.back() && timed > 1 && start == starts && end == ends) {
      throw TableError(rows.lines[id], kTotalRow);
    }
    timed += end != 0 ? 1 : 0;
    starts += start;
    ends += end;
  }
}

// `before` is the last row of the same queue.
void check_row_order(const Row& before, const Row& row, bool same_kind) {
  if (row.host_enter && row.host_enter == before.host_enter &&
      row.host_return == before.host_return && row.host_done == before.host_done &&
      row.counters == before.counters && same_kind) {
    throw TableError(row.line, fmt::format("it repeats row {}; remove duplicates", before.line));
  }
  // The calls of two threads may overlap, so only a call wholly before the last one is misplaced.
  const Row::Number& earliest = before.host_enter ? before.host_enter : before.host_return;
  const Row::Number& latest = row.host_return ? row.host_return : row.host_enter;
  if (earliest && latest) {
    if (*latest >= *earliest) return;
    throw TableError(row.line, fmt::format("its host time {} is before that of row {} on the same "
                                           "queue, {}: the rows were sorted or repeated, or the "
                                           "host clock was set back; keep them in enqueue order",
                                           *latest, before.line, *earliest));
  }
  if (looks_timed(before) && looks_timed(row) && row.counters[kEnd] < before.counters[kQueued]) {
    throw TableError(row.line, fmt::format("it ended before row {} was queued, and without host "
                                           "times that may only mean that the rows were sorted; "
                                           "keep them in enqueue order",
                                           before.line));
  }
}

// How much faster than the host's the device's clock has run since `anchor`. Either pair of
// readings bounds the device's span from above, if both clocks count nanoseconds.
std::optional<double> pace_since(const Row& anchor, const Row& row) {
  const Row::Number& from = anchor.counters[row.host_done ? kStart : kQueued];
  const Row::Number& to = row.counters[row.host_done ? kEnd : kQueued];
  const Row::Number& host = row.host_done     ? row.host_done
                            : row.host_return ? row.host_return
                                              : row.host_enter;
  if (!from || !to || !host || *to <= *from || host < anchor.host_enter) return std::nullopt;
  return static_cast<double>(*to - *from) /
         static_cast<double>(*host - anchor.host_enter.value_or(0) + 1);
}

// Host times are the witness against the driver, so wrong ones would accuse an honest driver. This
// notices a host clock that is not in nanoseconds, or was read too seldom, from one device's rows.
void check_host_clock(const AuditedRows& rows) {
  std::uint64_t calls = 0, instant_calls = 0, instant_line = 0, shortest_call = UINT64_MAX;
  std::uint64_t paced = 0, fast = 0, fast_line = 0, host_step = 0;
  double fast_pace = 0;
  bool some_returned_early = false;
  Row::Number first_time;
  std::optional<Row> anchor;
  for (const CommandId id : rows.ids) {
    const Row row = rows.row(id);
    for (const Row::Number& time : {row.host_enter, row.host_return, row.host_done}) {
      if (!first_time) first_time = time;
      if (!time || !first_time) continue;
      host_step = std::gcd(host_step, std::max(*first_time, *time) - std::min(*first_time, *time));
    }
    if (!anchor && row.host_enter && looks_timed(row)) anchor = row;
    const auto pace = anchor && looks_timed(row) ? pace_since(*anchor, row) : std::nullopt;
    paced += pace ? 1 : 0;
    if (pace && *pace >= kWrongUnitRatio) {
      ++fast;
      fast_line = row.line;
      fast_pace = *pace;
    }
    if (!row.host_enter || !row.host_return) continue;
    const std::uint64_t call = *row.host_return - *row.host_enter;
    ++calls;
    if (call == 0 && instant_calls++ == 0) instant_line = row.line;
    shortest_call = std::min(shortest_call, call);
    some_returned_early |= !row.host_done || call < (*row.host_done - *row.host_enter) / 2;
  }
  if (fast * 10 > paced * 9 && !(shortest_call >= kPlausibleCall && some_returned_early)) {
    throw TableError(fast_line,
                     fmt::format("the counters have advanced {:.0f} times as far as the host "
                                 "times, which may not be in nanoseconds; convert them, pass "
                                 "--as-is if they are",
                                 fast_pace));
  }
  // The rules allow for a coarse clock, but not for one reading that stands for two.
  if (instant_calls * 2 > calls && host_step < kCoarseHostStep) {
    throw TableError(instant_line,
                     "`host_return` equals `host_enter`, as in most rows, but no call takes no "
                     "time; read a fine clock before and after it, leave `host_return` empty");
  }
}

}  // namespace

void check_not_labelled_total(const Row& row) {
  if (row.type == 0 && (is_total_label(row.device) || is_total_label(row.queue))) {
    throw TableError(row.line, kTotalRow);
  }
}

Row::Number AuditedRows::value(CommandId id, CsvColumn column) const {
  const CommandColumns& commands = table.commands;
  if (column >= CsvColumn::kQueued) {
    const int counter = static_cast<int>(column) - static_cast<int>(CsvColumn::kQueued);
    const Reading reading = commands.reading(id, static_cast<Counter>(counter));
    return reading.has_value() ? Row::Number(reading.value) : std::nullopt;
  }
  const HostTime time = column == CsvColumn::kHostEnter    ? commands.entered[id]
                        : column == CsvColumn::kHostReturn ? commands.returned[id]
                                                           : commands.seen_done[id];
  return is_known(time) ? Row::Number(table.info.process.host_origin + time) : std::nullopt;
}

Row AuditedRows::row(CommandId id) const {
  Row row{.line = lines[id],
          .host_enter = value(id, CsvColumn::kHostEnter),
          .host_return = value(id, CsvColumn::kHostReturn),
          .host_done = value(id, CsvColumn::kHostDone)};
  for (const Counter counter : kAllCounters) row.counters[counter] = value(id, column_of(counter));
  return row;
}

void audit(const Table& table, std::span<const std::uint64_t> lines, bool exported) {
  AuditedRows rows{table, lines, std::vector<CommandId>(table.commands.size)};
  std::iota(rows.ids.begin(), rows.ids.end(), 0);
  if (!exported) check_last_is_no_total(rows);
  check_rounding(rows, CsvColumn::kHostEnter, CsvColumn::kHostDone, kCoarseHostStep);

  std::vector<AuditedRows> devices(table.info.devices.size(), {table, lines});
  for (const CommandId id : rows.ids) {
    const Queue& queue = table.shape_of(id).queue;
    if (queue.id != 0) devices[queue.device].ids.push_back(id);
  }
  for (std::size_t device = 0; device < devices.size(); ++device) {
    const std::uint64_t tick = table.info.devices[device].resolution.value_or(0);
    for (const CommandId id : devices[device].ids) check_rounded_order(rows.row(id), tick);
    check_rounding(devices[device], CsvColumn::kQueued, CsvColumn::kComplete, tick);
    if (!exported) check_host_clock(devices[device]);
  }
  // Last, since rounding and a wrong host unit also make rows look alike, and explain it better.
  for (const CommandId id : rows.ids) {
    const CommandId next = table.commands.next_on_queue[id];
    // An export lists a very slow command late, after those that overtook it.
    if (next == kNoCommand || (exported && !table.shape_of(next).queue.in_order)) continue;
    check_row_order(rows.row(id), rows.row(next),
                    table.shape_of(id).kind == table.shape_of(next).kind);
  }
}

}  // namespace clwitness
