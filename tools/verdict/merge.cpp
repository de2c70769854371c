#include "tools/verdict/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "tools/base/text.h"
#include "tools/verdict/program_readings.h"

namespace clwitness {
namespace {

constexpr std::size_t kMaxPrograms = 8;
constexpr std::size_t kMaxCaveats = 12;
constexpr std::size_t kNamedProcesses = 4;

// Some processes, of which the first few are known by name.
struct ProcessSet {
  std::uint64_t count = 0;
  std::vector<std::string> names;

  void add(const std::string& name) {
    if (count++ < kNamedProcesses) names.push_back(name);
  }

  std::string text() const {
    std::vector<std::string> words = names;
    if (count > names.size()) words.push_back(grouped(count - names.size()) + " more");
    return listed(words);
  }
};

std::string process_name(const TraceInfo& info) {
  const Process& process = info.process;
  if (process.imported() || process.pid == 0) return info.path;
  const std::string who =
      process.rank ? fmt::format("rank {}", *process.rank) : fmt::format("process {}", process.pid);
  return process.host.empty() ? who : who + " on " + process.host;
}

template <typename Item>
void unite(std::vector<Item>& into, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::find(into, item) == into.end()) into.push_back(item);
  }
}

void merge_trust(TrustTable& into, const TrustTable& more) {
  for (const auto& [type, row] : more) {
    for (const Counter counter : kAllCounters) {
      Trust& cell = into[type][counter];
      const Trust& other = row[counter];
      cell.checked += other.checked;
      cell.wrong += other.wrong;
      cell.margin_ns = std::max(cell.margin_ns, other.margin_ns);
      if (other.state <= cell.state) continue;
      cell.state = other.state;
      cell.rule = other.rule;
    }
  }
}

void merge_device(DeviceVerdict& into, const DeviceVerdict& more) {
  // Show the clock of the gravest case, or else of the one with most evidence.
  const auto weight = [](const DeviceVerdict& device) {
    return std::pair(device.verdict >= Verdict::kSuspect, device.clock.anchors.size());
  };
  if (weight(more) > weight(into)) {
    into.clock = more.clock;
    into.other_clocks = more.other_clocks;
  }
  if (more.enough_evidence && into.verdict == Verdict::kInconclusive) into.notes.clear();
  if (more.verdict != Verdict::kInconclusive || !into.enough_evidence)
    unite(into.notes, more.notes);
  into.enough_evidence |= more.enough_evidence;
  if (into.verdict == Verdict::kInconclusive || more.verdict >= Verdict::kSuspect) {
    into.verdict = more.verdict;
  }
  if (more.calibration && !into.calibration) into.calibration = more.calibration;
  if (more.calibration) into.calibration->right.merge(std::set(more.calibration->right));
  into.commands += more.commands;
  into.profiling_asked |= more.profiling_asked;
  into.profiling_forced |= more.profiling_forced;
  merge_trust(into.trust, more.trust);
}

// A fault that --repair kept from the program no longer calls for its rule's remedy.
void advise_after_repair(RunVerdict& run) {
  std::vector<Reads> reads(run.devices.size());
  for (const DurationRow& row : run.durations) reads[row.kind.device] += row.reads;
  for (Finding& finding : run.findings) {
    const Reads& read = reads[finding.device];
    if (finding.level == Level::kAdvice || read.repaired == 0 || read.wrong > 0) continue;
    finding.remedy =
        "Keep running with --repair on this driver: it gave the program other values in place of "
        "these. `clwitness probe --reproducer FILE.c` writes a bug report for the vendor.";
  }
}

}  // namespace

struct VerdictMerger::State {
  struct MergedFinding {
    Finding finding;
    std::uint64_t example_count = 0;  // in the file that gave the message and the witness
    ProcessSet processes;
  };

  std::size_t add_device(const DeviceVerdict& device) {
    const auto same = std::ranges::find(run.devices, device.device, &DeviceVerdict::device);
    const std::size_t index = same - run.devices.begin();
    if (same == run.devices.end()) {
      run.devices.push_back(device);
      users.emplace_back();
    } else {
      merge_device(*same, device);
    }
    return index;
  }

  MergedFinding& add_finding(const Finding& more, std::size_t device) {
    auto same = std::ranges::find_if(findings, [&](const MergedFinding& merged) {
      return merged.finding.device == device && merged.finding.rule == more.rule;
    });
    if (same == findings.end()) same = findings.emplace(findings.end());
    Finding& merged = same->finding;
    Finding previous = merged;
    if (previous.rule.empty() || more.level > previous.level) {
      merged = more;
      same->example_count = more.count;
    }
    merged.device = device;
    merged.commands = {};
    merged.covers = {};
    merged.count = previous.count + more.count;
    merged.affects_durations = previous.affects_durations || more.affects_durations;
    merged.spoils_readings = previous.spoils_readings || more.spoils_readings;
    unite(previous.command_types, more.command_types);
    unite(previous.counters, more.counters);
    merged.command_types = previous.command_types;
    merged.counters = previous.counters;
    std::ranges::sort(merged.command_types);
    std::ranges::sort(merged.counters);
    return *same;
  }

  void add_row(DurationRow row, std::size_t device) {
    row.kind.device = device;
    const auto [same, is_new] = rows.try_emplace(row.kind, row);
    if (!is_new) same->second += row;
  }

  void add_caveats(const TraceInfo& info, const std::string& process) {
    for (const std::string& caveat : caveats(info)) {
      auto same = std::ranges::find(notes, caveat, &Note::first);
      if (same == notes.end() && notes.size() == kMaxCaveats) {
        ++caveats_left_out;
        continue;
      }
      if (same == notes.end()) same = notes.emplace(notes.end(), caveat, ProcessSet{});
      same->second.add(process);
    }
  }

