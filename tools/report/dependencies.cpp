#include "tools/report/dependencies.h"

#include <algorithm>
#include <utility>

namespace clwitness {

constexpr std::size_t kRememberedCommands = 1 << 16;

void Dependencies::Link::take_if_later(const Link& other) {
  if (other.end > end) *this = other;
}

HostTime Dependencies::add(const CommandRow& row) {
  const Command& command = row.command;
  QueueState& queue = queues_[row.queue()];
  Node node{.id = command.id, .earlier = queue.all, .gate = queue.barrier};
  node.after_whole_queue =
      row.shape().queue.in_order || (!row.works() && command.wait_list.empty());
  for (const EventRef& event : command.wait_list) node.gate.take_if_later(link_to(event));
  node.rival = rival_of(row);
  node.released = command.released;
  const HostTime ready = std::max({node.after_whole_queue ? node.earlier.end : kNoTime,
                                   node.gate.end, node.rival.end, node.released});

  if (!row.works()) {
    node.stretch = {ready, ready, row.kind};
  } else if (row.placed()) {
    node.stretch = {row.start(), row.end(), row.kind};
    last_on_device_[row.device()].take_if_later({command.id, row.end()});
  } else {
    node.stretch = {command.entered, std::max(row.done(), command.returned), row.kind};
    node.untimed = true;
  }
  queue.all = {command.id, std::max(queue.all.end, node.stretch.end)};
  if (row.shape().type == kBarrier) queue.barrier = {command.id, node.stretch.end};

  const std::size_t slot = command.id % kRememberedCommands;
  if (slot >= ring_.size()) ring_.resize(slot + 1);
  ring_[slot] = node;
  return ready;
}

CallSplit Dependencies::split(const CommandRow& row) {
  visit_prerequisites(*find(row.command.id), row.command.entered);
  CallSplit split = walk(row.command.entered, row.command.returned, &row);
  if (split.untimed.empty() && row.works() && !row.placed()) {
    split.leave_unexplained(kinds_.phrase(row.kind));
  }
  return split;
}

CallSplit Dependencies::split(const Call& call) {
  if (call.kind == Call::Kind::kFinish) to_visit_.push_back({queues_[call.queue].all, true});
  for (const EventRef& event : call.events) to_visit_.push_back({link_to(event)});
  CallSplit split = walk(call.entered, call.returned, nullptr);
  if (std::ranges::any_of(call.events, &EventRef::user_event)) {
    split.leave_unexplained("a user event");
  }
  return split;
}

Dependencies::Node* Dependencies::find(CommandId id) {
  const std::size_t slot = id % kRememberedCommands;
  return id != kNone && slot < ring_.size() && ring_[slot].id == id ? &ring_[slot] : nullptr;
}

Dependencies::Link Dependencies::link_to(const EventRef& event) {
  const Node* node = event.user_event ? nullptr : find(event.id);
  return node != nullptr ? Link{node->id, node->stretch.end} : Link{};
}

// Nothing orders the commands of different queues, but one that stood waiting and then started
// just as another ended was waiting for the device.
Dependencies::Link Dependencies::rival_of(const CommandRow& row) {
  if (row.device() >= last_on_device_.size()) last_on_device_.resize(row.device() + 1);
  const Link& last = last_on_device_[row.device()];
  const HostTime entered = row.command.entered;
  if (!row.placed() || !is_known(entered) || last.end <= entered) return {};
  const std::int64_t handover = row.start() - last.end;
  const bool prompt = handover < (last.end - entered) / 4;
  return prompt && handover >= -2 * row.placement.alignment_error ? last : Link{};
}

void Dependencies::visit_prerequisites(const Node& node, HostTime since) {
  if (node.after_whole_queue) to_visit_.push_back({node.earlier, true});
  for (const Link& link : {node.gate, node.rival}) {
    if (link.end > since) to_visit_.push_back({link});
  }
  if (node.released > since) stretches_.push_back({since, node.released, Stretch::kUserEvent});
}

CallSplit Dependencies::walk(HostTime entered, HostTime returned, const CommandRow* own) {
  ++walks_;
  const Node* untimed = nullptr;
  while (!to_visit_.empty()) {
    const auto [link, whole_queue] = to_visit_.back();
    to_visit_.pop_back();
    if (link.end <= entered) continue;
    Node* node = find(link.id);
    if (node == nullptr) {
      stretches_.push_back({entered, link.end, Stretch::kForgotten});
      continue;
    }
    if (whole_queue && std::exchange(node->queue_visited, walks_) != walks_) {
      to_visit_.push_back({node->earlier, true});
    }
    if (node->stretch.end <= entered || std::exchange(node->visited, walks_) == walks_) continue;
    if (!node->untimed) {
      stretches_.push_back(node->stretch);
    } else if (untimed == nullptr || node->id < untimed->id) {
      untimed = node;
    }
    visit_prerequisites(*node, entered);
  }
  CallSplit split = split_call(entered, returned, stretches_, own, kinds_);
  stretches_.clear();
  if (untimed != nullptr) split.leave_unexplained(kinds_.phrase(untimed->stretch.kind));
  return split;
}

}  // namespace clwitness
