#include "tools/diagnoses/diagnoses.h"

#include <numeric>

#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

constexpr std::array kQueries = {&kSmallWorkGroups, &kFewWorkGroups,      &kWaitPerLaunch,
                                 &kLaunchBound,     &kHostStall,          &kLateSubmit,
                                 &kMissingFlush,    &kQueuesNeverOverlap, &kCallWaitsForKernel,
                                 &kUnfinishedWork,  &kRepeatedBuild,      &kObjectChurn,
                                 &kLeakedEvents,    &kSlowTransfer,       &kUnsteady};

// Less than this is lost in the noise between two runs.
constexpr double kLeastShare = 0.05;
constexpr double kLeastTime = 1e6;

double stake(const Diagnosis& diagnosis) {
  return diagnosis.weight.value_or(diagnosis.gain.value_or(diagnosis.cost));
}

// Makes one of all that have the same id and subject, in the words of the largest.
void add_up(std::vector<Diagnosis>& all, bool of_processes) {
  std::ranges::stable_sort(all, {}, [](const Diagnosis& one) {
    return std::tuple(one.id, std::string_view(one.subject), -one.largest.value_or(stake(one)));
  });
  std::vector<Diagnosis> sums;
  for (Diagnosis& one : all) {
    if (sums.empty() || sums.back().id != one.id || sums.back().subject != one.subject) {
      sums.push_back(std::move(one));
      continue;
    }
    Diagnosis& sum = sums.back();
    if (of_processes && !sum.largest) sum.largest = stake(sum);
    sum.weight = stake(sum) + stake(one);
    sum.cost += one.cost;
    if (sum.gain) *sum.gain += one.gain.value_or(0);
    if (of_processes) sum.processes += one.processes;
  }
  all = std::move(sums);
}

}  // namespace

double IdleTimes::known() const { return std::accumulate(begin(), begin() + kIdleUnknown, 0.0); }

IdleCause IdleTimes::main_cause() const {
  return static_cast<IdleCause>(std::max_element(begin(), begin() + kIdleUnknown) - begin());
}

IdleTimes& IdleTimes::operator+=(const IdleTimes& other) {
  std::ranges::transform(*this, other, begin(), std::plus());
  return *this;
}

void Diagnoses::merge(const Diagnoses& other) {
  run += other.run;
  building += other.building;
  idle += other.idle;
  for (const auto& [name, time] : other.compiled_at_launch) compiled_at_launch[name] += time;
  for (const auto& [program, build] : other.builds) {
    Build& sum = builds[program];
    sum.kernels.insert(build.kernels.begin(), build.kernels.end());
    sum.count += build.count;
    sum.repeats += build.repeats;
    sum.time += build.time;
  }
  candidates.insert(candidates.end(), other.candidates.begin(), other.candidates.end());
  add_up(candidates, true);
}

std::vector<Diagnosis> Diagnoses::shown() const {
  // A first build is left out, so that a cold cache hides nothing.
  const double least_share = kLeastShare * (run - building);
  const double least = std::max(least_share, kLeastTime);
  std::vector<Diagnosis> result = candidates;
  std::erase_if(result, [&](const Diagnosis& one) {
    return stake(one) <= (one.cost > 0 ? least : least_share);
  });
  std::ranges::stable_sort(result, std::greater{}, &Diagnosis::cost);
  for (Diagnosis& one : result) {
    if (one.gain && *one.gain < least) one.gain.reset();
    if (one.processes > 1) {
      one.message += " That is one of " + grouped(one.processes) + " such processes.";
    }
    if (one.gain) {
      one.remedy.pop_back();
      one.remedy +=
          ": about " + duration_text(*one.gain) + (one.processes > 1 ? " less in all." : " less.");
    }
    if (!one.test.empty()) (one.remedy += ' ') += one.test;
  }
  return result;
}

Diagnoses diagnose(const SelectedTrace& trace) {
  Diagnoses result;
  const Inquiry inquiry(trace, result);
  for (const Query* query : kQueries) {
    const std::size_t before = result.candidates.size();
    query->ask(inquiry);
    for (Diagnosis& found : std::span(result.candidates).subspan(before)) found.id = query->page.id;
  }
  add_up(result.candidates, false);
  return result;
}

std::vector<DiagnosisPage> diagnosis_pages() {
  std::vector<DiagnosisPage> pages;
  pages.reserve(std::size(kQueries));
  for (const Query* query : kQueries) pages.push_back(query->page);
  return pages;
}

}  // namespace clwitness
