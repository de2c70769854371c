#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tools/clock/offset_history.h"
#include "tools/table/table.h"

namespace clwitness {

inline constexpr CommandType kUserEvent = 0x1204;

// The END of a command that another must wait for.
struct Prerequisite {
  Stamp end;
  std::size_t domain = 0;
  std::uint32_t queue = 0;
  WrongOrder::Reason reason = WrongOrder::Reason::kWaitList;
};

// Tells which earlier command each one had to wait for longest. Only ENDs of one clock domain are
// compared, and no order is assumed that the trace does not show.
class Prerequisites {
 public:
  explicit Prerequisites(const Table& table) : table_(table) {}

  // For each command in turn. Null when there is none; valid until the next call.
  const Prerequisite* find(const Command& command, std::size_t domain);

  // For a command whose END is believed.
  void add(const Command& command, const Stamp& end, std::size_t domain,
           const OffsetHistory& history);

 private:
  struct Ended {
    Prerequisite what;
    // It holds back only commands that were enqueued after this call, or after this QUEUED.
    HostTime returned = kNoTime;
    DeviceTime queued = 0;  // blank when unknown
  };
  struct QueueState {
    std::optional<Ended> latest;  // the latest END of all
    std::optional<Ended> gate;    // the latest END that a barrier waits for
  };

  void consider(const std::optional<Ended>& ended, WrongOrder::Reason reason,
                const Command& command, std::size_t domain);

  const Table& table_;
  Column<std::uint8_t> end_domains_;            // from 1, of the commands whose END is believed
  std::map<std::uint32_t, QueueState> queues_;  // by queue
  std::optional<Prerequisite> found_;
};

}  // namespace clwitness
