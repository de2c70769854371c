#pragma once

#include "tools/report/question.h"

// Many processes side by side. Only lengths of time are compared, never readings of a clock.
namespace clwitness {

struct ProcessSummary {
  std::string file;
  std::string label;
  std::optional<std::uint32_t> rank;
  Verdict verdict = Verdict::kClean;
  std::uint64_t commands = 0;
  double wall = 0;
  std::optional<double> busy;  // absent unless every command was placed in time
  std::optional<double> host_blocked;
  std::string longest;  // the kind of command that took the most time
};

class Processes {
 public:
  void add(ProcessSummary process);

  // The file to draw a timeline of: the gravest verdict, else the straggler, else the busiest.
  const ProcessSummary& most_telling() const;
  Section section() const;

 private:
  bool compares_busy_time() const { return busy_.count() * 2 > wall_.count(); }
  double typical_time() const;
  double time_of(const ProcessSummary& process, double typical) const;
  // The process whose time is far from that of the others, or null.
  const ProcessSummary* straggler() const;

  std::vector<ProcessSummary> all_;
  Distribution busy_;
  Distribution wall_;
};

// "Write plus kernel plus read is more than my wall time." It also sums up each of `processes`.
std::unique_ptr<Question> wall_time_question(Processes& processes);

}  // namespace clwitness
