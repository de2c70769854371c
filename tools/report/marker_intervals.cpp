// Programs time a stretch of work by the ENDs of a marker before it and a marker after it, or of
// two barriers. A SYCL profiling tag is one or the other.

#include <cmath>

#include "tools/report/question.h"

namespace clwitness {
namespace {

enum class PairTrust : std::uint8_t { kYes, kUnchecked, kCorrected, kNo };

struct PairKind {
  std::size_t device = 0;
  CommandType type = kMarker;  // of both
  std::string around;          // the commands between them
  PairTrust trusted = PairTrust::kYes;
  std::string rule;  // the finding against the markers, if any

  auto operator<=>(const PairKind&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Pairs {
  std::uint64_t count = 0;
  Distribution intervals;  // host bounds, when the markers are not trusted
  Distribution work;       // the believed time of the commands between them
};

// A marker, and what its queue has been given since.
struct Opening {
  CommandId marker = kNoCommand;
  const CommandKind* first = nullptr;
  bool mixed = false;
  bool all_timed = true;
  double work = 0;
};

// Most barriers are there to order commands. One whose event the program took may be for timing.
bool may_time(const Shape* shape) {
  return (shape->type == kMarker && shape->event != Shape::Event::kNone) ||
         (shape->type == kBarrier && shape->event == Shape::Event::kProgram);
}

// Each marker may be right by itself while the clock jumped or stood still between them, so the
// difference of the readings must agree with their places on the host's clock.
std::optional<std::int64_t> believed_interval(const Timings& timings, CommandId from,
                                              CommandId to) {
  const Placement first = timings.place(from);
  const Placement last = timings.place(to);
  if (!is_known(first.at[kEnd]) || !is_known(last.at[kEnd])) return std::nullopt;
  const Column<DeviceTime>& ends = timings.table().commands.counter[kEnd];
  const std::int64_t claimed =
      timings.span(*timings.table().shape_of(to).kind, ends[from], ends[to]);
  const std::int64_t placed = last.at[kEnd] - first.at[kEnd];
  const std::int64_t slack = 2 * (first.alignment_error + last.alignment_error + 1);
  if (std::abs(claimed - placed) > slack + std::abs(placed) / 100) return std::nullopt;
  return claimed;
}

// "The time between two markers around kernel `blur` is 4.1 ms. "
std::string interval_text(const PairKind& kind, const Distribution& intervals,
                          std::string_view noun) {
  const bool median = is_typical(intervals);
  return fmt::format(
      "The time between two {}s around {} is {}{}{}. ", noun, kind.around,
      kind.trusted == PairTrust::kNo ? "at most " : "",
      duration_text(median ? intervals.median() : intervals.max()),
      intervals.count() == 1
          ? ""
          : fmt::format(" ({} of {})", median ? "median" : "longer", grouped(intervals.count())));
}

class MarkerIntervals : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    if (std::ranges::none_of(trace.table().shapes(), may_time)) return;
    std::uint32_t queue = 0;
    std::map<CommandType, Opening> openings;
    trace.for_each_timing([&](const Timing& timing, const Enqueued& at) {
      const Shape& shape = *timing.shape;
      if (std::exchange(queue, shape.queue.id) != shape.queue.id) openings.clear();
      if (may_time(&shape) && timing.finished() && at.id != kNoCommand) {
        const Opening opening = std::exchange(openings[shape.type], {at.id});
        if (opening.marker != kNoCommand) close(trace, opening, at.id, timing);
      }
      if (!timing.works()) return;
      for (auto& [type, opening] : openings) {
        if (opening.first == nullptr) opening.first = shape.kind;
        opening.mixed |= opening.first != shape.kind;
        opening.all_timed &= timing.has_duration();
        opening.work += static_cast<double>(timing.duration);
      }
    });
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    describe(run, kMarker, {"marker_intervals", "Time between markers"}, sections.back());
    describe(run, kBarrier, {"barrier_intervals", "Time between barriers"}, sections.back());
  }

