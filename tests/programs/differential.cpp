// Makes a seeded random sequence of valid and invalid calls, and prints every answer that does not
// depend on timing. The output must be the same bare and traced.
//
//   differential FIRST_SEED SEEDS STEPS [reckless] [counts|late-counts] [valid-waits]
//
// `reckless` also passes what only some drivers survive: handles of the wrong kind, null regions
// and kernels, absurd dimensions. `counts` also prints events' reference counts, which only some
// drivers keep steady; `late-counts` first gives a tool's own callback time to return.
// `valid-waits` is for a driver that a bad wait list corrupts.

#include <atomic>
#include <chrono>
#include <cstring>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "tests/programs/session.h"

namespace {

constexpr unsigned char kUntouched = 0xA5;

std::atomic<int> callbacks_due;

struct Options {
  bool reckless = false;
  bool counts = false;
  bool late_counts = false;
  bool valid_waits = false;
};

struct WaitList {
  std::vector<cl_event> events;
  cl_uint count = 0;

  const cl_event* list() const { return events.empty() ? nullptr : events.data(); }
};

class Sequence {
 public:
  Sequence(const Session& session, Options options, unsigned seed)
      : session_(session),
        options_(options),
        random_(seed),
        source_(session.new_buffer()),
        scratch_(session.new_buffer()) {
    queues_.push_back(session.new_queue());
  }

  void step() {
    using Step = void (Sequence::*)();
    constexpr std::array<Step, 16> kSteps{
        &Sequence::create_queue,  &Sequence::query_queue, &Sequence::query_queue,
        &Sequence::release_queue, &Sequence::enqueue,     &Sequence::enqueue,
        &Sequence::enqueue,       &Sequence::enqueue,     &Sequence::enqueue,
        &Sequence::create_gate,   &Sequence::synchronise, &Sequence::query_event,
        &Sequence::query_times,   &Sequence::query_times, &Sequence::release_event,
        &Sequence::set_callback};
    (this->*kSteps[below(kSteps.size())])();
  }

  // Returns how many enqueues the driver accepted.
  std::size_t finish() {
    settle();
    std::array<cl_uint, Session::kCells> cells{};
    require(clEnqueueReadBuffer(queues_[0], session_.buffer, CL_TRUE, 0, sizeof cells, cells.data(),
                                0, nullptr, nullptr),
            "the last read");
    cl_uint checksum = 0;
    for (const cl_uint cell : cells) checksum = checksum * 31 + cell;
    std::printf("cells %08x\n", checksum);
    settle();
    for (cl_event event : events_) clReleaseEvent(event);
    for (cl_command_queue queue : queues_) clReleaseCommandQueue(queue);
    clReleaseMemObject(source_);
    clReleaseMemObject(scratch_);
    return accepted_ + 1;
  }

 private:
  // Operands of one call must be drawn one statement at a time, or their order is the compiler's.
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t n) { return below(n) == 0; }

  template <typename Value>
  Value any_of(const std::vector<Value>& values) {
    return values[below(values.size())];
  }

  template <typename Handle>
  Handle usually(Handle valid) {
    if (!one_in(15)) return valid;
    return options_.reckless && one_in(2) ? reinterpret_cast<Handle>(session_.program) : nullptr;
  }

  cl_command_queue some_queue() { return usually(any_of(queues_)); }
  cl_event some_event() { return events_.empty() ? nullptr : usually(any_of(events_)); }

  void open_gates() {
    for (cl_event gate : gates_) {
      std::printf("open %d\n", clSetUserEventStatus(gate, CL_COMPLETE));
      clReleaseEvent(gate);
    }
    gates_.clear();
  }

  // After this a call may block.
  void let_everything_run() {
    open_gates();
    for (cl_command_queue queue : queues_) clFlush(queue);
  }

  void settle() {
    let_everything_run();
    for (cl_command_queue queue : queues_) clFinish(queue);
  }

