#include "layer/sycl/subscriber.h"

#include <cerrno>
#include <new>

#include "layer/core/clusters.h"
#include "layer/core/lifetime.h"
#include "layer/core/log.h"
#include "layer/sycl/collection.h"
#include "layer/sycl/functions.h"

namespace clwitness::layer::sycl {
namespace {

// One thread's calls in progress. They nest when the backend calls the program back.
struct CallStack {
  std::array<Call, 4> calls;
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

// Runs the recorder's own work. Lack of memory stops the recording, not the program.
template <typename Work>
void run_in_recorder(Work work) noexcept {
  const os::ErrnoKeeper errno_keeper;
  // No sooner, so that an OpenCL loader beneath has described itself.
  static const bool started = start_recorder();
  ThreadState* thread = started ? this_thread() : nullptr;
  if (thread == nullptr) return;
  CallStack* stack = current_stack();
  ++thread->depth;
  try {
    if (stack == nullptr) stack = &make_stack();
    stack->in_recorder = true;
    work(*thread, *stack);
    thread->writer.sync();
  } catch (const std::bad_alloc&) {
    thread->recording.file.stop(ENOMEM);
  }
  if (stack != nullptr) stack->in_recorder = false;
  --thread->depth;
}

// Null until the first call that has a hook.
std::atomic<const Runtime*> open_runtime{nullptr};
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
    static const Runtime* const runtime = open_runtime = Runtime::open(announcement.function_name);
    if (runtime == nullptr) return &kPassedOn;
    const auto signature =
        read_signature(*function, announcement.function_id, runtime->vocabulary());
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

  Call& call = stack.calls[stack.depth];
  call.signature = &signature;
  call.arguments = announcement.arguments;
  call.runtime = open_runtime.load(std::memory_order_relaxed);
  call.thread = &thread;
  call.history = &stack.history;
  call.queue = nullptr;
  call.waits = false;
  call.drained_queue = 0;
  if (hook.before != nullptr) hook.before(call);
  if (hook.after == nullptr) return;

  ++stack.depth;
  call.outer_call = thread.writer.open_call();
  call.times.entered = os::now();
  thread.writer.set_open_call({call.times.entered, signature.number});
}

void end_call(const Announcement& announcement, ThreadState& thread, CallStack& stack) {
  Call& call = stack.calls[--stack.depth];
  call.has_inner_records = thread.writer.time() > call.times.entered;
  call.times.returned = thread.stamp();
  call.result = *announcement.result;
  thread.writer.set_open_call(call.outer_call);
  call.signature->function->hook->after(call);
  if (call.waits) note_wait(thread, call.times, call.drained_queue);
}

void add_function_names(ProcessRecord& process) {
  for (const FunctionName& name : function_names()) process.functions.push_back(name);
}

void collect_at_exit(ThreadState& /*thread*/) {
  const Runtime* runtime = open_runtime;
  if (retired.exchange(true) || runtime == nullptr) return;
  run_in_recorder(
      [&](ThreadState& thread, CallStack&) { Collection(*runtime, thread).release_all(); });
}

void retire_in_child() {
  if (open_runtime != nullptr) retired = true;
}

const RecordedApi kSycl({add_function_names, collect_at_exit, retire_in_child});

}  // namespace

bool start_subscriber() {
  return event_table.allocate() && queue_table.allocate() && stack_slot.create<delete_stack>();
}

void call_begins(const Announcement& announcement) noexcept {
  if (!concerns_recorder(announcement)) return;
  const CallStack* stack = current_stack();
  if ((stack != nullptr && stack->in_recorder) || retired.load(std::memory_order_relaxed)) return;
  run_in_recorder(
      [&](ThreadState& thread, CallStack& calls) { begin_call(announcement, thread, calls); });
}

void call_ends(const Announcement& announcement) noexcept {
  const CallStack* stack = current_stack();
  if (stack == nullptr || stack->depth == 0 ||
      stack->calls[stack->depth - 1].arguments != announcement.arguments) {
    return;
  }
  run_in_recorder(
      [&](ThreadState& thread, CallStack& calls) { end_call(announcement, thread, calls); });
}

}  // namespace clwitness::layer::sycl
