#include "tests/sim/counters.h"

#include <algorithm>

namespace clwitness::sim {
namespace {

void move_end(Moments& moments, Moment end) {
  moments[kComplete] += end - moments[kEnd];
  moments[kEnd] = end;
}

void move_execution(Moments& moments, Moment start) {
  move_end(moments, moments[kEnd] + start - moments[kStart]);
  moments[kStart] = start;
}

// When the program was first told that the command was complete.
Moment seen_at(const Command& command) { return std::max(command.first_seen, command.visible); }

// The END of the next work that was over when the command was seen, or else of the work before.
Moment neighbouring_end(const Command& command) {
  Moment end = command.moments[kEnd];
  for (const Moments& other : command.device->recent) {
    if (other[kEnd] == other[kStart] || other[kEnd] > seen_at(command)) continue;
    end = other[kEnd];
    if (other[kQueued] > command.moments[kQueued]) break;
  }
  return end;
}

// Milliseconds since the driver loaded, in single precision, on a clock that was aligned once.
Moment start_through_float(const Command& command, Moment start, Number drift_ppm) {
  constexpr Moment kAlignmentError = 20'000;
  const Moment origin = command.device->clock.origin();
  const auto milliseconds = static_cast<float>((start - origin) * (1 + drift_ppm / 1e6) / 1e6);
  return origin + static_cast<Moment>(milliseconds * 1e6L) - kAlignmentError;
}

void bend_moments(const Command& command, const Mode& mode, Moments& moments) {
  const Moment duration = moments[kEnd] - moments[kStart];
  switch (mode.kind) {
    case Mode::kSwap:
      std::swap(moments[kStart], moments[kEnd]);
      break;
    case Mode::kStretch:
      move_end(moments, moments[kStart] + static_cast<Moment>(duration * mode.strength));
      break;
    case Mode::kQueuedAtStart:
      moments[kQueued] = moments[kSubmit] = moments[kStart];
      break;
    case Mode::kIgnoreWaits:
      move_execution(moments, command.unhindered_start);
      break;
    case Mode::kEndWhenSeen:
      moments[kStart] = moments[kSubmit];
      move_end(moments, seen_at(command));
      break;
    case Mode::kBorrowedEnd:
      moments[kStart] = moments[kEnd] = moments[kComplete] = neighbouring_end(command);
      break;
    case Mode::kAtSubmit:
      moments[kStart] = moments[kEnd] = moments[kComplete] = moments[kSubmit];
      break;
    case Mode::kRecalibrated:
      for (const Counter counter : {kStart, kEnd, kComplete}) {
        moments[counter] -=
            static_cast<Moment>((seen_at(command) - moments[counter]) * mode.strength / 1e6);
      }
      break;
    case Mode::kFloatStart:
      move_execution(moments, start_through_float(command, moments[kStart], mode.strength));
      break;
    case Mode::kStartAtSubmit:
      moments[kStart] = moments[kSubmit];
      break;
    case Mode::kSubmitAtStart:
      moments[kSubmit] = moments[kStart];
      break;
    default:
      break;
  }
}

std::uint64_t bend_value(const Command& command, const Mode& mode, Counter counter,
                         const Counters& values) {
  Device& device = *command.device;
  switch (mode.kind) {
    case Mode::kZero:
      return 0;
    case Mode::kAllOnes:
      return UINT64_MAX;
    case Mode::kConstants:
      return std::min(counter, kEnd);
    case Mode::kFrozen:
      return device.frozen.try_emplace(&mode, values).first->second[counter];
    case Mode::kEarly:
      return values[counter] - static_cast<std::uint64_t>(mode.strength);
    case Mode::kLate:
      return values[counter] + static_cast<std::uint64_t>(mode.strength);
    case Mode::kRecycled:
      return command.recycled ? device.clock.read((*command.recycled)[counter]) : values[counter];
    case Mode::kHostClock:
      return command.moments[counter];
    default:
      return values[counter];
  }
}

Counters reported_counters(const Command& command) {
  Moments moments = command.moments;
  for (const Mode* mode : command.modes) bend_moments(command, *mode, moments);

  Counters values{};
  for (std::size_t counter = 0; counter < kCounterCount; ++counter) {
    values[counter] =
        command.on_host_clock ? moments[counter] : command.device->clock.read(moments[counter]);
  }
  for (const Mode* mode : command.modes) {
    const Counters before = values;
    for (std::size_t counter = 0; counter < kCounterCount; ++counter) {
      if (!mode->counters[counter]) continue;
      values[counter] = bend_value(command, *mode, static_cast<Counter>(counter), before);
    }
  }
  return values;
}

}  // namespace

Answer answer_query(Command& command, Counter counter) {
  const std::string& version = command.device->script.version;
  if (counter == kComplete && version < "2.0") return {CL_INVALID_VALUE};
  if (command.type == CL_COMMAND_SVM_FREE && version < "3.0") {
    return {CL_PROFILING_INFO_NOT_AVAILABLE};
  }

  if (!command.counters) command.counters = reported_counters(command);
  std::uint64_t value = (*command.counters)[counter];
  const unsigned earlier_queries = command.queries[counter]++;
  for (const Mode* mode : command.modes) {
    if (!mode->counters[counter]) continue;
    if (mode->kind == Mode::kQueryError) return {static_cast<cl_int>(mode->strength)};
    if (mode->kind == Mode::kUnwritten) return {};
    if (mode->kind == Mode::kChanging) {
      value += static_cast<std::uint64_t>(earlier_queries * mode->strength);
    }
  }
  return {CL_SUCCESS, value};
}

}  // namespace clwitness::sim