  // Shows the result, the size, and either the bytes or only whether they were written.
  template <typename Query, typename Object>
  void show_query(const char* label, Query query, Object object, cl_uint name, bool show_bytes) {
    std::array<unsigned char, 64> value{};
    value.fill(kUntouched);
    const auto untouched = value;
    const auto capacity = any_of<std::size_t>({64, 64, 64, 24, 8, 8, 4, 1, 0});
    const bool with_value = !one_in(6);
    std::size_t size = 777;
    const cl_int result = query(object, name, capacity, with_value ? value.data() : nullptr,
                                one_in(4) ? nullptr : &size);
    std::printf("%s %#x room %zu: %d size %zu written %d", label, name, capacity, result, size,
                value != untouched);
    for (std::size_t i = 0; show_bytes && i < 40; ++i) std::printf(" %x", value[i]);
    std::printf("\n");
  }

  void create_queue() {
    constexpr cl_ulong kProfiling = CL_QUEUE_PROFILING_ENABLE;
    constexpr cl_ulong kUnordered = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const auto bits =
        any_of<cl_ulong>({0, 0, kProfiling, kUnordered, kUnordered | kProfiling, 1 << 20});
    const auto list = any_of<std::vector<cl_ulong>>(
        {{},
         {0},
         {CL_QUEUE_PROPERTIES, bits, 0},
         {CL_QUEUE_PROPERTIES, bits, 0},
         {CL_QUEUE_PROPERTIES, bits, CL_QUEUE_PROPERTIES, 0, 0},
         {CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_MED_KHR, CL_QUEUE_PROPERTIES, bits, 0},
         {CL_QUEUE_SIZE, 1024, 0},
         {0x7777, 1, 0}});
    // Taking the function's own address would stop the program from loading on OpenCL 1.2.
    const CreateQueueFunction from_core = [](auto... arguments) {
      return clCreateCommandQueueWithProperties(arguments...);
    };
    const auto by_list =
        one_in(2) && session_.has_version_2() ? from_core
        : one_in(2)
            ? session_.extension<CreateQueueFunction>("clCreateCommandQueueWithPropertiesKHR")
            : nullptr;
    const bool reaches_driver = by_list != nullptr && by_list != from_core;
    cl_context context = reaches_driver ? session_.context : usually(session_.context);
    cl_device_id device = usually(session_.device);
    cl_int result = 777;
    cl_int* report = one_in(4) ? nullptr : &result;
    cl_command_queue queue =
        by_list != nullptr ? by_list(context, device, list.empty() ? nullptr : list.data(), report)
                           : clCreateCommandQueue(context, device, bits, report);
    std::printf("create queue: %d made %d\n", result, queue != nullptr);
    if (queue != nullptr) queues_.push_back(queue);
  }

  void query_queue() {
    const auto name = any_of<cl_uint>({CL_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES,
                                       CL_QUEUE_PROPERTIES_ARRAY, CL_QUEUE_PROPERTIES_ARRAY,
                                       CL_QUEUE_CONTEXT, CL_QUEUE_REFERENCE_COUNT, 0x7777});
    show_query("queue", clGetCommandQueueInfo, some_queue(), name,
               name != CL_QUEUE_CONTEXT && name != CL_QUEUE_REFERENCE_COUNT);
  }

  // Its events stay in use, and its address may come back as another queue's.
  void release_queue() {
    if (queues_.size() < 2 || one_in(2)) {
      cl_command_queue queue = some_queue();
      std::printf("retain queue: %d\n", clRetainCommandQueue(queue));
      let_everything_run();
      std::printf("release queue: %d\n", clReleaseCommandQueue(queue));
      return;
    }
    settle();
    std::swap(queues_[1 + below(queues_.size() - 1)], queues_.back());
    std::printf("last release of a queue: %d\n", clReleaseCommandQueue(queues_.back()));
    queues_.pop_back();
  }

  WaitList some_wait_list() {
    WaitList wait;
    if (one_in(2)) return wait;
    for (std::size_t n = 1 + below(3); n > 0 && !events_.empty(); --n) {
      wait.events.push_back(options_.valid_waits ? any_of(events_) : some_event());
    }
    wait.count = !options_.valid_waits && one_in(15) ? wait.events.empty() : wait.events.size();
    return wait;
  }

  // Concurrent writes leave a buffer undefined, so only the first queue, which is in order, writes
  // to the one that is checked.
  cl_mem target_for(cl_command_queue queue, cl_uint cell) {
    cl_mem target = queue == queues_[0] ? session_.buffer : scratch_;
    clSetKernelArg(session_.kernel, 0, sizeof(cl_mem), &target);
    clSetKernelArg(session_.kernel, 1, sizeof cell, &cell);
    return target;
  }

