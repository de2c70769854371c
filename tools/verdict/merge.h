#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/verdict/known_faults.h"

namespace clwitness {

// Folds the verdicts on many files into one, keeping little more than a name for each.
class VerdictMerger {
 public:
  // Known faults are kept, but do not count towards any verdict.
  explicit VerdictMerger(KnownFaults known = {});
  ~VerdictMerger();

  // Returns, for each device of the file, its index in the result's devices.
  std::vector<std::size_t> add(const FileVerdict& file);

  RunVerdict result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clwitness
