#include "tools/report/command_table.h"

#include <algorithm>
#include <utility>

namespace clwitness {
namespace {

// No link between a host and a device carries this many bytes a nanosecond.
constexpr double kImpossibleBandwidth = 500;
// Smaller maps are over too soon to tell, copy or no copy.
constexpr std::uint64_t kLeastTellingMap = 1 << 20;

bool copied_nothing(const CommandRow& row) {
  const Shape& shape = row.shape();
  return row.is_map() && shape.bytes >= kLeastTellingMap &&
         static_cast<double>(shape.bytes) >
             kImpossibleBandwidth * static_cast<double>(row.timing.duration);
}

// Hands out commands that were only counted, in proportion to the recorded ones.
class SkippedShares {
 public:
  SkippedShares(std::uint64_t skipped, std::uint64_t recorded)
      : skipped_(skipped), recorded_(recorded) {}

  std::uint64_t take(std::uint64_t recorded) {
    if (recorded == 0) return 0;
    const double fraction = static_cast<double>(recorded) / static_cast<double>(recorded_);
    const auto share = std::min<std::uint64_t>(
        nearest_integer(static_cast<double>(skipped_) * fraction), skipped_);
    skipped_ -= share;
    recorded_ -= recorded;
    return share;
  }

 private:
  std::uint64_t skipped_;
  std::uint64_t recorded_;
};

}  // namespace

void Durations::merge(const Durations& other) {
  each.merge(other.each);
  total += other.total;
  share += other.share;
  bytes += other.bytes;
}

void KindStatistics::merge(const KindStatistics& other) {
  count += other.count;
  sampled_out += other.sampled_out;
  skipped += other.skipped;
  batched += other.batched;
  zeros += other.zeros;
  copied_nothing += other.copied_nothing;
  believed.merge(other.believed);
  corrected |= other.corrected;
  isolated += other.isolated;
  isolation_error += other.isolation_error;
  discredited.merge(other.discredited);
  unsampled.merge(other.unsampled);
  windows.merge(other.windows);
  if (rule.empty()) rule = other.rule;
  if (correction.empty()) correction = other.correction;
}

void merge_tables(CommandTable& run, const CommandTable& file,
                  const std::vector<std::size_t>& devices) {
  std::size_t variants = 0;
  for (const auto& [kind, totals] : run) variants += totals.variants.size();
  for (const auto& [kind, totals] : file) {
    KindTotals& sum = entry_of(run, {devices.at(kind.device), kind.type, kind.name});
    sum.all.merge(totals.all);
    for (const auto& [variant, statistics] : totals.variants) {
      const bool has_room = sum.variants.contains(variant) || ++variants <= kMaxVariants;
      sum.variants[has_room ? variant : Variant()].merge(statistics);
    }
  }
}

std::int64_t WindowCoverage::extend(const CommandRow& row) {
  const HostTime entered = row.command.entered;
  const bool continues =
      row.shape().queue.in_order && queue_ == row.queue() && row.done() >= until_;
  const std::int64_t fresh = row.done() - (continues ? std::max(entered, until_) : entered);
  queue_ = row.queue();
  until_ = row.done();
  return fresh;
}

void CommandTableBuilder::Tally::add(const CommandRow& row, std::int64_t share) {
  const auto& [command, timing, kind, placement] = row;
  ++statistics.count;
  statistics.sampled_out += row.sampled_out();
  const auto& [queued, submit, start, end, complete] = command.counters;
  statistics.zeros += start.has_value() && end.has_value() && start.value == end.value;
  if (row.has_window()) add_window(row);
  if (timing.finding != nullptr && timing.basis != Timing::Basis::kMeasured) {
    std::string& rule = row.has_duration() ? statistics.correction : statistics.rule;
    if (rule.empty()) rule = timing.finding->rule;
  }
  if (timing.basis == Timing::Basis::kUnknown) return;

  const bool bound = !row.has_duration();
  Durations& durations = !bound              ? statistics.believed
                         : row.sampled_out() ? statistics.unsampled
                                             : statistics.discredited;
  const std::int64_t fresh = bound ? bounds.extend(row) : timing.duration;
  durations.each.add(timing.duration);
  durations.total += static_cast<double>(fresh);
  durations.share += static_cast<double>(row.sampled_out() ? fresh : share);
  durations.bytes += static_cast<double>(row.shape().bytes);
  statistics.corrected |= timing.basis == Timing::Basis::kCorrected;
  statistics.isolated += timing.basis == Timing::Basis::kIsolated;
  statistics.isolation_error += static_cast<double>(timing.duration_error);
  statistics.batched += bound && command.shares_counters && timing.finding == nullptr;
  statistics.copied_nothing += copied_nothing(row);
}

void CommandTableBuilder::Tally::add_window(const CommandRow& row) {
  const std::int64_t fresh = windows.extend(row);
  statistics.windows.total += static_cast<double>(fresh);
  if (fresh > 0 && batch_size > 0) {
    statistics.windows.each.add(std::exchange(batch_time, 0) / std::exchange(batch_size, 0));
  }
  batch_time += fresh;
  ++batch_size;
}

KindStatistics CommandTableBuilder::Tally::result(std::uint64_t skipped) const {
  KindStatistics all = statistics;
  if (batch_size > 0) all.windows.each.add(batch_time / batch_size);
  all.count += skipped;
  all.sampled_out += skipped;
  all.skipped = skipped;
  return all;
}

void CommandTableBuilder::add(const CommandRow& row) {
  const bool bound = row.timing.basis == Timing::Basis::kHostBound && !row.sampled_out();
  const std::int64_t share =
      bound ? class_coverage_[row.shape().command_class].extend(row) : row.timing.duration;
  Entry& kind = entry(row.kind);
  kind.all.add(row, share);
  if (row.is_kernel()) variant(kind, row.shape()).add(row, share);
}

void CommandTableBuilder::add_skipped(std::optional<std::uint32_t> kind, std::uint64_t count) {
  (kind ? entry(*kind).skipped : skipped_) += count;
}

CommandTable CommandTableBuilder::table(const CommandKinds& kinds) const {
  std::uint64_t recorded = 0;
  for (const Entry& entry : entries_) recorded += entry.all.statistics.count;
  SkippedShares by_kind(skipped_, recorded);
  CommandTable table;
  for (std::uint32_t kind = 0; kind < entries_.size(); ++kind) {
    const Entry& entry = entries_[kind];
    const KindStatistics& all = entry.all.statistics;
    const std::uint64_t skipped = entry.skipped + by_kind.take(all.count);
    if (all.count + skipped == 0) continue;
    KindTotals& totals = table[kinds[kind]] = {entry.all.result(skipped)};
    SkippedShares by_variant(skipped, all.count);
    for (const auto& [variant, tally] : entry.variants) {
      totals.variants[variant] = tally.result(by_variant.take(tally.statistics.count));
    }
  }
  return table;
}

CommandTableBuilder::Entry& CommandTableBuilder::entry(std::uint32_t kind) {
  if (kind >= entries_.size()) entries_.resize(kind + 1);
  return entries_[kind];
}

CommandTableBuilder::Tally& CommandTableBuilder::variant(Entry& entry, const Shape& shape) {
  const auto found = entry.variants.find(shape);
  if (found != entry.variants.end()) return found->second;
  if (++variants_ > kMaxVariants) return entry.variants[Variant()];
  return entry.variants[{shape.program, shape.global_size, shape.local_size}];
}

}  // namespace clwitness
