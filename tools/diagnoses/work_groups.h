#pragma once

#include "tools/diagnoses/query.h"

namespace clwitness {

// How one launch is cut into work-groups.
struct WorkGroups {
  double items = 0;  // 0 when the trace has no global size
  double size = 0;   // of a group: given, suggested by the driver, or else the most that it can be
  std::uint64_t limit = 0;          // of `size`, for this kernel
  std::uint64_t multiple = 0;       // of `size` that the device prefers; 0 when unknown
  std::uint32_t compute_units = 0;  // likewise
  // The groups that it can have at most. A CPU's driver may choose any small size.
  double most_groups = 0;

  bool fills_device() const { return compute_units != 0 && 2 * most_groups > compute_units; }
};

WorkGroups work_groups(const Inquiry& inquiry, const Shape& shape);

inline constexpr std::string_view kTryLocalSizes =
    "To try local sizes: run --capture, then bench --local auto.";

// "18,001,933", "512x512".
std::string extent_text(std::span<const std::uint64_t> sizes);

}  // namespace clwitness
