#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/backlog.h"
#include "tools/report/dependencies.h"
#include "tools/report/heaviest_names.h"

// "Why does clEnqueueReadBuffer sometimes take ten times longer?": the host time of each call.
namespace clwitness {

// It is recorded only when it asks for binaries, which PoCL compiles then.
inline bool compiles_lazily(std::string_view function) { return function == "clGetProgramInfo"; }

// What identical calls have in common.
struct CallSignature {
  enum class Mode : std::uint8_t { kOther, kBuild, kWait, kBlocking, kNonBlocking };

  std::string function;  // empty in an imported table
  Mode mode = Mode::kOther;
  std::string command;  // a CommandKind::label; empty for a call that is no enqueue
  bool kernel = false;
  // Both are 0 for a call that has no size, and when there are too many sizes to keep apart.
  std::uint64_t bytes = 0;
  std::uint64_t work_items = 0;

  auto operator<=>(const CallSignature&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct SlowCall {
  CallSignature signature;
  std::string process;
  std::uint32_t thread = 0;
  HostTime entered = 0;
  CallSplit split;

  double duration() const { return split.parts.total(); }
};

struct CallGroup {
  Distribution durations;
  TimeParts parts;
  HeaviestNames waited_for;  // by Cause::what
  // Non-blocking calls that returned only once a command had ended, and their time.
  std::uint64_t blocked = 0;
  TimeParts blocked_parts;
  SlowCall slowest;

  void merge(const CallGroup& other);
};

struct HostCalls {
  std::map<CallSignature, CallGroup> groups;
  std::vector<SlowCall> slowest;  // slowest first
  BackPressure back_pressure;

  void merge(const HostCalls& other);
};

// Whether a call waited for commands, and whether their counters show for how long.
enum class Blocking : std::uint8_t { kNone, kExplained, kUnexplained };

class HostCallsBuilder {
 public:
  HostCallsBuilder(const CommandKinds& kinds, Dependencies& dependencies, std::string process)
      : kinds_(kinds), dependencies_(dependencies), backlog_(kinds), process_(std::move(process)) {}

  // The row must have a call, and `dependencies` must have had it.
  Blocking add(const CommandRow& row);
  Blocking add(const Call& call);

  HostCalls result();

 private:
  using EnqueueKey = std::tuple<std::uint32_t, bool, std::uint64_t, std::uint64_t>;

  CallGroup& group_of(const CommandRow& row);
  CallGroup& group_of(const Call& call);
  void record(CallGroup& group, std::uint32_t thread, HostTime entered, CallSplit split);

  const CommandKinds& kinds_;
  Dependencies& dependencies_;
  Backlog backlog_;
  std::string process_;
  HostCalls calls_;
  // Ways into calls_.groups that build no text.
  std::map<EnqueueKey, CallGroup*> enqueue_groups_;
  std::map<std::pair<std::string_view, CallSignature::Mode>, CallGroup*> call_groups_;
};

}  // namespace clwitness
