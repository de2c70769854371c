#include "tools/durations/durations.h"

#include <utility>

#include "tools/durations/duration_check.h"
#include "tools/model/observer_pair.h"

namespace clwitness {

FileVerdict with_durations(const TraceSource& source,
                           const std::function<FileVerdict(const TraceSource&)>& judge) {
  std::optional<durations::DurationCheck> check;
  FileVerdict file = judge([&](TraceObserver& observer) {
    if (check) return source(observer);
    ObserverPair both(observer, check.emplace());
    return source(both);
  });

  const auto unit_of = [&](std::size_t device, CommandType type) {
    return device < file.devices.size() ? file.devices[device].clock_of(type).scale : 1;
  };
  if (!check || !check->used_units(unit_of)) source(check.emplace(unit_of));
  check->conclude(file);
  return file;
}

}  // namespace clwitness
