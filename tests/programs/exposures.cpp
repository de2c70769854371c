// Looks at each place where forced profiling or an added event could show, and prints what it sees.
//
//   exposures SCENARIO

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/programs/session.h"

// Gone from the headers since OpenCL 1.1, but not from the loaders.
extern "C" cl_int clSetCommandQueueProperty(cl_command_queue, cl_command_queue_properties, cl_bool,
                                            cl_command_queue_properties*);

namespace {

constexpr cl_ulong kProfiling = CL_QUEUE_PROFILING_ENABLE;

void show(const char* label, long long value) { std::printf("%s: %lld\n", label, value); }

template <typename Value, typename Query, typename Object>
Value info(Query query, Object object, cl_uint name) {
  Value value{};
  query(object, name, sizeof value, &value, nullptr);
  return value;
}

cl_int read_start(cl_event event) {
  cl_ulong start = 0;
  return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
}

cl_event finished_kernel(const Session& session, cl_command_queue queue) {
  cl_event event = nullptr;
  require(session.launch(queue, &event), "launch");
  require(clFinish(queue), "clFinish");
  return event;
}

void show_queue(const Session& session, const char* label, cl_command_queue queue) {
  if (queue == nullptr) return show(label, -1);
  std::array<cl_ulong, 8> list{};
  std::size_t size = 777;
  const cl_int listed =
      clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list.data(), &size);
  const cl_int cramped =
      clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list[0], &list[7], nullptr);
  std::printf("%s: bits %lu list %d %zu %lx %lx cramped %d times %d\n", label,
              info<cl_ulong>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), listed, size,
              list[0], list[1], cramped, read_start(finished_kernel(session, queue)));
}

void queue_creators(const Session& session) {
  show_queue(session, "legacy", session.new_queue());
  show_queue(session, "legacy, profiled", session.new_queue(kProfiling));
  for (const CreateQueueFunction create :
       {session.has_version_2() ? clCreateCommandQueueWithProperties : nullptr,
        session.extension<CreateQueueFunction>("clCreateCommandQueueWithPropertiesKHR")}) {
    const auto show_with = [&](const char* label, const std::vector<cl_ulong>& list) {
      const cl_ulong* properties = list.empty() ? nullptr : list.data();
      show_queue(session, label, create(session.context, session.device, properties, nullptr));
    };
    if (create == nullptr) continue;
    show_with("no list", {});
    show_with("empty list", {0});
    show_with("no bits", {CL_QUEUE_PROPERTIES, 0, 0});
    show_with("profiled", {CL_QUEUE_PROPERTIES, kProfiling, 0});
  }
}

void profiling_queries(const Session& session) {
  cl_event event = finished_kernel(session, session.new_queue());
  for (const cl_uint name : {CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_COMPLETE, 0x7777}) {
    for (const std::size_t room : {8, 4}) {
      cl_ulong value = 777;
      std::size_t size = 777;
      const cl_int result = clGetEventProfilingInfo(event, name, room, &value, &size);
      std::printf("%x room %zu: %d size %zu written %d\n", name, room, result, size, value != 777);
    }
  }
}

void events_outliving_queues(const Session& session) {
  std::vector<cl_event> kept;
  for (int round = 0; round < 16; ++round) {
    cl_command_queue queue = session.new_queue(round % 2 == 1 ? kProfiling : 0);
    cl_event event = finished_kernel(session, queue);
    clReleaseCommandQueue(queue);
    show(round % 2 == 1 ? "profiled" : "plain", read_start(event));
    // Letting go frees the queue's address for a queue of the other kind.
    if (round < 4) {
      kept.push_back(event);
    } else {
      clReleaseEvent(event);
    }
  }
  for (cl_event event : kept) show("kept", read_start(event));
}

void set_queue_property(const Session& session) {
  cl_command_queue queue = session.new_queue();
  for (const cl_bool enable : {CL_FALSE, CL_TRUE, CL_FALSE}) {
    cl_command_queue_properties before = 777;
    show("set", clSetCommandQueueProperty(queue, kProfiling, enable, &before));
    show("before", static_cast<long long>(before));
    show_queue(session, "after", queue);
  }
}

