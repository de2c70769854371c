#include "tools/report/failures.h"

#include "tools/model/error_name.h"
#include "tools/report/command_kinds.h"

namespace clwitness {

void Failures::add(const Command& command) {
  if (command.outcome != Outcome::kFailed) return;
  const Shape& shape = *command.shape;
  add({shape.function, shape.name, error_name(command), command.result != 0},
      {1, command.entered, shape.program, shape.bytes, shape.global_size, shape.local_size});
}

void Failures::add(const Call& call) {
  if (call.result == 0) return;
  add({std::string(call.function), std::string(call.name), error_name(call.result)},
      {1, call.entered, call.program, call.bytes});
}

void Failures::merge(const Failures& other) {
  for (const auto& [kind, count] : other.counts_) add(kind, count);
}

void Failures::add(FailureKind kind, const FailureCount& more) {
  if (counts_.size() >= kMaxKinds && !counts_.contains(kind)) {
    kind = {"", kOtherKernels, "other errors"};
  }
  const auto [entry, is_new] = counts_.try_emplace(std::move(kind), more);
  if (!is_new) entry->second.count += more.count;
}

}  // namespace clwitness
