#pragma once

#include <array>
#include <map>
#include <memory>

#include "tools/clock/stamp.h"

namespace clwitness {

// Gives the commands of one file labels that outlive them, so that a reading can be kept cheaply.
class Labels {
 public:
  const Label& of(const std::shared_ptr<const Shape>& shape) {
    Cached& cached = cache_[reinterpret_cast<std::uintptr_t>(shape.get()) / 64 % cache_.size()];
    if (cached.shape != shape) cached = {shape, &intern(*shape)};
    return *cached.label;
  }

 private:
  struct Cached {
    std::shared_ptr<const Shape> shape;  // held, so that its address is not reused
    const Label* label = nullptr;
  };
  struct OfType {
    std::size_t index;
    std::map<std::string, Label> by_name;
  };

  const Label& intern(const Shape& shape);

  std::array<Cached, 61> cache_;
  std::map<CommandType, OfType> types_;
  std::size_t names_ = 0;
};

}  // namespace clwitness