  // Names whichever is the smaller group: the processes with the finding, or those without.
  std::string odd_processes(const MergedFinding& merged) const {
    const Finding& finding = merged.finding;
    const std::uint64_t all = users[finding.device].size();
    if (finding.level == Level::kAdvice || merged.processes.count == all) return "";
    const std::string& device = run.devices[finding.device].device.name;
    if (2 * merged.processes.count <= all) {
      return fmt::format("On {}, {} shows only in {}, of {} processes.", device, finding.rule,
                         merged.processes.text(), all);
    }
    ProcessSet spared;
    for (const User& user : users[finding.device]) {
      if (!user.rules.contains(finding.rule)) spared.add(user.name);
    }
    return fmt::format("On {}, {} shows in all {} processes but {}.", device, finding.rule, all,
                       spared.text());
  }

  using Note = std::pair<std::string, ProcessSet>;
  struct User {
    std::string name;
    std::set<std::string> rules;
  };

  KnownFaults known;
  RunVerdict run;
  std::vector<MergedFinding> findings;
  std::map<CommandKind, DurationRow> rows;
  std::map<std::pair<std::string, std::string>, std::uint64_t> refusals;
  std::vector<std::vector<User>> users;  // by device: the processes that ran commands on it
  std::vector<Note> notes;
  std::uint64_t caveats_left_out = 0;
};

VerdictMerger::VerdictMerger(KnownFaults known) : state_(std::make_unique<State>()) {
  state_->known = std::move(known);
}

VerdictMerger::~VerdictMerger() = default;

std::vector<std::size_t> VerdictMerger::add(const FileVerdict& file) {
  RunVerdict& run = state_->run;
  const TraceInfo& info = file.info;
  const std::string process = process_name(info);
  run.from_tables = (run.files == 0 || run.from_tables) && info.process.imported();
  ++run.files;
  run.serialized |= info.process.serialized;
  run.partial |= info.skipped > 0 || info.integrity.overwritten > 0;
  run.repaired |= info.process.repaired;
  unite(run.other_layers, info.process.other_layers);
  run.commands += info.commands;
  run.complete &= info.integrity.whole();
  run.live |= info.integrity.live;
  run.damaged |= info.integrity.damaged_parts > 0;
  if (info.process.sample != 1) run.sample = info.process.sample;
  if (!info.process.program.empty() && run.programs.size() < kMaxPrograms) {
    unite(run.programs, {info.process.program});
  }
  state_->add_caveats(info, process);

  std::vector<std::size_t> indices;
  for (const DeviceVerdict& device : file.devices) {
    const std::size_t index = state_->add_device(device);
    if (std::ranges::count(indices, index) == 0) state_->users[index].push_back({process});
    indices.push_back(index);
  }
  for (const auto& [above, beneath] : info.device_beneath) {
    if (std::max(above, beneath) < indices.size()) {
      run.devices[indices[above]].beneath = indices[beneath];
    }
  }
  for (const DurationRow& row : file.durations) state_->add_row(row, indices[row.kind.device]);
  for (const auto& [what, error, count] : file.refusals) state_->refusals[{what, error}] += count;
  for (const Finding& finding : file.findings) {
    const std::size_t device = indices[finding.device];
    State::MergedFinding& merged = state_->add_finding(finding, device);
    if (state_->users[device].back().rules.insert(finding.rule).second)
      merged.processes.add(process);
  }
  return indices;
}

RunVerdict VerdictMerger::result() const {
  RunVerdict run = state_->run;
  for (const auto& [caveat, processes] : state_->notes) {
    run.notes.push_back(
        processes.count == run.files ? caveat : fmt::format("In {}: {}", processes.text(), caveat));
  }
  if (state_->caveats_left_out > 0) {
    run.notes.push_back(
        fmt::format("{} of this kind left out.", counted(state_->caveats_left_out, "more note")));
  }

  for (const State::MergedFinding& merged : state_->findings) {
    Finding& finding = run.findings.emplace_back(merged.finding);
    finding.ignored = is_known_fault(finding, run.devices[finding.device], state_->known);
    if (finding.count != merged.example_count) {
      finding.message +=
          fmt::format(" That is one case; the count over {} is {}.",
                      merged.processes.count > 1 ? grouped(merged.processes.count) + " processes"
                                                 : "all devices of this kind",
                      grouped(finding.count));
    }
    if (std::string odd = state_->odd_processes(merged); !odd.empty())
      run.notes.push_back(std::move(odd));
  }
  std::ranges::stable_sort(run.findings, std::greater(), &Finding::level);

  // A device that ran next to nothing does not keep the others from being cleared.
  bool enough_evidence = false;
  for (std::size_t index = 0; index < run.devices.size(); ++index) {
    std::vector<Finding> own;
    std::ranges::copy_if(run.findings, std::back_inserter(own),
                         [&](const Finding& finding) { return finding.device == index; });
    run.devices[index].verdict = verdict_on(own, run.devices[index].enough_evidence);
    enough_evidence |= run.devices[index].enough_evidence;
  }
  run.verdict = verdict_on(run.findings, enough_evidence);
  if (run.verdict == Verdict::kClean && run.damaged) run.verdict = Verdict::kInconclusive;

  for (const auto& [key, row] : state_->rows) run.durations.push_back(row);
  std::ranges::stable_sort(run.durations, std::greater(),
                           [](const DurationRow& row) { return row.total.all.time(); });
  for (const auto& [key, count] : state_->refusals)
    run.refusals.push_back({key.first, key.second, count});
  std::ranges::stable_sort(run.refusals, std::greater(), &Refusal::count);
  advise_after_repair(run);
  run.program_readings = program_readings(run);
  return run;
}

}  // namespace clwitness
