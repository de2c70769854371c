#include "tools/table/observer.h"

namespace clwitness {

void TraceObserver::walk(const Table& table) {
  std::uint64_t call = 0;
  std::uint64_t query = 0;
  const auto catch_up = [&](HostTime until) {
    for (;;) {
      const HostTime next_call = call < table.calls.size ? table.calls.returned[call] : until;
      const HostTime next_query =
          query < table.queries.size ? table.queries.returned[query] : until;
      if (std::min(next_call, next_query) >= until) return;
      if (next_call <= next_query) {
        on_call(table.call(call++));
      } else {
        on_query(table.query(query++));
      }
    }
  };
  for (CommandId id = 0; id < table.commands.size; ++id) {
    catch_up(table.commands.returned[id]);
    on_command(table.command(id));
  }
  catch_up(INT64_MAX);
}

}  // namespace clwitness
