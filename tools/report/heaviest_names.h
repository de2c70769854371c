#pragma once

#include <algorithm>
#include <map>
#include <string>

namespace clwitness {

// Time by name, for the few names that have the most.
class HeaviestNames {
 public:
  void add(const std::string& name, double time) {
    if (times_.size() == kLimit && !times_.contains(name)) {
      const auto least = std::ranges::min_element(times_, {}, &Times::value_type::second);
      if (least->second >= time) return;
      times_.erase(least);
    }
    times_[name] += time;
  }
  void merge(const HeaviestNames& other) {
    for (const auto& [name, time] : other.times_) add(name, time);
  }

  // Empty when there is none.
  std::string heaviest() const {
    const auto most = std::ranges::max_element(times_, {}, &Times::value_type::second);
    return most != times_.end() ? most->first : "";
  }

 private:
  using Times = std::map<std::string, double>;
  static constexpr std::size_t kLimit = 16;

  Times times_;
};

}  // namespace clwitness
