#pragma once

#include <fmt/core.h>

#include <memory>
#include <set>

#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/diagnoses/diagnoses.h"
#include "tools/render/document.h"

namespace clwitness {

// One trace of a run, as each question of the report reads it.
struct ReportedTrace : SelectedTrace {
  // `selection` must outlive this.
  ReportedTrace(std::unique_ptr<JudgedTrace> trace, const Selection& selection);

  // The same kind, with the device's index in the run.
  CommandKind in_run(const CommandKind& kind) const {
    return {devices[kind.device], kind.type, kind.name};
  }

  std::unique_ptr<JudgedTrace> judged;
  Diagnoses diagnoses;
  std::string process;               // "rank 3 on node7", or "clpeak (pid 4242)"
  std::vector<std::string> phrases;  // of the kinds, by id
  std::size_t number = 0;            // among the traces of the run
  std::vector<std::size_t> devices;  // each one's index in the run
};

// What is known of a run once all its traces are read.
struct ReportedRun {
  RunVerdict verdict;
  Selection selection;
  Diagnoses diagnoses;
  std::vector<Diagnosis> shown;  // of those
  std::string drawn_file;        // the trace that the page's timeline shows

  bool has_many_devices() const;
  // Readers see the device only where there is more than one.
  ReportRow device_row(std::size_t device) const;
  // "On DEVICE, " goes before the sentence where there is more than one.
  std::string on_device(std::size_t device, const std::string& sentence) const;
  // A hint if that much time is a noticeable part of the run.
  Prominence prominence_of(double time) const;
};

// One question that the report answers. It takes each trace in turn, and keeps only sums.
class Question {
 public:
  virtual ~Question() = default;

  virtual void add(const ReportedTrace& trace) = 0;
  // Adds a section, or adds to the last.
  virtual void answer(const ReportedRun& run, std::vector<Section>& sections) const = 0;
};

std::unique_ptr<Question> run_time_question();
std::unique_ptr<Question> causes_question();
std::unique_ptr<Question> failures_question();
std::unique_ptr<Question> device_time_question();
std::unique_ptr<Question> kernel_limits_question();
std::unique_ptr<Question> marker_intervals_question();
std::unique_ptr<Question> places_question();
std::unique_ptr<Question> host_calls_question();
std::unique_ptr<Question> first_launches_question();
std::unique_ptr<Question> latency_question();

// A Tally over the traces of a run, whose windows have nothing to do with each other.
class RunTally {
 public:
  // That of this trace alone.
  Tally& of(const ReportedTrace& trace) {
    if (std::exchange(trace_, trace.number) != trace.number)
      earlier_ += std::exchange(latest_, {}).total();
    return latest_;
  }
  Total total() const { return Total(earlier_) += latest_.total(); }
  double time() const { return total().time().value_or(0); }

 private:
  std::size_t trace_ = 0;
  Total earlier_;
  Tally latest_;
};

// The weight of each name.
using Weights = std::map<std::string, double>;

// The entry with the most weight; {"", 0} when there is none.
std::pair<std::string, double> heaviest(const Weights& weights);

// A program can make up any number of names and sizes. Totals always cover them all.
inline constexpr std::size_t kMaxRows = 50'000;

// The entries of a map that get a row, heaviest first. The section says if any are left out.
template <typename Key, typename Value, typename Weigh>
auto heaviest_entries(const std::map<Key, Value>& map, Weigh weigh, Section& section) {
  std::multimap<double, std::pair<const Key&, const Value&>> sorted;
  for (const auto& entry : map)
    sorted.emplace(-static_cast<double>(std::invoke(weigh, entry.second)), entry);
  std::vector<std::pair<const Key&, const Value&>> entries;
  for (const auto& [weight, entry] : sorted) {
    if (entries.size() < kMaxRows) entries.push_back(entry);
  }
  if (map.size() == entries.size()) return entries;
  section.say("rows-left-out", fmt::format("A table lists only its {} longest rows, of {}. "
                                           "`clwitness export` has every command.",
                                           kMaxRows, map.size()));
  return entries;
}

// Keeps the `most` items that last longest, longest first.
template <typename Item>
void keep_longest(std::vector<Item>& items, Item item, std::size_t most) {
  const auto place =
      std::ranges::upper_bound(items, item.duration(), std::greater(), &Item::duration);
  items.insert(place, std::move(item));
  items.resize(std::min(items.size(), most));
}

// Adds the median, p95, p99 and maximum.
void add_percentiles(ReportRow& row, const Distribution& values, std::string_view mark = "");

std::string median_text(const Distribution& values);

// " (clock-rate and counter-order)"; empty for no rules.
std::string rules_text(const std::set<std::string>& rules);

// Fewer values than this show nothing typical.
inline constexpr std::uint64_t kLeastTypical = 3;

inline bool is_typical(const Distribution& values) { return values.count() >= kLeastTypical; }

// `text`, or no heading if the column would tell readers nothing.
inline std::string_view heading_if(bool telling, std::string_view text) {
  return telling ? text : "";
}

}  // namespace clwitness
