#include "tools/verdict/durations_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/base/text.h"
#include "tools/model/kernel_name.h"

namespace clwitness {
namespace {

constexpr std::size_t kShownRows = 20;

// Rounded up, since it is a bound.
std::string percent_text(double share) {
  return fmt::format("{:.0f}%", std::max(std::ceil(100 * share), 1.0));
}

std::string looseness_text(std::optional<double> excess) {
  if (!excess) return "the driver reports no time at all";
  if (*excess < 1)
    return fmt::format("the true time may be up to {} longer", percent_text(*excess));
  const int decimals = *excess < 9 ? 1 : 0;
  const double unit = std::pow(10, -decimals);
  return fmt::format("the true time may be up to {:.{}f} times as long",
                     std::ceil((1 + *excess) / unit) * unit, decimals);
}

std::vector<std::string> row_cells(const DurationRow& row, const Palette& paint) {
  constexpr Style kStyles[] = {Style::kGreen, Style::kGreen, Style::kCyan, Style::kRed};
  return {row_label(row), grouped(row.count), total_text(row.total_ns), total_text(row.at_most_ns),
          paint(kStyles[static_cast<std::size_t>(row.state)], state_name(row.state)) + ": " +
              state_reason(row)};
}

}  // namespace

std::string total_text(std::optional<std::int64_t> total) {
  return total ? duration_text(static_cast<double>(*total)) : "-";
}

std::string row_label(const DurationRow& row) {
  return row.name.empty() ? short_type_name(row.type) : printable(short_name(row.name));
}

std::string confirmation_text(const Confirmation& confirmation) {
  switch (confirmation.doubt) {
    case Doubt::kNone:
      return fmt::format("right to within {}{}", percent_text(confirmation.excess.value_or(0)),
                         confirmation.first_launches_aside ? ", first launches aside" : "");
    case Doubt::kLoose:
      return looseness_text(confirmation.excess);
    case Doubt::kPartlyTimed:
      return "only some were timed";
    case Doubt::kNoWork:
      return "only the duration of a kernel or a transfer can be confirmed";
    case Doubt::kNoHostTimes:
      return "no END had a host time to bound it";
    case Doubt::kOverlap:
      return "they overlap on an in-order queue, or add up to more than the host waited";
    case Doubt::kShared:
      return "the driver timed whole batches, not single commands";
    case Doubt::kNotTimed:
      return "none was timed";
  }
  return "";
}

std::string state_reason(const DurationRow& row) {
  std::string reason = confirmation_text(row.confirmation);
  if (row.state == DurationState::kWrong) {
    reason =
        row.wrong < row.count ? fmt::format("{}, on {}", row.rule, grouped(row.wrong)) : row.rule;
  } else if (row.confirmation.doubt == Doubt::kPartlyTimed) {
    reason = fmt::format("the total covers only the {} that were timed", grouped(row.timed));
  } else if (!row.rule.empty()) {
    reason = fmt::format("{} (unit corrected for {})", reason, row.rule);
  }
  if (!row.total_from_host) return reason;
  return fmt::format("{}; the total is the host's{}, give or take {}", reason,
                     row.timed < row.count ? " for " + grouped(row.timed) : "",
                     total_text(row.host_error_ns));
}

std::string durations_table(const RunVerdict& run, std::size_t device, const Palette& paint) {
  std::vector<std::vector<std::string>> rows = {{"Durations", "count", "total", "at most", ""}};
  std::uint64_t left_out = 0;
  for (const DurationRow& row : run.durations) {
    if (row.device != device || row.confirmation.doubt == Doubt::kNoWork) continue;
    if (rows.size() > kShownRows) {
      ++left_out;
    } else {
      rows.push_back(row_cells(row, paint));
    }
  }
  if (rows.size() == 1) return "";
  std::string table = columns(rows, "lrrrl", 2);
  if (left_out == 0) return table;
  return fmt::format("{}  and {}, which --format json lists\n", table,
                     counted(left_out, "shorter row"));
}

}  // namespace clwitness