 private:
  void close(const ReportedTrace& trace, const Opening& opening, CommandId id, const Timing& end) {
    const CommandKind& marker = *end.shape->kind;
    const TrustTable& table = trace.judged->verdict().devices[marker.device].trust;
    const Trust trust = table.contains(marker.type) ? table.at(marker.type)[kEnd] : Trust();
    const bool corrected = end.basis == Timing::Basis::kCorrected;
    // Where some markers were caught, the others may only have been lucky.
    std::optional<std::int64_t> interval;
    if (trust.state < Trust::State::kSuspect || corrected) {
      interval = believed_interval(trace.timings(), opening.marker, id);
    }
    const PairTrust trusted = !interval                            ? PairTrust::kNo
                              : corrected                          ? PairTrust::kCorrected
                              : trust.state == Trust::State::kGood ? PairTrust::kYes
                                                                   : PairTrust::kUnchecked;
    const std::string around = opening.first == nullptr
                                   ? "no command"
                                   : opening.first->phrase() + (opening.mixed ? " and others" : "");
    Pairs& pairs = pairs_[{trace.devices[marker.device], marker.type, around, trusted, trust.rule}];
    ++pairs.count;
    const Interval bound = {trace.table().commands.entered[opening.marker], end.window.end};
    if (interval || bound.known()) pairs.intervals.add(interval ? *interval : bound.length());
    if (opening.first && opening.all_timed) pairs.work.add(nearest_integer(opening.work));
  }

  void describe(const ReportedRun& run, CommandType type, Listing table, Section& section) const {
    constexpr std::pair<const char*, const char*> kTrustTexts[] = {
        {"yes", "can be trusted"},
        {"unchecked", "could not be checked"},
        {"once corrected", "can be trusted once corrected"},
        {"no", "cannot be trusted"}};
    const std::string noun = type == kMarker ? "marker" : "barrier";
    table.note =
        "From the END of one to the END of the next on its queue. Work is the median time of the "
        "commands between them; the rest of an interval is idle time.";
    std::uint64_t all = 0;
    std::map<PairTrust, std::uint64_t> counts;
    std::set<std::string> rules;
    std::pair<double, double> most_work = {-1, 0};
    std::string example;
    for (const auto& [kind, pairs] : pairs_) {
      if (kind.type != type) continue;
      ReportRow& row = table.rows.emplace_back(run.device_row(kind.device));
      row.prose("around", "around", kind.around).count("count", "count", pairs.count);
      add_percentiles(row, pairs.intervals, kind.trusted == PairTrust::kNo ? kAtMost : "");
      row.time("work_ns", "work", only_if(!pairs.work.empty(), pairs.work.median()))
          .text("trusted", "trusted", kTrustTexts[static_cast<int>(kind.trusted)].first)
          .text("rule", "because of", kind.rule);
      all += pairs.count;
      counts[kind.trusted] += pairs.count;
      if (!kind.rule.empty() && kind.trusted != PairTrust::kYes) rules.insert(kind.rule);
      const std::pair work(pairs.work.total(), pairs.intervals.total());
      if (pairs.intervals.empty() || work <= most_work) continue;
      most_work = work;
      example = interval_text(kind, pairs.intervals, noun);
    }
    table.sort_descending("count");
    section.tables.push_back(std::move(table));
    if (all == 0) return;
    const auto [worst, count] = *counts.rbegin();
    section.say(
        type == kMarker ? "markers" : "barriers",
        fmt::format("{}{}{} {}{}.", example, count < all ? grouped(count) + " of the " : "The ",
                    counted(all, fmt::format("{0}-to-{0} interval", noun)),
                    kTrustTexts[static_cast<int>(worst)].second, rules_text(rules)),
        Prominence::kHint);
  }

  std::map<PairKind, Pairs> pairs_;
};

}  // namespace

std::unique_ptr<Question> marker_intervals_question() {
  return std::make_unique<MarkerIntervals>();
}

}  // namespace clwitness
