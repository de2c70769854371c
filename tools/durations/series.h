#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "tools/model/command.h"

namespace clwitness::durations {

// Nanoseconds in one count of the clock that stamps such commands on that device.
using UnitOf = std::function<double(std::size_t device, CommandType type)>;

// The commands that share a DurationRow.
struct Row {
  std::size_t index = 0;  // dense, from 0
  std::size_t device = 0;
  CommandType type = 0;
  CommandClass command_class = CommandClass::kOther;
  std::string name;
  bool inner = false;  // as in Shape
  double unit = 1;
};

// Launches of one build of a kernel at one work size; for other commands, the whole row. The first
// of a series may wait for a compiler, and the others are as alike as a trace can tell.
struct Series {
  std::size_t index = 0;  // dense, from 0
  const Row* row = nullptr;
  bool has_work = true;  // its work size is not zero, and it is no mix of kernels
  std::uint64_t launches = 0;
};

// Sorts the commands of one trace into rows and series.
class SeriesIndex {
 public:
  explicit SeriesIndex(UnitOf unit_of) : unit_of_(std::move(unit_of)) {}

  Series& of(const std::shared_ptr<const Shape>& shape) {
    Cached& cached = cache_[reinterpret_cast<std::uintptr_t>(shape.get()) / 64 % cache_.size()];
    if (cached.shape != shape) cached = {shape, &find_series(*shape)};
    return *cached.series;
  }

  const std::deque<Row>& rows() const { return rows_; }

 private:
  struct Cached {
    std::shared_ptr<const Shape> shape;  // held, so that its address is not reused
    Series* series = nullptr;
  };

  const Row& find_row(const Shape& shape);
  Series& find_series(const Shape& shape);

  UnitOf unit_of_;
  std::array<Cached, 61> cache_;
  std::deque<Row> rows_;
  std::map<std::tuple<std::size_t, CommandType, bool, std::string_view>, const Row*> by_name_;
  std::map<std::pair<std::size_t, std::uint64_t>, Series> series_;  // by row and variant
};

// The entry for a row or a series in a vector that grows as they appear.
template <typename Entries, typename Indexed>
auto& entry_of(Entries& entries, const Indexed& indexed) {
  if (entries.size() <= indexed.index) entries.resize(indexed.index + 1);
  return entries[indexed.index];
}

}  // namespace clwitness::durations
