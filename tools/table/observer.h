#pragma once

#include "tools/table/table.h"

namespace clwitness {

// Takes a table's commands, and the calls and queries between them, in the order of their returns.
class TraceObserver {
 public:
  virtual ~TraceObserver() = default;

  virtual void on_command(const Command& /*command*/) {}
  virtual void on_call(const Call& /*call*/) {}
  virtual void on_query(const ProfilingQuery& /*query*/) {}

  void walk(const Table& table);
};

}  // namespace clwitness