  cl_int issue(std::size_t kind, cl_command_queue queue, const WaitList& wait, cl_event* event) {
    static const cl_uint kValue = 7;
    const cl_uint cell = 1 + issued_++ % (Session::kCells - 1);
    const std::size_t at = one_in(15) ? 1 << 30 : cell * sizeof cell;
    cl_mem buffer = usually(target_for(queue, cell));
    const cl_bool blocking = one_in(3);
    if (blocking) let_everything_run();
    const auto call = [&](auto function, auto... arguments) {
      return function(queue, arguments..., wait.count, wait.list(), event);
    };
    const std::array<std::size_t, 3> origin{at, 0, 0};
    const std::array<std::size_t, 3> start{};
    const std::array<std::size_t, 3> region{sizeof cell, 1, 1};
    switch (kind) {
      case 0:
        return call(clEnqueueWriteBuffer, buffer, blocking, at, sizeof cell, &kValue);
      case 1:
        return call(clEnqueueReadBuffer, buffer, blocking, at, sizeof cell, &read_back_[cell]);
      case 2:
        return call(clEnqueueCopyBuffer, source_, buffer, 0, at, sizeof cell);
      case 3:
        return call(clEnqueueFillBuffer, buffer, &kValue, sizeof cell, at, sizeof cell);
      case 4:
        return call(clEnqueueWriteBufferRect, buffer, blocking, origin.data(), start.data(),
                    options_.reckless && one_in(8) ? nullptr : region.data(), 0, 0, 0, 0, &kValue);
      case 5:
        return call(clEnqueueMigrateMemObjects, 1, one_in(8) ? nullptr : &buffer, 0);
      case 6:
        return call(clEnqueueMarkerWithWaitList);
      case 7:
        return call(clEnqueueBarrierWithWaitList);
      case 8:
        return clEnqueueMarker(queue, event);
      case 9:
        return clEnqueueBarrier(queue);
      case 10:
        return map_and_unmap(queue, options_.reckless ? at : 0, wait, event);
      default:
        cl_kernel kernel = options_.reckless ? usually(session_.kernel) : session_.kernel;
        if (kind == 11) return call(clEnqueueTask, kernel);
        const auto dimensions = any_of<cl_uint>({1, 1, 1, 2, 0, options_.reckless ? 1000U : 1U});
        return call(clEnqueueNDRangeKernel, kernel, dimensions, nullptr, &region[1], nullptr);
    }
  }

  cl_int map_and_unmap(cl_command_queue queue, std::size_t at, const WaitList& wait,
                       cl_event* event) {
    let_everything_run();
    cl_int result = 777;
    void* mapped =
        clEnqueueMapBuffer(queue, source_, CL_TRUE, CL_MAP_READ, at, sizeof(cl_uint), wait.count,
                           wait.list(), nullptr, one_in(3) ? nullptr : &result);
    std::printf("map: %d mapped %d\n", result, mapped != nullptr);
    accepted_ += mapped != nullptr;
    result = clEnqueueUnmapMemObject(queue, mapped != nullptr ? source_ : nullptr, mapped, 0,
                                     nullptr, event);
    settle();
    return result;
  }

  void enqueue() {
    const std::size_t kind = below(14);
    cl_command_queue queue = some_queue();
    const WaitList wait = some_wait_list();
    auto* const unset = reinterpret_cast<cl_event>(this);
    cl_event event = unset;
    const cl_int result = issue(kind, queue, wait, one_in(2) ? &event : nullptr);
    std::printf("enqueue %zu: %d event %d\n", kind, result, event != unset);
    accepted_ += result == CL_SUCCESS;
    if (result == CL_SUCCESS && event != unset) events_.push_back(event);
  }

  void create_gate() {
    cl_int result = 777;
    cl_event gate = clCreateUserEvent(usually(session_.context), &result);
    std::printf("user event: %d\n", result);
    if (gate == nullptr) return;
    clRetainEvent(gate);
    gates_.push_back(gate);
    events_.push_back(gate);
    if (one_in(2)) return;
    // A held command is the only kind that is sure to be unfinished.
    cl_event held = nullptr;
    cl_command_queue queue = any_of(queues_);
    target_for(queue, 0);
    accepted_ += session_.launch(queue, &held, gate) == CL_SUCCESS;
    show_query("held times", clGetEventProfilingInfo, held, CL_PROFILING_COMMAND_END, false);
    events_.push_back(held);
  }

