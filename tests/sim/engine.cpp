#include "tests/sim/engine.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>

#include "tests/sim/schedule.h"

namespace clwitness::sim {
namespace {

// The callback thread sleeps no longer than this, so that it notices new callbacks.
constexpr Moment kLongestNap = 1'000'000;

Moment now_for(const Command& command) {
  return command.device ? command.device->clock.now() : host_now();
}

void misbehave_in_call(const Command& command) {
  sleep_for(command.strength(Mode::kBlock));
  if (command.mode(Mode::kCrash)) {
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
        1;
  }
  while (command.mode(Mode::kHang)) pause();
}

// It spins, because a sleep cannot be this short.
void pay_for_event(const DeviceScript& script, Command& command) {
  command.duration += script.stamp_cost;
  command.preparation += static_cast<Moment>(script.stamp_gap);
  if (script.event_cost == 0) return;
  for (const Number until = host_now() + script.event_cost; host_now() < until;) {
  }
}

}  // namespace

Engine& Engine::instance() {
  // Never destroyed: calls still arrive during exit.
  static Engine& engine = *new Engine;
  return engine;
}

Engine::Engine() {
  pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                 [] {
                   Engine& engine = instance();
                   // The threads that waited on it are gone.
                   new (&engine.changed_) std::condition_variable;
                   engine.delivering_ = false;
                   engine.mutex_.unlock();
                 });
}

cl_int Engine::enqueue(Lane& lane, const CommandPtr& command, bool wants_event) {
  Lock lock(mutex_);
  choose_modes(*lane.device, *command);
  if (wants_event && command->mode(Mode::kRefuseEvents)) return CL_INVALID_EVENT;
  if (command->mode(Mode::kReject)) return static_cast<cl_int>(command->strength(Mode::kReject));
  lock.unlock();
  misbehave_in_call(*command);
  if (wants_event) pay_for_event(lane.device->script, *command);
  lock.lock();

  make_room(lock, lane);
  join_lane(lane, command);
  std::vector<CommandPtr> alone = {command};
  schedule_ready(alone);
  if (!command->scheduled) {
    waiting_.push_back(command);
  } else if (command->mode(Mode::kSynchronous)) {
    await(lock, *command);
  }
  return CL_SUCCESS;
}

// A queue that a user event holds takes any number of commands, or it would deadlock.
void Engine::make_room(Lock& lock, Lane& lane) {
  while (lane.unfinished.size() >= lane.device->script.capacity && !lane.unfinished.empty()) {
    submit_all();
    const CommandPtr oldest = lane.unfinished.front();
    if (!oldest->scheduled) return;
    await(lock, *oldest);
    if (!lane.unfinished.empty() && lane.unfinished.front() == oldest) lane.unfinished.pop_front();
  }
}

void Engine::submit_all() {
  if (waiting_.empty()) return;
  const Moment now = host_now();
  for (const CommandPtr& command : waiting_) {
    if (!std::exchange(command->submitted, true)) command->moments[kSubmit] = now;
  }
  schedule_ready(waiting_);
  changed_.notify_all();
}

// Sleeps are relative, because tests bend the clocks that a deadline would be measured on.
void Engine::await(Lock& lock, const Command& command) {
  changed_.wait(lock, [&] { return command.scheduled; });
  for (Moment now = now_for(command); !command.done(now); now = now_for(command)) {
    const Moment left = command.visible - now;
    lock.unlock();
    sleep_for(left);
    lock.lock();
  }
  command.see(now_for(command));
}

void Engine::flush() {
  const Lock lock(mutex_);
  submit_all();
}

void Engine::finish(const Lane& lane) {
  Lock lock(mutex_);
  submit_all();
  const std::deque<CommandPtr> commands = lane.unfinished;
  // Newest first, so that one sleep usually covers them all.
  std::for_each(commands.rbegin(), commands.rend(),
                [&](const CommandPtr& command) { await(lock, *command); });
}

cl_int Engine::wait(const Command& command) {
  Lock lock(mutex_);
  submit_all();
  await(lock, command);
  return command.failure;
}

cl_int Engine::status(const Command& command) {
  Lock lock(mutex_);
  if (command.mode(Mode::kStatusFlushes) && !command.submitted) {
    std::puts("a status query flushed the queue");
    submit_all();
  }
  if (command.mode(Mode::kStatusBlocks) && command.scheduled &&
      now_for(command) >= command.moments[kStart]) {
    await(lock, command);
  }
  const Moment now = now_for(command);
  if (command.done(now)) {
    command.see(now);
    return command.mode(Mode::kRosyStatus) ? CL_COMPLETE : command.failure;
  }
  if (command.scheduled && now >= command.moments[kStart]) return CL_RUNNING;
  return command.submitted ? CL_SUBMITTED : CL_QUEUED;
}

Answer Engine::query(Command& command, Counter counter) {
  const Lock lock(mutex_);
  const bool withheld = command.failure != CL_SUCCESS && !command.mode(Mode::kRosyQueries);
  if (!command.done(now_for(command)) || withheld) {
    return {CL_PROFILING_INFO_NOT_AVAILABLE};
  }
  command.see(now_for(command));
  return answer_query(command, counter);
}

cl_int Engine::set_user_event(Command& event, cl_int status) {
  const Lock lock(mutex_);
  if (event.scheduled) return CL_INVALID_OPERATION;
  event.scheduled = true;
  event.failure = status;
  event.horizon = event.visible = host_now();
  schedule_ready(waiting_);
  changed_.notify_all();
  return CL_SUCCESS;
}

void Engine::when_done(const CommandPtr& command, std::function<void(cl_int)> callback) {
  Lock lock(mutex_);
  if (command->mode(Mode::kNoCallbacks)) return;
  if (command->mode(Mode::kRosyCallbacks)) callback = [callback](cl_int) { callback(CL_COMPLETE); };
  // Delays that differ from one callback to the next put them out of order.
  const Moment delay = command->strength(Mode::kLateCallbacks) * (++callbacks_taken_ * 3 % 8) / 7;
  if (command->done(now_for(*command) - delay)) {
    lock.unlock();
    callback(command->failure);
    return;
  }
  callbacks_.push_back({command, delay, std::move(callback)});
  if (!std::exchange(delivering_, true)) std::thread([this] { deliver_callbacks(); }).detach();
  changed_.notify_all();
}

void Engine::deliver_callbacks() {
  for (;;) {
    Lock lock(mutex_);
    changed_.wait(lock, [&] {
      return std::ranges::any_of(callbacks_,
                                 [](const Callback& entry) { return entry.command->scheduled; });
    });
    std::list<Callback> due;
    Moment nap = kLongestNap;
    const Moment now = host_now();
    for (auto next = callbacks_.begin(); next != callbacks_.end();) {
      const auto entry = next++;
      if (!entry->command->scheduled) continue;
      const Moment left = entry->command->visible + entry->delay - now;
      nap = std::min(nap, left);
      if (left <= 0) due.splice(due.end(), callbacks_, entry);
    }
    lock.unlock();
    for (const Callback& entry : due) entry.function(entry.command->failure);
    sleep_for(nap);
  }
}

std::pair<Moment, std::uint64_t> Engine::read_clocks(Device& device) {
  const Lock lock(mutex_);
  const Moment now = device.clock.now();
  wake_device(device, now);
  return {now, device.clock.read(now)};
}

}  // namespace clwitness::sim
