#pragma once

#include <cstdint>
#include <vector>

#include "tools/report/call_split.h"
#include "tools/report/recent_queues.h"
#include "tools/table/observer.h"

namespace clwitness {

// Remembers recent commands and what each had to wait for.
class Dependencies {
 public:
  explicit Dependencies(const CommandKinds& kinds) : kinds_(kinds) {}

  // Returns when the last thing that held the command back ended, or kNoTime if nothing did.
  HostTime add(const CommandRow& row);

  // The blocking call of the command just added.
  CallSplit split(const CommandRow& row);
  // A finish, or a wait for events.
  CallSplit split(const Call& call);

 private:
  static constexpr CommandId kNone = ~CommandId{0};

  // A command, and when it and all that it stands for ended.
  struct Link {
    CommandId id = kNone;
    HostTime end = kNoTime;

    void take_if_later(const Link& other);
  };
  struct Node {
    CommandId id = kNone;
    Stretch stretch;
    bool untimed = false;  // `stretch` is only the host's window
    bool after_whole_queue = false;
    Link earlier;  // the command before it on its queue, standing for all before that
    Link gate;     // the last to end of its wait list and the barrier before it
    Link rival;    // the command that had the device until this one got it
    HostTime released = kNoTime;
    std::uint64_t visited = 0;
    std::uint64_t queue_visited = 0;
  };
  struct QueueState {
    Link all;
    Link barrier;
  };
  struct Visit {
    Link link;
    bool whole_queue = false;
  };

  Node* find(CommandId id);
  Link link_to(const EventRef& event);
  Link rival_of(const CommandRow& row);
  void visit_prerequisites(const Node& node, HostTime since);
  CallSplit walk(HostTime entered, HostTime returned, const CommandRow* own);

  const CommandKinds& kinds_;
  std::vector<Node> ring_;
  RecentQueues<QueueState> queues_;
  std::vector<Link> last_on_device_;
  // Scratch space of one split.
  std::uint64_t walks_ = 0;
  std::vector<Visit> to_visit_;
  std::vector<Stretch> stretches_;
};

}  // namespace clwitness
