#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

namespace clwitness::layer {

// A hash set whose members are never destroyed. It takes no lock, so it is also whole in a forked
// child.
template <typename Value, std::size_t kBuckets>
class GrowOnlySet {
 public:
  template <typename Matches>
  Value* find(std::uint64_t hash, Matches matches) const {
    return find_from(buckets_[hash % kBuckets].load(std::memory_order_acquire), matches);
  }

  // `fill` completes a new value before other threads can see it.
  template <typename Matches, typename Fill>
  Value& find_or_add(std::uint64_t hash, Matches matches, Fill fill) {
    std::atomic<Node*>& bucket = buckets_[hash % kBuckets];
    Node* first = bucket.load(std::memory_order_acquire);
    if (Value* value = find_from(first, matches)) return *value;
    auto node = std::make_unique<Node>();
    fill(node->value);
    node->next = first;
    while (!bucket.compare_exchange_weak(node->next, node.get())) {
      if (Value* value = find_from(node->next, matches)) return *value;
    }
    return node.release()->value;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const std::atomic<Node*>& bucket : buckets_) {
      Node* node = bucket.load(std::memory_order_acquire);
      for (; node != nullptr; node = node->next) visit(node->value);
    }
  }

 private:
  struct Node {
    Node* next = nullptr;
    Value value;
  };

  template <typename Matches>
  static Value* find_from(Node* node, Matches matches) {
    while (node != nullptr && !matches(node->value)) node = node->next;
    return node != nullptr ? &node->value : nullptr;
  }

  std::array<std::atomic<Node*>, kBuckets> buckets_{};
};

}  // namespace clwitness::layer
