#pragma once

#include <optional>
#include <string>

#include "tools/diagnoses/activity.h"

// Why the time went where it did, and what a fix would gain. Times are in nanoseconds.
namespace clwitness {

// The part of a run to look at.
struct Scope {
  Interval time = {kNoTime, INT64_MAX};
  std::vector<bool> regions;  // by RegionId; empty for all

  bool whole() const { return regions.empty() && time == Scope{}.time; }
  bool has(RegionId region, Interval when) const {
    return (regions.empty() || regions[region]) && when.end >= time.begin && when.begin < time.end;
  }
};

struct Diagnosis {
  std::string_view id;
  std::string subject;  // tells apart those of one id, in any process
  double cost = 0;      // the time at stake
  std::optional<double> gain;
  // Whole sentences. Names in them are printable.
  std::string message;
  std::string remedy;
  std::string_view test;  // a sentence on how `bench` can test it, which shown() adds to the remedy

  // Its plainest occurrence.
  std::string file;  // a TraceInfo::path
  Interval time;
  CommandId command = kNoCommand;

  // How much of the run it concerns, where that is neither its gain nor its cost.
  std::optional<double> weight;
  std::uint64_t processes = 1;
};

// Idle time by IdleCause, summed over devices.
struct IdleTimes {
  std::array<double, kIdleCauses> by_cause{};

  double operator[](IdleCause cause) const { return by_cause[static_cast<std::size_t>(cause)]; }
  double total() const;
  IdleTimes& operator+=(const IdleTimes& other);
};

// All builds of one source with one set of options.
struct Build {
  std::vector<std::string> kernels;  // that were launched from it, sorted
  std::uint64_t count = 0;
  std::uint64_t repeats = 0;  // of `count`: it had been built in that process, for that device
  double time = 0;
  double repeated_time = 0;
  Interval repeat;  // the last, in one trace
};

// "`a`, `b`, `c` and 4 more".
std::string kernels_text(const Build& build);

// Of one process, or of several. Nothing in it refers to a table.
struct Diagnoses {
  double run = 0;       // the length of the run, or of the part in scope
  double building = 0;  // of that, in first builds and in first launches that compiled

  IdleTimes idle;
  // By where the command that the device was waiting for was enqueued.
  std::map<std::string, IdleTimes> idle_by_region;     // a region_path
  std::map<std::string, IdleTimes> idle_by_call_site;  // a call_site_text

  std::map<std::uint64_t, Build> builds;  // by Shape::program; 0 holds those of unknown source
  std::map<std::string, double> compiled_at_launch;  // by kernel name

  std::vector<Diagnosis> candidates;  // however small

  void merge(const Diagnoses& other);
  // The one policy: those that are worth showing, largest first. Each remedy ends with its gain.
  std::vector<Diagnosis> shown() const;
};

// One trace's activity, and what follows from it.
class Diagnosed {
 public:
  // `timings` must outlive this.
  explicit Diagnosed(const Timings& timings, const Scope& scope = {});

  const Activity& activity() const { return *activity_; }
  const Diagnoses& diagnoses() const { return diagnoses_; }

 private:
  std::optional<Activity> activity_;
  Diagnoses diagnoses_;
};

// What the driver said of the kernels of a table.
class KernelIndex {
 public:
  explicit KernelIndex(const Table& table);

  // Null when the trace does not say. Its suggestion is for this shape, or else empty.
  const KernelFacts* facts_of(const Shape& shape) const;

 private:
  std::map<std::tuple<std::uint32_t, std::string_view, std::uint64_t, std::vector<std::uint64_t>>,
           KernelFacts>
      facts_;
};

// For `explain`. Each text is one plain paragraph.
struct DiagnosisPage {
  std::string_view id;
  std::string_view summary;
  std::string_view meaning;
  std::string_view remedy;
};

std::vector<DiagnosisPage> diagnosis_pages();

}  // namespace clwitness
