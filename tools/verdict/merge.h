#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/verdict/verdict.h"

namespace clwitness {

// Folds the verdicts on many files into one, keeping little more than a name for each.
class VerdictMerger {
 public:
  // Findings of the `ignored` rules are kept, but do not count towards any verdict.
  explicit VerdictMerger(std::vector<std::string> ignored = {});
  ~VerdictMerger();

  // Returns, for each device of the file, its index in the result's devices.
  std::vector<std::size_t> add(const FileVerdict& file);

  RunVerdict result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clwitness
