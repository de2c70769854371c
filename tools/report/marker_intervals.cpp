#include "tools/report/marker_intervals.h"

#include <cmath>

namespace clwitness {
namespace {

using Trusted = MarkerPairKind::Trusted;

MarkerPairs& pairs_of(MarkerIntervals& intervals, MarkerPairKind kind) {
  constexpr std::size_t kNamedPairKinds = 512;
  if (intervals.size() >= kNamedPairKinds && !intervals.contains(kind)) {
    kind.around = "other commands";
  }
  return intervals[kind];
}

}  // namespace

void merge_marker_intervals(MarkerIntervals& run, const MarkerIntervals& file,
                            const std::vector<std::size_t>& devices) {
  for (const auto& [kind, pairs] : file) {
    MarkerPairs& sum =
        pairs_of(run, {devices.at(kind.device), kind.type, kind.around, kind.trusted, kind.rule});
    sum.count += pairs.count;
    sum.intervals.merge(pairs.intervals);
    sum.work.merge(pairs.work);
  }
}

void MarkerIntervalsBuilder::add(const CommandRow& row) {
  std::map<CommandType, Opening>& openings = openings_[row.queue()];
  const Shape& shape = row.shape();
  // Most barriers are there to order commands. One whose event the program took may be for timing.
  if ((shape.type == kMarker && shape.event != Shape::Event::kNone) ||
      (shape.type == kBarrier && shape.event == Shape::Event::kProgram)) {
    if (openings.contains(shape.type)) close(openings[shape.type], row);
    openings[shape.type] = {row.command.entered, row.command.counters[kEnd].value, row.placement};
  }
  if (!row.works()) return;
  for (auto& [type, opening] : openings) {
    opening.mixed |= opening.first_kind.value_or(row.kind) != row.kind;
    opening.first_kind = opening.first_kind.value_or(row.kind);
    opening.all_timed &= row.has_duration();
    opening.work += static_cast<double>(row.timing.duration);
  }
}

void MarkerIntervalsBuilder::close(const Opening& opening, const CommandRow& marker) {
  MarkerPairKind kind{marker.device(), marker.shape().type, "no command"};
  if (opening.first_kind) {
    kind.around = kinds_.phrase(*opening.first_kind) + (opening.mixed ? " and others" : "");
  }
  const DeviceVerdict& device = file_.devices[marker.device()];
  const auto row = device.trust.find(kind.type);
  const Trust trust = row != device.trust.end() ? row->second[kEnd] : Trust();
  const bool corrected = marker.timing.basis == Timing::Basis::kCorrected;
  // Where some markers were caught, the others may only have been lucky.
  const bool discredited = trust.state >= Trust::State::kSuspect && !corrected;
  const std::optional<std::int64_t> believed = believed_interval(opening, marker);
  kind.rule = trust.rule;
  kind.trusted = discredited || !believed             ? Trusted::kNo
                 : corrected                          ? Trusted::kCorrected
                 : trust.state == Trust::State::kGood ? Trusted::kYes
                                                      : Trusted::kUnchecked;
  MarkerPairs& pairs = pairs_of(intervals_, kind);
  ++pairs.count;
  if (kind.trusted != Trusted::kNo) {
    pairs.intervals.add(believed.value_or(0));
  } else if (is_known(opening.entered) && is_known(marker.done())) {
    pairs.intervals.add(marker.done() - opening.entered);
  }
  if (opening.first_kind && opening.all_timed) pairs.work.add(nearest_integer(opening.work));
}

// Each marker may be right by itself while the clock jumped or stood still between them, so the
// difference of the readings must agree with their places on the host's clock.
std::optional<std::int64_t> MarkerIntervalsBuilder::believed_interval(
    const Opening& opening, const CommandRow& marker) const {
  if (!is_known(opening.placement.at[kEnd]) || !is_known(marker.end())) return std::nullopt;
  const std::int64_t counts = device_gap(opening.reading, marker.command.counters[kEnd].value);
  const double claimed = static_cast<double>(counts) * file_.devices[marker.device()].clock.scale;
  const auto placed = static_cast<double>(marker.end() - opening.placement.at[kEnd]);
  const auto slack =
      static_cast<double>(opening.placement.alignment_error + marker.placement.alignment_error);
  if (std::abs(claimed - placed) > 2 * slack + std::abs(placed) / 100 + 2) return std::nullopt;
  return nearest_integer(claimed);
}

}  // namespace clwitness