void show_device_queue(const Session& session, cl_ulong more_bits) {
  const std::array<cl_ulong, 3> list{CL_QUEUE_PROPERTIES,
                                     CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT |
                                         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | more_bits};
  cl_int result = 777;
  const auto create = [&] {
    return clCreateCommandQueueWithProperties(session.context, session.device, list.data(),
                                              &result);
  };
  cl_command_queue first = create();
  show("created", result);
  show("same again", create() == first);
  show("bits", info<long long>(clGetCommandQueueInfo, first, CL_QUEUE_PROPERTIES));
  show_queue(session, "host queue", session.new_queue());
}

void device_queue(const Session& session) { show_device_queue(session, 0); }

// It may take over the address of a queue whose flag was hidden.
void device_queue_after_release(const Session& session) {
  clReleaseCommandQueue(session.new_queue());
  show_device_queue(session, kProfiling);
}

void command_buffer(const Session& session) {
  const auto create =
      session.extension<void* (*)(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*)>(
          "clCreateCommandBufferKHR");
  const auto finalize = session.extension<cl_int (*)(void*)>("clFinalizeCommandBufferKHR");
  const auto enqueue =
      session.extension<cl_int (*)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*,
                                   cl_event*)>("clEnqueueCommandBufferKHR");
  cl_command_queue original = session.new_queue();
  cl_command_queue substitute = session.new_queue();
  cl_int result = 777;
  void* commands = create(1, &original, nullptr, &result);
  show("created", result);
  show("finalized", finalize(commands));
  show("on its own queue", enqueue(0, nullptr, commands, 0, nullptr, nullptr));
  clFinish(original);
  cl_event event = nullptr;
  show("on a substitute", enqueue(1, &substitute, commands, 0, nullptr, &event));
  clFinish(substitute);
  show("times", read_start(event));
}

void commands_without_events(const Session& session) {
  cl_command_queue queue = session.new_queue();
  show("kernel", session.launch(queue));
  show("marker", clEnqueueMarker(queue, nullptr));
  show("barrier", clEnqueueBarrier(queue));
  show("finish", clFinish(queue));
}

void failed_enqueue(const Session& session) {
  cl_command_queue queue = session.new_queue();
  auto* const stale = reinterpret_cast<cl_event>(0x777);
  cl_event event = stale;
  cl_uint cell = 0;
  show("read", clEnqueueReadBuffer(queue, session.buffer, CL_TRUE, 1 << 30, sizeof cell, &cell, 0,
                                   nullptr, &event));
  show("untouched", event == stale);
  finished_kernel(session, queue);
}

void reference_counts(const Session& session) {
  cl_command_queue queue = session.new_queue();
  const auto show_queue_count = [&] {
    show("queue", info<cl_uint>(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT));
  };
  show_queue_count();
  cl_event gate = clCreateUserEvent(session.context, nullptr);
  cl_event held = nullptr;
  session.launch(queue, &held, gate);
  show("held event", info<cl_uint>(clGetEventInfo, held, CL_EVENT_REFERENCE_COUNT));
  show("user event", info<cl_uint>(clGetEventInfo, gate, CL_EVENT_REFERENCE_COUNT));
  clSetUserEventStatus(gate, CL_COMPLETE);
  session.launch(queue);
  clFinish(queue);
  show("finished event", info<cl_uint>(clGetEventInfo, held, CL_EVENT_REFERENCE_COUNT));
  clReleaseEvent(held);
  clReleaseEvent(gate);
  show_queue_count();
}

// Drivers call back from their own threads, in their own time.
bool comes_true(const std::atomic<int>& flag, int value = 1) {
  for (int patience = 0; patience < 20000 && flag != value; ++patience) usleep(1000);
  return flag == value;
}

