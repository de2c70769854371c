#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace clwitness::layer {

// A list, newest first, whose members are never destroyed. It takes no lock, so it is also whole in
// a forked child.
template <typename Value>
class GrowOnlyList {
 public:
  template <typename... Arguments>
  Value& add(Arguments&&... arguments) {
    auto* node = new Node{Value{std::forward<Arguments>(arguments)...}, newest_};
    while (!newest_.compare_exchange_weak(node->older, node)) {
    }
    return node->value;
  }

  // `fill` completes a new value before other threads can see it.
  template <typename Matches, typename Fill>
  Value& find_or_add(Matches matches, Fill fill) {
    Node* newest = newest_;
    if (Value* value = find_from(newest, matches)) return *value;
    auto node = std::make_unique<Node>();
    fill(node->value);
    node->older = newest;
    while (!newest_.compare_exchange_weak(node->older, node.get())) {
      if (Value* value = find_from(node->older, matches)) return *value;
    }
    return node.release()->value;
  }

  template <typename Matches>
  Value* find(Matches matches) const {
    return find_from(newest_, matches);
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (Node* node = newest_; node != nullptr; node = node->older) visit(node->value);
  }

 private:
  struct Node {
    Value value;
    Node* older = nullptr;
  };

  template <typename Matches>
  static Value* find_from(Node* node, Matches matches) {
    while (node != nullptr && !matches(node->value)) node = node->older;
    return node != nullptr ? &node->value : nullptr;
  }

  std::atomic<Node*> newest_{nullptr};
};

}  // namespace clwitness::layer
