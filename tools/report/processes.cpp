#include "tools/report/processes.h"

#include <cmath>

namespace clwitness {

void Processes::add(ProcessSummary process) {
  if (process.commands > 0) wall_.add(nearest_integer(process.wall));
  if (process.busy) busy_.add(nearest_integer(*process.busy));
  all_.push_back(std::move(process));
}

double Processes::typical_time() const {
  return static_cast<double>((compares_busy_time() ? busy_ : wall_).median());
}

double Processes::time_of(const ProcessSummary& process, double typical) const {
  if (process.commands == 0) return typical;
  return compares_busy_time() ? process.busy.value_or(typical) : process.wall;
}

const ProcessSummary* Processes::straggler() const {
  constexpr double kOddRatio = 1.5;
  constexpr double kNoticeable = 1e6;
  if (wall_.count() < 2) return nullptr;
  const double typical = typical_time();
  const auto oddness = [&](const ProcessSummary& process) {
    const double ratio = (time_of(process, typical) + 1) / (typical + 1);
    return std::max(ratio, 1 / ratio);
  };
  const ProcessSummary& oddest = *std::ranges::max_element(all_, {}, oddness);
  const bool differs = std::abs(time_of(oddest, typical) - typical) >= kNoticeable;
  return differs && oddness(oddest) >= kOddRatio ? &oddest : nullptr;
}

const ProcessSummary& Processes::most_telling() const {
  const ProcessSummary* odd = straggler();
  return *std::ranges::max_element(all_, {}, [&](const ProcessSummary& process) {
    return std::tuple(process.verdict >= Verdict::kSuspect ? process.verdict : Verdict::kClean,
                      odd == &process, process.commands);
  });
}

Section Processes::section() const {
  Section section{.key = "by_process",
                  .question = "Does one process differ from the rest?",
                  .name = "Processes"};
  const bool many = all_.size() > 1;
  Listing& table = section.tables.emplace_back(Listing{"processes", "Processes"});
  const ProcessSummary* odd = straggler();
  std::vector<std::reference_wrapper<const ProcessSummary>> listed(all_.begin(), all_.end());
  if (constexpr std::ptrdiff_t kListed = 256; std::ssize(listed) > kListed) {
    std::ranges::sort(listed, std::greater(), [&](const ProcessSummary& process) {
      return std::tuple(&process == odd, process.verdict, process.wall);
    });
    listed.erase(listed.begin() + kListed, listed.end());
    section.say(
        "rows-left-out",
        fmt::format("The table lists {} of {} processes: the gravest verdicts, then the longest.",
                    kListed, grouped(all_.size())));
  }
  for (const ProcessSummary& process : listed) {
    const auto heading = [many](std::string_view text) { return heading_if(many, text); };
    table.add_row()
        .text("process", heading("process"), process.label)
        .count("rank", "", process.rank)
        .text("file", "", valid_utf8(process.file))
        .text("verdict", heading("verdict"), std::string(verdict_name(process.verdict)))
        .count("commands", heading("commands"), process.commands)
        .time("wall_ns", heading("wall"), process.wall)
        .time("busy_ns", heading("device busy"), process.busy)
        .time("host_blocked_ns", heading("host blocked"), process.host_blocked)
        .prose("longest", heading("most time in"), process.longest);
  }
  table.sort_descending("wall_ns");
  table.sort_descending("busy_ns");
  if (odd != nullptr) {
    const double typical = typical_time();
    const double time = time_of(*odd, typical);
    section.say(
        "straggler",
        fmt::format(
            "The process that differs most is {}: {} {}, against a median of {}.{}", odd->label,
            compares_busy_time() ? "its devices were busy for" : "its wall time was",
            duration_text(time), duration_text(typical),
            time > typical && !odd->longest.empty() ? " The most went to " + odd->longest + "."
                                                    : ""),
        Prominence::kHint);
  } else if (many) {
    section.say("balanced", "None of the " + grouped(all_.size()) +
                                " processes took much more or less time than the median.");
  }
  return section;
}

}  // namespace clwitness
