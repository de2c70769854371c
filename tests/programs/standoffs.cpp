// Valid programs that deadlock under a tool which simply waits after each enqueue.
//
//   standoffs SCENE...
//
// Each scene prints its name and the cells that its kernels marked.

#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/programs/session.h"

namespace {

using namespace std::chrono_literals;

class Scenes {
 public:
  Scenes() = default;
  Scenes(const Scenes&) = delete;
  Scenes& operator=(const Scenes&) = delete;
  ~Scenes() {
    for (cl_event event : events_) clReleaseEvent(event);
    clReleaseCommandQueue(other_);
    clReleaseCommandQueue(queue_);
  }

  // Held directly, through the queue's order, and through a wait list on another queue.
  void gate() {
    mark(queue_);
    cl_event user = new_gate();
    mark(queue_, user);
    mark(other_, mark(queue_));
    open(user);
    finish();
    mark(queue_);
  }

  void two_gates() {
    cl_event first = new_gate();
    cl_event second = new_gate();
    mark(queue_, first);
    mark(queue_, second);
    mark(other_);
    open(first);
    mark(other_);
    open(second);
  }

  // A callback of one queue waits for a lock that is held across the wait for another.
  void idle_finish() {
    mark(other_);
    clFinish(other_);
    const auto take_lock = [](cl_event, cl_int, void* data) {
      auto& scenes = *static_cast<Scenes*>(data);
      const std::lock_guard guard(scenes.callback_lock_);
      --scenes.callbacks_due_;
    };
    std::unique_lock lock(callback_lock_);
    ++callbacks_due_;
    clSetEventCallback(mark(queue_), CL_COMPLETE, take_lock, this);
    const auto start = std::chrono::steady_clock::now();
    clFinish(other_);
    if (std::chrono::steady_clock::now() - start >= 1s) std::printf("stalled\n");
    lock.unlock();
    while (callbacks_due_ > 0) std::this_thread::sleep_for(1ms);
    lock.lock();
  }

  // Never ends on a driver that waits for a flush.
  void unflushed_poll() {
    cl_event event = mark(queue_);
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE;) {
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    }
  }

  void barrier() {
    cl_command_queue unordered = session_.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (unordered == nullptr) unordered = session_.new_queue();
    cl_event user = new_gate();
    mark(unordered, user);
    mark(unordered);
    require(clEnqueueBarrier(unordered), "clEnqueueBarrier");
    mark(unordered);
    open(user);
    clFinish(unordered);
    clReleaseCommandQueue(unordered);
  }

  // A blocking call waits for a thread that has commands of its own to enqueue first.
  void other_thread() {
    cl_event user = new_gate();
    std::thread opener([&] {
      std::this_thread::sleep_for(20ms);
      mark(other_);
      clFinish(other_);
      open(user);
    });
    cl_uint cell = 0;
    require(clEnqueueReadBuffer(queue_, session_.buffer, CL_TRUE, 0, sizeof cell, &cell, 1, &user,
                                nullptr),
            "clEnqueueReadBuffer");
    opener.join();
  }

  // The program holds the lock that its callbacks need, while it sets them and enqueues more.
  void locked_callbacks() {
    cl_event user = new_gate();
    {
      const std::lock_guard guard(callback_lock_);
      count_when_done(mark(queue_, user));
      open(user);
      mark(queue_);
      mark(other_);
    }
    await_callbacks();
  }

  // On the bare driver this is a race that a long kernel wins. It is the rule once each command has
  // ended before its enqueue call returns.
  void late_callback() {
    {
      const std::lock_guard guard(callback_lock_);
      count_when_done(mark(queue_));
    }
    await_callbacks();
  }

  // Each callback enqueues the next command.
  void callback_chain() {
    constexpr int kLinks = 10;
    callbacks_due_ = kLinks;
    cl_event user = new_gate();
    clSetEventCallback(mark(queue_, user), CL_COMPLETE, continue_chain, this);
    open(user);
    await_callbacks();
  }

  void native_kernel() {
    std::promise<void> go;
    std::future<void> signal = go.get_future();
    std::future<void>* argument = &signal;
    const auto wait = [](void* block) { (*static_cast<std::future<void>**>(block))->wait(); };
    require(clEnqueueNativeKernel(queue_, wait, &argument, sizeof(void*), 0, nullptr, nullptr, 0,
                                  nullptr, nullptr),
            "clEnqueueNativeKernel");
    mark(queue_);
    go.set_value();
    finish();
  }