  void synchronise() {
    let_everything_run();
    const WaitList wait = some_wait_list();
    // The loader dispatches through the first event without looking at it.
    if (one_in(2) && (wait.events.empty() || wait.events[0] != nullptr)) {
      std::printf("wait: %d\n", clWaitForEvents(wait.count, wait.list()));
    } else {
      const auto function = one_in(2) ? clFlush : clFinish;
      std::printf("flush or finish: %d\n", function(some_queue()));
    }
  }

  cl_event some_finished_event() {
    cl_event event = some_event();
    let_everything_run();
    if (event != nullptr) clWaitForEvents(1, &event);
    return event;
  }

  static void await_sole_reference(cl_event event) {
    for (int tries = 0; tries < 1000; ++tries) {
      cl_uint count = 0;
      clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, nullptr);
      if (count <= 1) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  void query_event() {
    const auto name = any_of<cl_uint>({CL_EVENT_COMMAND_TYPE, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                       CL_EVENT_REFERENCE_COUNT, CL_EVENT_CONTEXT, 0x7777});
    cl_event event = some_finished_event();
    bool steady = name != CL_EVENT_CONTEXT;
    if (name == CL_EVENT_REFERENCE_COUNT) {
      settle();
      // A driver holds an event until some time after its callback has returned.
      steady = (options_.counts || options_.late_counts) && !had_callback_.contains(event);
      while (steady && callbacks_due > 0) std::this_thread::yield();
      if (steady && options_.late_counts) await_sole_reference(event);
    }
    show_query("event", clGetEventInfo, event, name, steady);
  }

  void query_times() {
    const cl_uint name = one_in(8) ? 0x7777 : CL_PROFILING_COMMAND_QUEUED + below(5);
    show_query("times", clGetEventProfilingInfo, some_finished_event(), name, false);
  }

  void release_event() {
    if (events_.empty() || one_in(2)) {
      cl_event event = some_event();
      std::printf("retain event: %d\n", clRetainEvent(event));
      std::printf("release event: %d\n", clReleaseEvent(event));
      return;
    }
    std::swap(events_[below(events_.size())], events_.back());
    had_callback_.erase(events_.back());
    std::printf("last release of an event: %d\n", clReleaseEvent(events_.back()));
    events_.pop_back();
  }

  void set_callback() {
    void (*callback)(cl_event, cl_int, void*) = [](cl_event, cl_int, void*) { --callbacks_due; };
    if (one_in(8)) callback = nullptr;
    const cl_int status = one_in(8) ? 777 : CL_COMPLETE;
    cl_event event = some_event();
    const cl_int result = clSetEventCallback(event, status, callback, nullptr);
    std::printf("callback: %d\n", result);
    callbacks_due += result == CL_SUCCESS;
    if (event != nullptr) had_callback_.insert(event);
  }

  const Session& session_;
  Options options_;
  std::mt19937 random_;
  cl_mem source_;
  cl_mem scratch_;
  std::vector<cl_command_queue> queues_;
  std::vector<cl_event> events_;
  std::vector<cl_event> gates_;
  std::set<cl_event> had_callback_;
  std::array<cl_uint, Session::kCells> read_back_{};
  std::size_t issued_ = 0;
  std::size_t accepted_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  Options options;
  for (int i = 4; i < argc; ++i) {
    options.reckless |= std::strcmp(argv[i], "reckless") == 0;
    options.counts |= std::strcmp(argv[i], "counts") == 0;
    options.late_counts |= std::strcmp(argv[i], "late-counts") == 0;
    options.valid_waits |= std::strcmp(argv[i], "valid-waits") == 0;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Session session;
  const int first_seed = std::atoi(argv[1]);
  std::size_t accepted = 0;
  for (int seed = first_seed; seed < first_seed + std::atoi(argv[2]); ++seed) {
    std::printf("seed %d\n", seed);
    Sequence sequence(session, options, seed);
    for (int step = std::atoi(argv[3]); step > 0; --step) sequence.step();
    accepted += sequence.finish();
  }
  std::printf("accepted %zu\n", accepted);
}