void destructor_callbacks(const Session& session) {
  static std::atomic<int> buffer_gone;
  static std::atomic<int> context_gone;
  cl_context context = clCreateContext(nullptr, 1, &session.device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, session.device, 0, nullptr);
  cl_uint cell = 0;
  cl_mem buffer = clCreateBuffer(context, 0, sizeof cell, nullptr, nullptr);
  clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void*) { ++buffer_gone; }, nullptr);
  clSetContextDestructorCallback(
      context, [](cl_context, void*) { ++context_gone; }, nullptr);
  clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof cell, &cell, 0, nullptr, nullptr);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof cell, &cell, 0, nullptr, nullptr);
  clReleaseMemObject(buffer);
  show("buffer destroyed", comes_true(buffer_gone));
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  show("context destroyed", comes_true(context_gone));
}

void gated_queue(const Session& session) {
  cl_command_queue queue = session.new_queue();
  cl_event gate = clCreateUserEvent(session.context, nullptr);
  session.launch(queue, nullptr, gate);
  for (int i = 0; i < 5000; ++i) clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
  cl_event last = nullptr;
  session.launch(queue, &last);
  show("held", info<cl_int>(clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS) > 0);
  show("flush", clFlush(queue));
  show("release", clReleaseCommandQueue(queue));
  show("open", clSetUserEventStatus(gate, CL_COMPLETE));
  show("wait", clWaitForEvents(1, &last));
}

void exit_while_gated(const Session& session) {
  cl_command_queue queue = session.new_queue();
  show("launch", session.launch(queue, nullptr, clCreateUserEvent(session.context, nullptr)));
}

// Each callback queries its event, releases it and launches the next kernel.
void calls_from_callbacks(const Session& session) {
  static constexpr int kLinks = 50;
  static const Session& shared = session;
  static cl_command_queue queue = session.new_queue();
  static std::atomic<int> links;
  static std::atomic<int> answered;
  static void (*const add_link)() = [] {
    const auto on_complete = [](cl_event event, cl_int, void*) {
      answered += read_start(event) == CL_SUCCESS;
      clReleaseEvent(event);
      if (++links < kLinks) add_link();
    };
    cl_event event = nullptr;
    shared.launch(queue, &event);
    clSetEventCallback(event, CL_COMPLETE, on_complete, nullptr);
    clFlush(queue);
  };
  add_link();
  show("chain complete", comes_true(links, kLinks));
  show("answered", answered);
  clFinish(queue);
}

// PoCL runs such callbacks under the locks of their own event and of the one before it.
void calls_from_early_callbacks(const Session& session) {
  static cl_command_queue other_queue = session.new_queue();
  static std::atomic<int> calls;
  const auto on_change = [](cl_event, cl_int, void* queue) {
    cl_uint count = 0;
    clGetCommandQueueInfo(static_cast<cl_command_queue>(queue), CL_QUEUE_REFERENCE_COUNT,
                          sizeof count, &count, nullptr);
    clEnqueueMarkerWithWaitList(other_queue, 0, nullptr, nullptr);
    ++calls;
  };
  cl_command_queue queue = session.new_queue();
  cl_event gate = clCreateUserEvent(session.context, nullptr);
  cl_event second = nullptr;
  session.launch(queue, nullptr, gate);
  session.launch(queue, &second);
  clSetEventCallback(second, CL_SUBMITTED, on_change, queue);
  clSetEventCallback(second, CL_RUNNING, on_change, queue);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFlush(queue);
  show("called back", comes_true(calls, 2));
  clFinish(queue);
  clFinish(other_queue);
}