  // A kernel waits for the host through memory that both see, which no hook can know.
  void shared_flag() {
    alignas(4096) static std::atomic<cl_uint> flag;
    const char* source = "kernel void spin(volatile global uint* flag) { while (*flag == 0) {} }";
    cl_program program = clCreateProgramWithSource(session_.context, 1, &source, nullptr, nullptr);
    require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), "clBuildProgram");
    cl_kernel spin = clCreateKernel(program, "spin", nullptr);
    cl_mem shared =
        clCreateBuffer(session_.context, CL_MEM_USE_HOST_PTR, sizeof flag, &flag, nullptr);
    clSetKernelArg(spin, 0, sizeof(cl_mem), &shared);
    for (int round = 0; round < 20; ++round) {
      flag = 0;
      require(clEnqueueTask(queue_, spin, 0, nullptr, nullptr), "clEnqueueTask");
      mark(queue_);
      flag = 1;
      finish();
    }
    mark(queue_);
    clReleaseMemObject(shared);
    clReleaseKernel(spin);
    clReleaseProgram(program);
  }

  // One thread enqueues until the others are done, so each must get its turn.
  void threads() {
    std::atomic<int> busy = 3;
    std::vector<std::thread> threads;
    for (int i = busy; i > 0; --i) {
      threads.emplace_back([&, i] {
        for (int round = 0; round < 20; ++round) mark(i == 1 ? other_ : queue_);
        --busy;
      });
    }
    while (busy > 0) {
      clEnqueueMarkerWithWaitList(queue_, 0, nullptr, nullptr);
      clFinish(queue_);
    }
    for (std::thread& thread : threads) thread.join();
  }

  int marked_cells() {
    finish();
    std::array<cl_uint, Session::kCells> cells{};
    clEnqueueReadBuffer(queue_, session_.buffer, CL_TRUE, 0, sizeof cells, cells.data(), 0, nullptr,
                        nullptr);
    int marked = 0;
    for (const cl_uint cell : cells) marked += cell != 0;
    return marked;
  }

 private:
  cl_event keep(cl_event event) {
    const std::lock_guard guard(mutex_);
    return events_.emplace_back(event);
  }

  cl_event mark(cl_command_queue queue, cl_event after = nullptr) {
    cl_kernel kernel = session_.new_kernel();
    const cl_uint cell = next_cell_++;
    clSetKernelArg(kernel, 1, sizeof cell, &cell);
    const std::size_t one = 1;
    cl_event event = nullptr;
    require(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, after != nullptr,
                                   after != nullptr ? &after : nullptr, &event),
            "clEnqueueNDRangeKernel");
    clReleaseKernel(kernel);
    return keep(event);
  }

  cl_event new_gate() { return keep(clCreateUserEvent(session_.context, nullptr)); }
  static void open(cl_event user) { require(clSetUserEventStatus(user, CL_COMPLETE), "opening"); }

  void finish() {
    clFinish(queue_);
    clFinish(other_);
  }

  void count_when_done(cl_event event) {
    ++callbacks_due_;
    const auto count = [](cl_event /*event*/, cl_int /*status*/, void* data) {
      auto& scenes = *static_cast<Scenes*>(data);
      const std::lock_guard guard(scenes.callback_lock_);
      --scenes.callbacks_due_;
    };
    require(clSetEventCallback(event, CL_COMPLETE, count, this), "clSetEventCallback");
  }

  static void continue_chain(cl_event /*event*/, cl_int /*status*/, void* data) {
    auto& scenes = *static_cast<Scenes*>(data);
    if (--scenes.callbacks_due_ == 0) return;
    clSetEventCallback(scenes.mark(scenes.queue_), CL_COMPLETE, continue_chain, data);
  }

  void await_callbacks() {
    while (callbacks_due_ > 0) {
      clFlush(queue_);
      std::this_thread::sleep_for(1ms);
    }
  }

  Session session_;
  cl_command_queue queue_ = session_.new_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_command_queue other_ = session_.new_queue(CL_QUEUE_PROFILING_ENABLE);
  std::atomic<cl_uint> next_cell_{0};
  std::mutex mutex_;
  std::vector<cl_event> events_;
  std::mutex callback_lock_;
  std::atomic<int> callbacks_due_{0};
};

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (Scenes::*)()> by_name = {
      {"gate", &Scenes::gate},
      {"two-gates", &Scenes::two_gates},
      {"barrier", &Scenes::barrier},
      {"other-thread", &Scenes::other_thread},
      {"locked-callbacks", &Scenes::locked_callbacks},
      {"idle-finish", &Scenes::idle_finish},
      {"unflushed-poll", &Scenes::unflushed_poll},
      {"late-callback", &Scenes::late_callback},
      {"callback-chain", &Scenes::callback_chain},
      {"native-kernel", &Scenes::native_kernel},
      {"shared-flag", &Scenes::shared_flag},
      {"threads", &Scenes::threads}};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (int i = 1; i < argc; ++i) {
    Scenes scenes;
    (scenes.*by_name.at(argv[i]))();
    std::printf("%s %d\n", argv[i], scenes.marked_cells());
  }
}
