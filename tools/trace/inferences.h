#pragma once

#include <unordered_map>

#include "tools/table/table.h"

namespace clwitness {

// Fills in what follows for a command from records that are about others. They come in order of
// time.
class Inferences {
 public:
  explicit Inferences(Table& table) : table_(table), commands_(table.commands) {}

  // The host knew at `time` that the command was over.
  void known_done(CommandId id, HostTime time);
  void add(const Call& call);
  // Once all records are in.
  void finish();

 private:
  void queue_done(std::uint32_t queue, CommandId before, HostTime enqueued_by, HostTime time);
  void apply_wait_list(CommandId id);
  void find_shared_counters(CommandId first);

  Table& table_;
  CommandColumns& commands_;
  std::unordered_map<std::uint32_t, CommandId> last_implied_;  // by queue
  TimeColumn user_event_set_;
  Column<bool> user_event_failed_;
};

}  // namespace clwitness