void destructor_during_early_callback(const Session& session) {
  static std::atomic<int> inside;
  static std::atomic<int> context_gone;
  cl_context context = clCreateContext(nullptr, 1, &session.device, nullptr, nullptr, nullptr);
  cl_command_queue doomed = clCreateCommandQueue(context, session.device, 0, nullptr);
  clSetContextDestructorCallback(
      context, [](cl_context, void*) { ++context_gone; }, nullptr);
  clEnqueueMarkerWithWaitList(doomed, 0, nullptr, nullptr);
  clFlush(doomed);

  cl_command_queue queue = session.new_queue();
  cl_event gate = clCreateUserEvent(session.context, nullptr);
  cl_event event = nullptr;
  session.launch(queue, &event, gate);
  const auto linger = [](cl_event, cl_int, void*) {
    inside = 1;
    usleep(100'000);
  };
  clSetEventCallback(event, CL_RUNNING, linger, nullptr);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFlush(queue);
  comes_true(inside);
  clFinish(doomed);
  clReleaseCommandQueue(doomed);
  clReleaseContext(context);
  clFinish(queue);
  show("context destroyed", comes_true(context_gone));
}

// Each queue waits for the one before, and a thread with little stack waits for the last.
void chain_of_queues(const Session& session) {
  static cl_event last = nullptr;
  cl_event gate = last = clCreateUserEvent(session.context, nullptr);
  for (int link = 0; link < 2000; ++link) {
    cl_command_queue queue = session.new_queue();
    session.launch(queue, &last, last);
    clFlush(queue);
  }
  clSetUserEventStatus(gate, CL_COMPLETE);
  const auto wait = [](void*) -> void* {
    show("wait", clWaitForEvents(1, &last));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 96 << 10);
  pthread_t thread{};
  require(pthread_create(&thread, &attributes, wait, nullptr), "pthread_create");
  pthread_join(thread, nullptr);
}

// One callback is set before its command fails, and may never come; the other is set afterwards.
void callbacks_on_failed_commands(const Session& session) {
  for (const bool set_first : {true, false}) {
    cl_command_queue queue = session.new_queue(kProfiling);
    cl_event gate = clCreateUserEvent(session.context, nullptr);
    cl_event doomed = nullptr;
    const auto set_callback = [&] {
      show("set", clSetEventCallback(
                      doomed, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
    };
    session.launch(queue, &doomed, gate);
    if (set_first) set_callback();
    clSetUserEventStatus(gate, -5);
    if (!set_first) set_callback();
  }
}

void extension_lookups(const Session& session) {
  for (const char* name :
       {"clEnqueueMemcpyINTEL", "clEnqueueMemFillINTEL", "clEnqueueCommandBufferKHR",
        "clEnqueueWaitSemaphoresKHR", "clEnqueueAcquireExternalMemObjectsKHR",
        "clEnqueueSVMFreeARM", "clEnqueueMigrateMemObjectEXT", "clEnqueueAcquireEGLObjectsKHR",
        "clCreateCommandQueueWithPropertiesKHR", "clNoSuchFunction", ""}) {
    void* function = session.extension<void*>(name);
    std::printf("%s: %d steady %d\n", name, function != nullptr,
                function == session.extension<void*>(name));
  }
  cl_command_queue queue = session.new_queue();
  finished_kernel(session, queue);
  const auto copy = session.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL");
  if (copy == nullptr) return;
  const int from = 42;
  int to = 0;
  cl_event event = nullptr;
  show("copy", copy(queue, CL_TRUE, &to, &from, sizeof to, 0, nullptr, nullptr));
  show("copy", copy(queue, CL_TRUE, &to, &from, sizeof to, 0, nullptr, &event));
  clFinish(queue);
  show("copied", to);
  show("times", read_start(event));
}

template <typename Predicate>
int count_entries(const char* path, Predicate counts) {
  int count = 0;
  DIR* directory = opendir(path);
  while (const dirent* entry = directory != nullptr ? readdir(directory) : nullptr) {
    count += entry->d_name[0] != '.' && counts(std::atoi(entry->d_name));
  }
  if (directory != nullptr) closedir(directory);
  return count;
}

void process_state(const Session& session) {
  errno = EDOM;
  cl_command_queue queue = session.new_queue();
  for (int i = 0; i < 20000; ++i) clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
  clFinish(queue);
  show("errno kept", errno == EDOM);
  show("threads", count_entries("/proc/self/task", [](int) { return true; }));
  show("inheritable descriptors", count_entries("/proc/self/fd", [](int descriptor) {
         return (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) == 0;
       }));
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    struct sigaction action {};
    // The layer chains a handler for SIGBUS, to outlive the truncation of its trace.
    if (signal != SIGBUS && sigaction(signal, nullptr, &action) == 0 &&
        action.sa_handler != SIG_DFL) {
      show("handled", signal);
    }
  }
}

// Threads share a queue, make queues of their own, and wait for each other's events.
void many_threads(const Session& session) {
  cl_command_queue shared = session.new_queue();
  std::atomic<cl_event> handed_over = nullptr;
  std::atomic<int> answered = 0;
  std::atomic<int> exposed = 0;
  const auto work = [&] {
    for (int round = 0; round < 20; ++round) {
      cl_command_queue own = session.new_queue(round % 2 == 0 ? kProfiling : 0);
      cl_event event = nullptr;
      require(clEnqueueMarkerWithWaitList(shared, 0, nullptr, nullptr), "marker");
      require(clEnqueueMarkerWithWaitList(own, 0, nullptr, &event), "marker");
      clFinish(round % 3 == 0 ? shared : own);
      clWaitForEvents(1, &event);
      answered += read_start(event) == CL_SUCCESS;
      exposed += info<cl_ulong>(clGetCommandQueueInfo, shared, CL_QUEUE_PROPERTIES) != 0;
      clReleaseCommandQueue(own);
      if (cl_event other = handed_over.exchange(event)) clReleaseEvent(other);
    }
  };
  std::array<std::thread, 8> threads;
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
  clFinish(shared);
  show("answered", answered);
  show("exposed", exposed);
}

// The early handler runs after the library's own, the late one before it.
void (*early_exit_handler)() = nullptr;

void calls_from_exit_handlers(const Session& session) {
  static const Session& shared = session;
  static cl_command_queue queue = session.new_queue();
  static cl_event event = finished_kernel(session, queue);
  const auto handler = [] {
    show("marker", clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
    show("finish", clFinish(queue));
    show("times", read_start(event));
    show("bits", info<long long>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES));
    show("new bits",
         info<long long>(clGetCommandQueueInfo, shared.new_queue(), CL_QUEUE_PROPERTIES));
  };
  early_exit_handler = handler;
  std::atexit(handler);
}

const std::map<std::string, void (*)(const Session&)> kScenarios{
    {"queue-creators", queue_creators},
    {"profiling-queries", profiling_queries},
    {"events-outliving-queues", events_outliving_queues},
    {"set-queue-property", set_queue_property},
    {"device-queue", device_queue},
    {"device-queue-after-release", device_queue_after_release},
    {"command-buffer", command_buffer},
    {"commands-without-events", commands_without_events},
    {"failed-enqueue", failed_enqueue},
    {"reference-counts", reference_counts},
    {"destructor-callbacks", destructor_callbacks},
    {"gated-queue", gated_queue},
    {"exit-while-gated", exit_while_gated},
    {"calls-from-callbacks", calls_from_callbacks},
    {"calls-from-early-callbacks", calls_from_early_callbacks},
    {"destructor-during-early-callback", destructor_during_early_callback},
    {"chain-of-queues", chain_of_queues},
    {"callbacks-on-failed-commands", callbacks_on_failed_commands},
    {"extension-lookups", extension_lookups},
    {"process-state", process_state},
    {"many-threads", many_threads},
    {"calls-from-exit-handlers", calls_from_exit_handlers}};

}  // namespace

// The scenarios leave their objects behind. The differential test is the one that looks for leaks.
extern "C" int __lsan_is_turned_off() { return 1; }

int main(int argc, char** argv) {
  if (argc != 2 || !kScenarios.contains(argv[1])) return 2;
  std::atexit([] {
    if (early_exit_handler != nullptr) early_exit_handler();
  });
  static const Session& session = *new Session;  // exit handlers use it
  kScenarios.at(argv[1])(session);
}
