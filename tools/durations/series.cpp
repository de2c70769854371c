#include "tools/durations/series.h"

#include <algorithm>

namespace clwitness::durations {
namespace {

// Past these, further names share a row without a name, and further variants share a series.
constexpr std::size_t kMaxRows = 1U << 14;
constexpr std::size_t kMaxSeries = 1U << 16;

// A hash of what tells two series of one row apart.
std::uint64_t variant_of(const Shape& shape) {
  if (shape.command_class != CommandClass::kKernel) return 0;
  std::uint64_t hash = shape.program;
  const auto mix = [&](std::uint64_t value) { hash = (hash ^ value) * 0x100000001b3 + 1; };
  mix(shape.build);
  std::ranges::for_each(shape.global_size, mix);
  std::ranges::for_each(shape.local_size, mix);
  return hash;
}

}  // namespace

const Row& SeriesIndex::find_row(const Shape& shape) {
  std::tuple key(std::size_t{shape.queue.device}, shape.type, shape.inner,
                 std::string_view(shape.name));
  auto found = by_name_.find(key);
  if (found == by_name_.end() && rows_.size() >= kMaxRows) {
    std::get<std::string_view>(key) = "";
    found = by_name_.find(key);
  }
  if (found != by_name_.end()) return *found->second;
  const Row& row = rows_.emplace_back(Row{
      .index = rows_.size(),
      .device = shape.queue.device,
      .type = shape.type,
      .command_class = shape.command_class,
      .name = std::string(std::get<std::string_view>(key)),
      .inner = shape.inner,
      .unit = unit_of_ ? unit_of_(shape.queue.device, shape.type) : 1,
  });
  by_name_.emplace(std::tuple(row.device, row.type, row.inner, std::string_view(row.name)), &row);
  return row;
}

Series& SeriesIndex::find_series(const Shape& shape) {
  const Row& row = find_row(shape);
  std::pair key(row.index, variant_of(shape));
  if (series_.size() >= kMaxSeries && !series_.contains(key)) key.second = 0;
  const Series fresh{
      .index = series_.size(),
      .row = &row,
      .has_work = row.name == shape.name && std::ranges::count(shape.global_size, 0) == 0};
  return series_.try_emplace(key, fresh).first->second;
}

}  // namespace clwitness::durations
