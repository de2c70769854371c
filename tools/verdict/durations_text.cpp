#include "tools/verdict/durations_text.h"

#include <fmt/core.h>

#include <cmath>

#include "tools/base/text.h"
#include "tools/model/kernel_name.h"

namespace clwitness {
namespace {

bool is_confirmed(const Total& total) { return total.why_unconfirmed() == Unconfirmed::kNone; }

std::string agreement_text(const Total& total) {
  return fmt::format("within {} of the host's clock", excess_text(total.excess().value_or(1)));
}

std::string looseness_text(const TotalAndWarm& total) {
  std::string bound =
      "the host's clock shows only that it is at most " + total_text(total.all.at_most());
  if (total.all.error > total.all.windows - total.all.timed_time) {
    return "that is known only to within " + total_text(total.all.error);
  }
  if (!is_confirmed(total.warm)) return bound;
  return fmt::format("a first launch may have waited for a compiler; the other {} are {}",
                     grouped(total.warm.count), agreement_text(total.warm));
}

std::string sharing_text(const DurationRow& row) {
  if (!row.kind.is_kernel()) return "the host waited for it together with kernels";
  if (!is_confirmed(row.group)) return "the host waited for it together with other kernels";
  return fmt::format("only the sum with {} that ran in the same waits is confirmed: {}, {}",
                     counted(row.group_size - 1, "other kernel"), total_text(row.group.time()),
                     agreement_text(row.group));
}

}  // namespace

std::string total_text(std::optional<double> total) { return total ? duration_text(*total) : "-"; }

std::string row_label(const DurationRow& row) { return printable(short_name(row.kind.label())); }

std::string excess_text(double excess) {
  return fmt::format("{:.0f}%", std::max(std::ceil(100 * excess), 1.0));
}

std::string confirmation_text(const TotalAndWarm& total, const DurationRow& row) {
  if (total.all.disputed > 0) {
    return "every wait for it was clearly longer than that, and than for known work";
  }
  switch (total.all.why_unconfirmed()) {
    case Unconfirmed::kNone:
      return agreement_text(total.all);
    case Unconfirmed::kLoose:
      return looseness_text(total);
    case Unconfirmed::kSharedWindow:
      return sharing_text(row);
    case Unconfirmed::kPartlyTimed:
      return fmt::format("only {} of {} have a duration of their own", grouped(total.all.timed),
                         grouped(total.all.count));
    case Unconfirmed::kNoWork:
      return "a marker, barrier or map need do no work, so the host's wait cannot confirm its time";
    case Unconfirmed::kNoHostTimes:
      return "no host time bounds it";
    case Unconfirmed::kOverlap:
      return "the durations add up to more than the host waited, so they overlap";
    case Unconfirmed::kBatched:
      return "the driver timed whole batches, not single commands";
    case Unconfirmed::kNotTimed:
      return total.all.count == 0 && total.all.unfinished > 0 ? "none finished" : "none was timed";
  }
  return "";
}

std::string state_reason(const DurationRow& row) {
  const Total& total = row.total.all;
  std::string reason = confirmation_text(row.total, row);
  if (total.is_calibrated() && total.why_unconfirmed() != Unconfirmed::kNone) {
    reason = "the driver timed known work rightly";
  }
  if (total.wrong > 0) {
    reason = total.rule + (total.wrong < total.count ? ", on " + grouped(total.wrong) : "");
  } else if (total.corrected > 0) {
    reason += fmt::format(" (unit corrected for {})", total.rule);
  }
  if (total.estimated > 0) {
    reason +=
        fmt::format("; the total is estimated{}, give or take {}",
                    total.why_unconfirmed() == Unconfirmed::kPartlyTimed && !total.is_calibrated()
                        ? ""
                        : " from " + grouped(total.timed),
                    total_text(total.estimate_error()));
  }
  if (total.isolated > 0) {
    reason += fmt::format("; the total is the host's{}, give or take {}",
                          total.isolated < total.count ? " for " + grouped(total.isolated) : "",
                          total_text(total.error));
  }
  if (total.count > 0 && total.unfinished > 0) {
    reason += fmt::format("; {} more did not finish", grouped(total.unfinished));
  }
  return reason;
}

std::string calibration_text(const Calibration& known) {
  if (!known.unresolved.empty())
    return "The calibration could not show that known work is timed rightly: " + known.unresolved +
           ".";
  if (!known.has_costs()) return "The driver was given known work to time.";
  return fmt::format(
      "The driver timed known kernels rightly. One more empty launch costs {}. A kernel that is "
      "timed alone reads {} {} than it costs untimed, give or take {}.",
      duration_text(known.launch_cost), duration_text(std::abs(known.timing_cost)),
      known.timing_cost < 0 ? "less" : "more", duration_text(known.cost_error));
}

}  // namespace clwitness
