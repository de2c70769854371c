#include "tools/diff/side.h"

#include <algorithm>

#include "tools/base/parallel.h"
#include "tools/trace/trace_files.h"

namespace clwitness {
namespace {

Run::Extent extent_of(const Integrity& integrity) {
  if (integrity.overwritten > 0 || integrity.devices_left_out) return Run::Extent::kPart;
  if (integrity.whole()) return Run::Extent::kWhole;
  return integrity.live && integrity.damaged_parts == 0 ? Run::Extent::kLive : Run::Extent::kPart;
}

// What follows the process's number in the file's name: see Recording::mark.
std::string mark_of(const TraceInfo& info) {
  const std::string name = std::filesystem::path(info.path).filename().string();
  const std::string pid = "." + std::to_string(info.process.pid) + ".";
  const std::size_t found = name.rfind(pid);
  if (found == std::string::npos) return "";
  const std::size_t begin = found + pid.size();
  const std::string mark = name.substr(begin, name.find('.', begin) - begin);
  return mark == "clwt" ? "" : mark;
}

}  // namespace

double Side::failures(const std::optional<CommandKind>& kind) const {
  std::uint64_t count = 0;
  for (const Refusal& refusal : verdict.refusals) {
    if (!kind || refusal.what == kind->phrase()) count += refusal.count;
  }
  return static_cast<double>(count) / static_cast<double>(runs.size());
}

SideReader::SideReader(std::string path, const Selection& selection)
    : path_(std::move(path)), selection_(selection), regions_(selection) {}

void SideReader::read(const std::vector<std::filesystem::path>& files) {
  Progress progress("reading", total_size(files));
  const auto measure = [&](std::size_t index) {
    const JudgedTrace trace(files[index], &progress);
    return std::pair(trace.verdict(), measure_costs({trace.timings(), selection_}));
  };
  parallel_in_order(files.size(), measure, [&](const std::pair<FileVerdict, ProcessCosts>& read) {
    const TraceInfo& info = read.first.info;
    const std::vector<std::size_t> devices = merger_.add(read.first);
    regions_.add(info);
    if (info.commands.enqueued() == 0) return;
    const auto merged = [&](Subject subject) {
      if (subject.kind) subject.kind->device = devices.at(subject.kind->device);
      return subject;
    };
    const bool table = info.process.imported();
    const std::uint64_t origin = table ? 0 : info.process.host_origin;
    File file = {info.process,
                 mark_of(info),
                 origin + info.end,
                 {.extent = extent_of(info.integrity), .began = origin}};
    // A table's program is the name of its file.
    if (table) file.process.program.clear();
    for (const auto& [subject, cost] : read.second.costs) file.run.costs[merged(subject)] += cost;
    for (const auto& [subject, more] : read.second.details) details_[merged(subject)].merge(more);
    const auto began = [](const File& other) { return other.run.began; };
    files_.insert(std::ranges::upper_bound(files_, origin, {}, began), std::move(file));
  });
}

std::multiset<std::size_t> SideReader::processes_by_mark() const {
  std::map<std::string, std::size_t> processes;
  for (const File& file : files_) ++processes[file.mark];
  std::multiset<std::size_t> counts;
  for (const auto& [mark, count] : processes) counts.insert(count);
  return processes.contains("") ? std::multiset<std::size_t>() : counts;
}

std::vector<std::size_t> SideReader::runs_by_mark() const {
  std::map<std::string, std::size_t> numbers;
  std::vector<std::size_t> runs;
  runs.reserve(files_.size());
  for (const File& file : files_) {
    runs.push_back(numbers.try_emplace(file.mark, numbers.size()).first->second);
  }
  return runs;
}

std::vector<std::size_t> SideReader::runs_by_repeat() const {
  struct Role {
    std::size_t repeats = 0;
    const File* last = nullptr;  // to end, in the latest repeat
  };
  std::map<std::pair<std::string, std::optional<std::uint32_t>>, Role> roles;
  const auto role_of = [&](const File& file) -> Role& {
    return roles[{file.process.program, file.process.rank}];
  };
  std::vector<std::size_t> runs;
  for (const File& file : files_) {
    Role& role = role_of(file);
    // The workers of a pool are no repeats.
    const bool beside =
        role.last != nullptr && file.run.began < role.last->ended && file.mark == role.last->mark &&
        file.process.host == role.last->process.host && file.process.pid != role.last->process.pid;
    role.repeats += beside ? 0 : 1;
    if (!beside || file.ended > role.last->ended) role.last = &file;
    runs.push_back(role.repeats - 1);
  }
  std::size_t count = files_.size();
  for (const auto& [name, role] : roles) count = std::min(count, role.repeats);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i] = runs[i] * count / role_of(files_[i]).repeats;
  }
  return runs;
}

Side SideReader::side(bool by_mark) const {
  regions_.require_found();
  Side side = {path_, merger_.result(), std::vector<Run>(1), details_};
  const std::vector<std::size_t> numbers = by_mark ? runs_by_mark() : runs_by_repeat();
  for (std::size_t i = 0; i < files_.size(); ++i) {
    side.runs.resize(std::max(side.runs.size(), numbers[i] + 1));
    Run& run = side.runs[numbers[i]];
    if (run.costs.empty()) run.began = files_[i].run.began;
    run.extent = std::max(run.extent, files_[i].run.extent);
    for (const auto& [subject, cost] : files_[i].run.costs) run.costs[subject] += cost;
  }
  return side;
}

std::array<Side, 2> sides_of(const SideReader& a, const SideReader& b) {
  std::multiset<std::size_t> counts = a.processes_by_mark();
  std::multiset<std::size_t> in_b = b.processes_by_mark();
  const bool marked = !counts.empty() && !in_b.empty();
  counts.merge(in_b);
  // One `clwitness run` a side may well have been of a loop.
  const bool by_mark = marked && counts.size() > 2 && *counts.begin() == *counts.rbegin();
  return {a.side(by_mark), b.side(by_mark)};
}

}  // namespace clwitness
