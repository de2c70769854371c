#pragma once

#include <memory>
#include <set>

#include "tools/render/document.h"
#include "tools/report/reported_trace.h"

namespace clwitness {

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
std::unique_ptr<Question> marker_intervals_question();
std::unique_ptr<Question> places_question();
std::unique_ptr<Question> host_calls_question();
std::unique_ptr<Question> first_launches_question();
std::unique_ptr<Question> latency_question();

// The weight of each name.
using Weights = std::map<std::string, double>;

// The entry with the most weight; {"", 0} when there is none.
std::pair<std::string, double> heaviest(const Weights& weights);

// A program can make up any number of names and sizes. Totals always cover them all.
inline constexpr std::size_t kMaxRows = 50'000;

// The entries of a map that get a row, heaviest first. The section says if any are left out.
template <typename Map, typename Weigh>
auto heaviest_entries(const Map& map, Weigh weigh, Section& section) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const auto* entry) { return weigh(entry->second); });
  if (entries.size() <= kMaxRows) return entries;
  section.say("rows-left-out", "A table lists only its " + std::to_string(kMaxRows) +
                                   " longest rows, of " + std::to_string(entries.size()) +
                                   ". `clwitness export` has every command.");
  entries.resize(kMaxRows);
  return entries;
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

template <typename Number>
std::optional<double> only_if(bool known, Number value) {
  return known ? std::optional(static_cast<double>(value)) : std::nullopt;
}

}  // namespace clwitness
