// Times a long and a short kernel by turns, and waits for them in one of the usual ways.
//
//   wait_shapes SHAPE [LAUNCHES [TURNS]]
//
// TURNS is the length of the long kernel's loop. The short kernel takes a fifth of that.

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/programs/session.h"

namespace {

constexpr const char* kSource = R"(
#define LOOP float v = x[0]; for (int i = 0; i < n; ++i) v = v * 0.999f + 1.0f; x[0] = v;
kernel void heavy(global float* x, int n) { LOOP }
kernel void light(global float* x, int n) { LOOP }
)";

// One queue, with its own kernels and buffer.
class Lane {
 public:
  Lane(const Session& session, cl_program program, cl_int turns,
       cl_command_queue_properties more = 0)
      : queue_(session.new_queue(CL_QUEUE_PROFILING_ENABLE | more)), buffer_(session.new_buffer()) {
    for (const auto& [name, count] : {std::pair("heavy", turns), std::pair("light", turns / 5)}) {
      cl_kernel kernel = kernels_.emplace_back(clCreateKernel(program, name, nullptr));
      require(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer_), "clSetKernelArg");
      require(clSetKernelArg(kernel, 1, sizeof count, &count), "clSetKernelArg");
    }
  }

  cl_event launch(std::size_t kernel) {
    const std::size_t one = 1;
    require(clEnqueueNDRangeKernel(queue_, kernels_[kernel % 2], 1, nullptr, &one, nullptr, 0,
                                   nullptr, &events_.emplace_back()),
            "clEnqueueNDRangeKernel");
    return events_.back();
  }

  void flush() { require(clFlush(queue_), "clFlush"); }
  void finish() { require(clFinish(queue_), "clFinish"); }

  void write() {
    require(clEnqueueWriteBuffer(queue_, buffer_, CL_FALSE, 0, sizeof cells_, cells_.data(), 0,
                                 nullptr, nullptr),
            "clEnqueueWriteBuffer");
  }

  void read() {
    require(clEnqueueReadBuffer(queue_, buffer_, CL_TRUE, 0, sizeof cells_, cells_.data(), 0,
                                nullptr, nullptr),
            "clEnqueueReadBuffer");
  }

  void read_durations() {
    finish();
    for (cl_event event : events_) {
      for (const cl_profiling_info name : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END}) {
        cl_ulong value = 0;
        require(clGetEventProfilingInfo(event, name, sizeof value, &value, nullptr), "a query");
      }
      clReleaseEvent(event);
    }
  }

 private:
  cl_command_queue queue_;
  cl_mem buffer_;
  std::vector<cl_kernel> kernels_;
  std::vector<cl_event> events_;
  std::array<float, Session::kCells> cells_{};
};

// Does the launch of that number, and waits if it is time to.
using Step = std::function<void(Lane&, std::size_t)>;

Step finish_every(std::size_t launches) {
  return [launches](Lane& lane, std::size_t at) {
    lane.launch(at);
    if ((at + 1) % launches == 0) lane.finish();
  };
}

void write_kernel_read(Lane& lane, std::size_t at) {
  lane.write();
  lane.launch(at);
  lane.read();
}

void await_callback(Lane& lane, std::size_t at) {
  static std::atomic<std::size_t> called = 0;
  const auto notify = [](cl_event, cl_int, void*) {
    ++called;
    called.notify_one();
  };
  require(clSetEventCallback(lane.launch(at), CL_COMPLETE, notify, nullptr), "clSetEventCallback");
  lane.flush();
  called.wait(at);
}

void poll(Lane& lane, std::size_t at) {
  cl_event event = lane.launch(at);
  lane.flush();
  for (cl_int status = CL_QUEUED; status > CL_COMPLETE; std::this_thread::yield()) {
    require(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
        "clGetEventInfo");
  }
}

void one_kernel(Lane& lane, std::size_t /*at*/) {
  lane.launch(0);
  lane.finish();
}

void wait_late(Lane& lane, std::size_t at) {
  lane.launch(at);
  lane.flush();
  std::this_thread::sleep_for(std::chrono::milliseconds(at % 2 == 0 ? 300 : 60));
  lane.finish();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Step> steps = {
      {"each", finish_every(1)},     {"pairs", finish_every(2)},
      {"batch", finish_every(200)},  {"transfers", write_kernel_read},
      {"callbacks", await_callback}, {"polling", poll},
      {"threads", finish_every(1)},  {"out-of-order", finish_every(200)},
      {"one-kernel", one_kernel},    {"late", wait_late}};
  if (argc < 2 || !steps.contains(argv[1])) return 2;
  const std::string shape = argv[1];
  const std::size_t launches = argc > 2 ? std::stoul(argv[2]) : 40;
  const cl_int turns = argc > 3 ? std::stoi(argv[3]) : 4'000'000;

  const Session session;
  const char* source = kSource;
  cl_program program = clCreateProgramWithSource(session.context, 1, &source, nullptr, nullptr);
  require(clBuildProgram(program, 1, &session.device, "", nullptr, nullptr), "clBuildProgram");

  std::vector<Lane> lanes;
  lanes.emplace_back(session, program, turns,
                     shape == "out-of-order" ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  if (shape == "threads") lanes.emplace_back(session, program, turns);
  std::vector<std::thread> threads;
  threads.reserve(lanes.size());
  for (Lane& lane : lanes) {
    threads.emplace_back([&] {
      for (std::size_t at = 0; at < launches; ++at) steps.at(shape)(lane, at);
      lane.read_durations();
    });
  }
  for (std::thread& thread : threads) thread.join();
}
