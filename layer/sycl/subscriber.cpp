#include "layer/sycl/subscriber.h"

#include <new>
#include <optional>

#include "layer/core/lifetime.h"
#include "layer/core/log.h"
#include "layer/sycl/collection.h"
#include "layer/sycl/hooks.h"

namespace clwitness::layer::sycl {
namespace {

// One thread's calls in progress. They nest when the backend calls the program back.
struct CallStack {
  std::array<std::optional<Call>, 4> calls;
  std::size_t depth = 0;
  bool in_recorder = false;  // so the calls that are announced are its own
  History history;
};

os::ThreadSlot stack_slot;

CallStack* current_stack() { return static_cast<CallStack*>(stack_slot.get()); }

void delete_stack(void* stack) { delete static_cast<CallStack*>(stack); }

CallStack& make_stack() {
  auto* stack = new CallStack;
  if (stack_slot.set(stack)) return *stack;
  delete stack;
  throw std::bad_alloc();
}

// Calls `work` with the thread's state and its stack.
template <typename Work>
void run_on_stack(Work work) noexcept {
  const os::ErrnoKeeper errno_keeper;
  // No sooner, so that an OpenCL loader beneath has described itself.
  static const bool started = start_recorder();
  if (!started) return;
  CallStack* stack = current_stack();
  run_in_recorder([&](ThreadState& thread) {
    if (stack == nullptr) stack = &make_stack();
    stack->in_recorder = true;
    work(thread, *stack);
  });
  if (stack != nullptr) stack->in_recorder = false;
}

// After the exit handler parts of the runtime are gone, and a forked child lacks its threads.
std::atomic<bool> retired{false};

// By the release's id of a function: null until its first call, then kPassedOn or its signature.
constexpr Signature kPassedOn;
std::array<std::atomic<const Signature*>, 1 << 12> signatures{};

// Most calls are of no interest, and cost one look-up.
bool concerns_recorder(const Announcement& announcement) {
  if (announcement.function_id >= signatures.size()) return false;
  std::atomic<const Signature*>& known = signatures[announcement.function_id];
  if (const Signature* signature = known.load(std::memory_order_relaxed)) {
    return signature != &kPassedOn;
  }
  const std::string_view name = announcement.function_name;
  if (name.starts_with("urEnqueue") || find_function(name) != nullptr) return true;
  known = &kPassedOn;
  return false;
}

const Signature* learn_signature(const Announcement& announcement) {
  const std::string_view name = announcement.function_name;
  const Function* function = find_function(name);
  if (function != nullptr) {
    static const Runtime* const opened = open_runtime = Runtime::open(announcement.function_name);
    if (opened == nullptr) return &kPassedOn;
    const auto signature =
        read_signature(*function, announcement.function_id, opened->vocabulary());
    if (signature) return new Signature(*signature);
  }
  log_warning("{} is passed on unrecorded: this release's form of it is unknown", name);
  return &kPassedOn;
}

const Signature& signature_of(const Announcement& announcement) {
  static Lock learning;
  std::atomic<const Signature*>& known = signatures[announcement.function_id];
  if (known.load() == nullptr) {
    const Locked locked(learning);
    if (known.load() == nullptr) known = learn_signature(announcement);
  }
  return *known.load();
}

void begin_call(const Announcement& announcement, ThreadState& thread, CallStack& stack) {
  const Signature& signature = signature_of(announcement);
  if (&signature == &kPassedOn || stack.depth == stack.calls.size()) return;
  const Hook& hook = *signature.function->hook;
  // Counting references is no reason to open a trace.
  if (hook.after != nullptr) thread.introduce(Source::kSubscriber);

  Call& call =
      stack.calls[stack.depth].emplace(thread, signature, announcement.arguments, stack.history);
  if (hook.before != nullptr) hook.before(call);
  if (hook.after == nullptr) return;
  ++stack.depth;
  call.open();
}

void end_call(const Announcement& announcement, ThreadState& thread, CallStack& stack) {
  Call& call = *stack.calls[--stack.depth];
  call.has_inner_records = thread.writer.time() > call.times().entered;
  call.close();
  call.result = *announcement.result;
  call.signature.function->hook->after(call);
  call.events.pop();
  call.settle();
}

void collect_at_exit(ThreadState& /*thread*/) {
  if (retired.exchange(true) || open_runtime == nullptr) return;
  run_on_stack([](ThreadState& thread, CallStack&) { release_all(thread); });
}

void retire_in_child() {
  if (open_runtime != nullptr) retired = true;
}

[[maybe_unused]] const RecordedApi& kSycl =
    recorded_apis.add(add_function_names, collect_at_exit, retire_in_child);

}  // namespace

bool start_subscriber() {
  return event_table.allocate() && queue_table.allocate() && stack_slot.create<delete_stack>();
}

void call_begins(const Announcement& announcement) noexcept {
  if (!concerns_recorder(announcement)) return;
  const CallStack* stack = current_stack();
  if ((stack != nullptr && stack->in_recorder) || retired.load(std::memory_order_relaxed)) return;
  run_on_stack(
      [&](ThreadState& thread, CallStack& calls) { begin_call(announcement, thread, calls); });
}

void call_ends(const Announcement& announcement) noexcept {
  const CallStack* stack = current_stack();
  if (stack == nullptr || stack->depth == 0 ||
      stack->calls[stack->depth - 1]->arguments != announcement.arguments) {
    return;
  }
  run_on_stack(
      [&](ThreadState& thread, CallStack& calls) { end_call(announcement, thread, calls); });
}

}  // namespace clwitness::layer::sycl
