#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/report/command_row.h"
#include "tools/report/recent_queues.h"
#include "tools/table/observer.h"

// A driver may hold commands back until their queue is flushed or waited for.
namespace clwitness {

struct DeferredStarts {
  // Commands that were free to run, on a queue that the host then left alone for a while.
  std::uint64_t unflushed = 0;
  std::uint64_t deferred = 0;  // of those, the ones that started only once the host came back
  double delay = 0;            // their time lost
  std::string example;         // a CommandKind::phrase

  // A command that is late now and then has only waited for a processor.
  bool flush_seems_missing() const;
  void merge(const DeferredStarts& other);
};

class DeferredStartsBuilder {
 public:
  explicit DeferredStartsBuilder(const CommandKinds& kinds) : kinds_(kinds) {}

  // `ready` is what Dependencies::add returned.
  void add(const CommandRow& row, HostTime ready);
  void add(const Call& call);

  const DeferredStarts& result() const { return starts_; }

 private:
  // The first command that a queue was given since it was last flushed.
  struct Unflushed {
    HostTime ready = 0;
    HostTime start = 0;
    std::uint32_t kind = 0;
  };

  void flush(std::optional<Unflushed>& command, HostTime time);

  const CommandKinds& kinds_;
  RecentQueues<std::optional<Unflushed>> queues_;
  std::uint32_t latest_queue_ = 0;
  DeferredStarts starts_;
};

}  // namespace clwitness
