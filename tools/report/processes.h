#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/command_table.h"
#include "tools/report/wall_time.h"

// Many processes side by side. Only lengths of time are compared, never readings of a clock.
namespace clwitness {

// "rank 3 on node7", or "clpeak (pid 4242)".
std::string process_label(const Process& process);

struct ProcessSummary {
  std::filesystem::path file;
  std::string label;
  std::optional<std::uint32_t> rank;
  Verdict verdict = Verdict::kClean;
  std::uint64_t commands = 0;
  double wall = 0;
  std::optional<double> busy;  // absent unless every command was placed in time
  std::optional<double> host_blocked;
  std::string longest;  // the kind of command that took the most time
};

ProcessSummary summarise_process(const FileVerdict& file, const WallTime& wall,
                                 const CommandTable& table);

// A process whose time is far from that of the others.
struct Straggler {
  ProcessSummary process;
  bool by_busy_time = false;  // otherwise by wall time
  double time = 0;
  double typical = 0;
};

class Processes {
 public:
  void add(ProcessSummary process);

  // In file order. Past a few hundred, the most ordinary are left out.
  const std::vector<ProcessSummary>& listed() const { return listed_; }
  std::optional<Straggler> straggler() const;
  // The file to draw a timeline of: the gravest verdict, else the straggler, else the busiest.
  const ProcessSummary& most_telling() const;

 private:
  bool compares_busy_time() const { return busy_.count() * 2 > wall_.count(); }
  double typical_time() const;
  std::optional<double> time_of(const ProcessSummary& process) const;
  // How many times longer or shorter than `typical` the process is; at least 1.
  double oddness(const ProcessSummary& process, double typical) const;

  std::vector<ProcessSummary> listed_;
  Distribution busy_;
  Distribution wall_;
};

}  // namespace clwitness
