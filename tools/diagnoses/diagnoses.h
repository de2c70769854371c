#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>

#include "tools/diagnoses/selected_trace.h"

// Why the time went where it did, and what a fix would gain. Times are in nanoseconds.
namespace clwitness {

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
  std::optional<double> largest;  // with several: the weight of the one whose words these are
};

// Idle time by IdleCause, summed over devices.
struct IdleTimes : std::array<double, kIdleCauses> {
  // Of the causes that are known: their sum, and the one with the most time.
  double known() const;
  IdleCause main_cause() const;
  IdleTimes& operator+=(const IdleTimes& other);
};

// All builds of one source with one set of options.
struct Build {
  std::set<std::string> kernels;  // that were launched from it
  std::uint64_t count = 0;
  std::uint64_t repeats = 0;  // of `count`: it had been built in that process, for that device
  double time = 0;
  // Of one trace: the time of the repeats, and the last of them.
  double repeated_time = 0;
  Interval repeat;
};

// "`a`, `b`, `c` and 4 more".
std::string kernels_text(const Build& build);

// Of one process, or of several. Nothing in it refers to a table.
struct Diagnoses {
  double run = 0;       // the length of the run, or of the selected part
  double building = 0;  // of that, in first builds and in first launches that compiled

  IdleTimes idle{};
  // By where the command that the device was waiting for was enqueued. merge() leaves it out.
  std::map<std::pair<RegionId, CallSiteId>, IdleTimes> idle_by_place;

  std::map<std::uint64_t, Build> builds;  // by Shape::program; 0 holds those of unknown source
  std::map<std::string, double> compiled_at_launch;  // by kernel name

  std::vector<Diagnosis> candidates;  // however small

  void merge(const Diagnoses& other);
  // The one policy: those that are worth showing, largest first. Each remedy ends with its gain.
  std::vector<Diagnosis> shown() const;
};

Diagnoses diagnose(const SelectedTrace& trace);

// For `explain`. Each text is one plain paragraph.
struct DiagnosisPage {
  std::string_view id;
  std::string_view summary;
  std::string_view meaning;
  std::string_view remedy;
};

std::vector<DiagnosisPage> diagnosis_pages();

}  // namespace clwitness
