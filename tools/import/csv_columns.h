#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The columns of a timing table, in the order in which they are exported: the name in the code, the
// name in a file, and the meaning for the manual. One without a meaning shares that of the next.
#define CLWITNESS_CSV_COLUMNS(COLUMN)                                                              \
  COLUMN(kDevice, "device", "")                                                                    \
  COLUMN(kQueue, "queue", "Labels. Counters under one device label come from one clock")           \
  COLUMN(kCommand, "command", "A `CL_COMMAND_*` name, without the prefix")                         \
  COLUMN(kName, "name", "The kernel's name")                                                       \
  COLUMN(kResolution, "resolution", "The device's advertised timer resolution")                    \
  COLUMN(kHostEnter, "host_enter", "")                                                             \
  COLUMN(kHostReturn, "host_return", "The host's clock before and after the enqueue call")         \
  COLUMN(kHostDone, "host_done", "The host's clock once a wait or query showed it complete")       \
  COLUMN(kQueued, "queued", "")                                                                    \
  COLUMN(kSubmit, "submit", "")                                                                    \
  COLUMN(kStart, "start", "")                                                                      \
  COLUMN(kEnd, "end", "")                                                                          \
  COLUMN(kComplete, "complete", "The driver's counters, raw")                                      \
  COLUMN(kInOrder, "in_order", "`false` for an out-of-order queue, which is SYCL's default")       \
  COLUMN(kBytes, "bytes", "The size of a transfer")                                                \
  COLUMN(kId, "id", "")                                                                            \
  COLUMN(kWaitList, "wait_list", "A number for the row, and those of the rows that it waited for") \
  COLUMN(kClockDisturbed, "clock_disturbed",                                                       \
         "`true` if the system was suspended, or its clock set or slewed, around it")              \
  COLUMN(kDuration, "duration",                                                                    \
         "The duration that can be believed. Add up this, not `end - start`")                      \
  COLUMN(kBasis, "basis",                                                                          \
         "`measured`, `corrected`, `isolated` or `host-bound`. The last is an upper bound, and "   \
         "such bounds may overlap")                                                                \
  COLUMN(kFinding, "finding", "The proven or suspect rule that covers the command")                \
  COLUMN(kOutcome, "outcome", "`timed`, `untimed`, `failed`, `pending` or `lost`")                 \
  COLUMN(kFunction, "function", "The enqueue call")                                                \
  COLUMN(kProgram, "program", "")                                                                  \
  COLUMN(kPid, "pid", "")                                                                          \
  COLUMN(kRank, "rank", "")                                                                        \
  COLUMN(kThread, "thread", "Who enqueued it")                                                     \
  COLUMN(kGlobalSize, "global_size", "")                                                           \
  COLUMN(kLocalSize, "local_size", "A kernel's work size, as `512x512`")                           \
  COLUMN(kRegion, "region", "Nested regions read `step/solve`")                                    \
  COLUMN(kError, "error", "Why it failed, such as `CL_INVALID_WORK_GROUP_SIZE`")                   \
  COLUMN(kCallSite, "call_site", "The line that enqueued it")                                      \
  COLUMN(kProgramHash, "program_hash", "Tells apart kernels of the same name")                     \
  COLUMN(kState, "state", "What `check` says of this kernel, or type of command, in this file")

namespace clwitness {

#define CLWITNESS_COLUMN_ID(id, name, meaning) id,
enum class CsvColumn : std::uint8_t { CLWITNESS_CSV_COLUMNS(CLWITNESS_COLUMN_ID) };

#define CLWITNESS_COLUMN_NAME(id, name, meaning) std::string_view(name),
inline constexpr std::array kColumnNames = {CLWITNESS_CSV_COLUMNS(CLWITNESS_COLUMN_NAME)};

#define CLWITNESS_COLUMN_MEANING(id, name, meaning) std::string_view(meaning),
inline constexpr std::array kColumnMeanings = {CLWITNESS_CSV_COLUMNS(CLWITNESS_COLUMN_MEANING)};

}  // namespace clwitness
