#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The columns of a timing table, in the order in which they are exported: the name in the code, the
// name in a file, the value as FileRows::write in export/table_exporter.cpp sees it, and the
// meaning for the manual. One without a meaning shares that of the next.
#define CLWITNESS_CSV_COLUMNS(COLUMN)                                                            \
  COLUMN(kDevice, "device", on_device ? label_of_device(shape) : "", "")                         \
  COLUMN(kQueue, "queue", on_device ? label_of_queue(shape) : "",                                \
         "Labels. Counters under one device label come from one clock")                          \
  COLUMN(kCommand, "command", short_type_name(shape.type),                                       \
         "A `CL_COMMAND_*` name, without the prefix")                                            \
  COLUMN(kName, "name", shape.name, "The kernel's name")                                         \
  COLUMN(kResolution, "resolution",                                                              \
         on_device ? info_.devices[shape.queue.device].resolution : std::nullopt,                \
         "The device's advertised timer resolution")                                             \
  COLUMN(kHostEnter, "host_enter", raw(command.entered), "")                                     \
  COLUMN(kHostReturn, "host_return", raw(command.returned),                                      \
         "The host's clock before and after the enqueue call")                                   \
  COLUMN(kHostDone, "host_done", raw(failed ? kNoTime : command.seen_done),                      \
         "The host's clock once a wait or query showed it complete")                             \
  COLUMN(kQueued, "queued", counter(kQueued), "")                                                \
  COLUMN(kSubmit, "submit", counter(kSubmit), "")                                                \
  COLUMN(kStart, "start", counter(kStart), "")                                                   \
  COLUMN(kEnd, "end", counter(kEnd), "")                                                         \
  COLUMN(kComplete, "complete", counter(kComplete), "The driver's counters, raw")                \
  COLUMN(kInOrder, "in_order", known_if(on_device, shape.queue.in_order),                        \
         "`false` for an out-of-order queue, which is SYCL's default")                           \
  COLUMN(kBytes, "bytes", unless_zero(shape.bytes), "The size of a transfer")                    \
  COLUMN(kId, "id", first_id_ + command.id, "")                                                  \
  COLUMN(kWaitList, "wait_list", awaited_ids(command),                                           \
         "A number for the row, and those of the rows that it waited for")                       \
  COLUMN(kClockDisturbed, "clock_disturbed", disturbed,                                          \
         "`true` if the system was suspended, or its clock set or slewed, around it")            \
  COLUMN(kDuration, "duration", known_if<std::uint64_t>(judged, timing.duration),                \
         "The duration that can be believed. Add up this, not `end - start`")                    \
  COLUMN(kBasis, "basis", judged ? basis_name(timing.basis) : "",                                \
         "`measured`, `corrected`, `isolated` or `host-bound`. The last is an upper bound. "     \
         "Such bounds may overlap: do not add them up")                                          \
  COLUMN(kFinding, "finding", timing.finding ? std::string_view(timing.finding->rule) : "",      \
         "The proven or suspect rule that covers the command")                                   \
  COLUMN(kOutcome, "outcome", outcome_word(command.outcome),                                     \
         "`timed`, `untimed`, `failed`, `pending` or `lost`")                                    \
  COLUMN(kFunction, "function", shape.function, "The enqueue call")                              \
  COLUMN(kProgram, "program", process.program, "")                                               \
  COLUMN(kPid, "pid", unless_zero(process.pid), "")                                              \
  COLUMN(kRank, "rank", process.rank, "")                                                        \
  COLUMN(kThread, "thread", unless_zero(command.thread), "Who enqueued it")                      \
  COLUMN(kGlobalSize, "global_size", size_text(shape.global_size), "")                           \
  COLUMN(kLocalSize, "local_size", size_text(shape.local_size),                                  \
         "A kernel's work size, as `512x512`")                                                   \
  COLUMN(kRegion, "region", places_.regions[command.region], "Nested regions read `step/solve`") \
  COLUMN(kError, "error", error_name(command),                                                   \
         "Why it failed, such as `CL_INVALID_WORK_GROUP_SIZE`")                                  \
  COLUMN(kCallSite, "call_site", places_.call_sites[command.call_site],                          \
         "The line that enqueued it")                                                            \
  COLUMN(kProgramHash, "program_hash", hash_text(shape.program),                                 \
         "Tells apart kernels of the same name")                                                 \
  COLUMN(kState, "state", timing.finished() ? states_[shape.kind->id] : "",                      \
         "What `check` says of this kernel, or type of command, in this file")

namespace clwitness {

#define CLWITNESS_COLUMN_ID(id, name, value, meaning) id,
enum class CsvColumn : std::uint8_t { CLWITNESS_CSV_COLUMNS(CLWITNESS_COLUMN_ID) };

#define CLWITNESS_COLUMN_NAME(id, name, value, meaning) std::string_view(name),
inline constexpr std::array kColumnNames = {CLWITNESS_CSV_COLUMNS(CLWITNESS_COLUMN_NAME)};

#define CLWITNESS_COLUMN_MEANING(id, name, value, meaning) std::string_view(meaning),
inline constexpr std::array kColumnMeanings = {CLWITNESS_CSV_COLUMNS(CLWITNESS_COLUMN_MEANING)};

}  // namespace clwitness
