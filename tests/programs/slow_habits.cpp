// slow_habits HABIT [slow|fixed] [TURNS]: a habit that makes programs slow, or the same work with
// its remedy applied. A kernel of TURNS turns lasts a millisecond; the habit `pace` finds that.
// Prints the nanoseconds that it took, and those in which it slept.

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/programs/session.h"

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t kLarge = 40 << 20;
constexpr std::size_t kPrime = 2'000'003;
const char* source = R"(
kernel void work(global float* cells, int turns, int items) {
  const size_t item = get_global_id(0);
  if (item >= items) return;
  float value = cells[item];
  for (int turn = 0; turn < turns; ++turn) value = value * 0.999f + 0.5f;
  cells[item] = value + 1;
})";

struct Habits : Session {
  bool fixed = false;
  double turns = 1e6;
  Clock::duration slept{};
  cl_command_queue queue = new_queue();
  cl_mem cells = make_buffer();
  cl_program built = build();
  cl_kernel work = clCreateKernel(built, "work", nullptr);
  std::size_t width = 64 * units();

  std::size_t units() const {
    cl_uint count = 1;
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof count, &count, nullptr);
    return count;
  }
  cl_mem make_buffer() const { return clCreateBuffer(context, 0, kLarge, nullptr, nullptr); }
  cl_program build() const {
    cl_program made = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    require(clBuildProgram(made, 1, &device, "", nullptr, nullptr), "clBuildProgram");
    return made;
  }

  struct Launch {
    double ms = 0;
    std::size_t global = 0;  // with `local`; by default, a group of 64 for each compute unit
    std::size_t local = 0;
    cl_event* event = nullptr;
    cl_event after = nullptr;
  };
  void run(Launch how) const {
    if (how.global == 0) std::tie(how.global, how.local) = std::pair(width, 64);
    const auto count = static_cast<cl_int>(how.ms * turns);
    const auto items = static_cast<cl_int>(how.global);
    clSetKernelArg(work, 0, sizeof(cl_mem), &cells);
    clSetKernelArg(work, 1, sizeof count, &count);
    clSetKernelArg(work, 2, sizeof items, &items);
    require(clEnqueueNDRangeKernel(queue, work, 1, nullptr, &how.global,
                                   how.local != 0 ? &how.local : nullptr, how.after != nullptr,
                                   how.after != nullptr ? &how.after : nullptr, how.event),
            "clEnqueueNDRangeKernel");
  }
  void read(void* target, std::size_t bytes, cl_bool blocking = CL_TRUE) const {
    require(clEnqueueReadBuffer(queue, cells, blocking, 0, bytes, target, 0, nullptr, nullptr),
            "read");
  }
  void finish() const { require(clFinish(queue), "clFinish"); }
  void sleep(Clock::duration time) {
    const Clock::time_point from = Clock::now();
    std::this_thread::sleep_for(time);
    slept += Clock::now() - from;
  }
};

template <typename Step>
void repeat(int count, Step step) {
  for (int index = 0; index < count; ++index) step();
}

void odd_size(Habits& h) {
  repeat(20, [&] { h.run({.global = h.fixed ? (kPrime + 255) / 256 * 256 : kPrime}); });
}

void poll(Habits& h) {
  cl_event event = nullptr;
  h.run({.ms = 1, .event = &event});
  if (h.fixed) clFlush(h.queue);
  cl_int status = CL_QUEUED;
  while (status != CL_COMPLETE && h.slept < 300ms) {
    h.sleep(100us);
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  }
}

void cold_reads(Habits& h) {
  std::vector<char> kept(kLarge, 1);
  h.run({.global = kLarge / sizeof(float)});
  repeat(3, [&] { h.read(kept.data(), kLarge); });
  repeat(20, [&] {
    const std::unique_ptr<char[]> fresh(new char[kLarge]);
    h.read(h.fixed ? kept.data() : fresh.get(), kLarge);
  });
}

void pageable_reads(Habits& h) {
  std::vector<char> pageable(kLarge, 1);
  cl_mem pinned = clCreateBuffer(h.context, CL_MEM_ALLOC_HOST_PTR, kLarge, nullptr, nullptr);
  void* mapped = clEnqueueMapBuffer(h.queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, kLarge, 0, nullptr,
                                    nullptr, nullptr);
  repeat(60, [&] { h.read(h.fixed ? mapped : pageable.data(), kLarge); });
}

// Two queues, each with a buffer of its own, and a host that stays a step ahead.
void pipeline(Habits& h) {
  const std::vector<char> input(1 << 20, 1);
  std::vector<char> output(input.size());
  cl_command_queue other = h.new_queue();
  cl_mem spare = h.make_buffer();
  repeat(40, [&] {
    clEnqueueWriteBuffer(h.queue, h.cells, CL_FALSE, 0, input.size(), input.data(), 0, nullptr,
                         nullptr);
    h.run({.ms = 3});
    h.read(output.data(), output.size(), CL_FALSE);
    clFlush(h.queue);
    std::swap(h.queue, other);
    std::swap(h.cells, spare);
  });
  clFinish(other);
}

const std::map<std::string, void (*)(Habits&)> kHabits = {
    {"pace", [](Habits& h) { repeat(20, [&] { h.run({.ms = 1}); }); }},
    {"odd-size", odd_size},
    {"odd-and-even-size",
     [](Habits& h) {
       odd_size(h);
       repeat(3, [&] { h.run({.global = kPrime - 3}); });
     }},
    {"one-group",
     [](Habits& h) {
       const std::size_t groups = h.fixed ? 16 : 1;
       repeat(10, [&] {
         h.run({.ms = 2.0 / static_cast<double>(groups), .global = 128 * groups, .local = 128});
       });
     }},
    {"finish-each",
     [](Habits& h) {
       repeat(2000, [&] {
         h.run({.ms = 0.001});
         if (!h.fixed) h.finish();
       });
     }},
    {"tiny-launches",
     [](Habits& h) {
       repeat(h.fixed ? 1000 : 10000, [&] { h.run({.ms = h.fixed ? 0.001 : 0.0001}); });
     }},
    {"pause",
     [](Habits& h) {
       repeat(30, [&] {
         h.run({.ms = 4});
         h.fixed ? static_cast<void>(clFlush(h.queue)) : h.finish();
         h.sleep(5ms);
         h.finish();
       });
     }},
    {"pause-between-bursts",
     [](Habits& h) {
       repeat(8, [&] {
         repeat(2000, [&] { h.run({}); });
         h.finish();
         h.sleep(20ms);
       });
       h.run({});
     }},
    {"no-flush",
     [](Habits& h) {
       repeat(30, [&] {
         h.run({.ms = 4});
         if (h.fixed) clFlush(h.queue);
         h.sleep(5ms);
         h.finish();
       });
     }},
    {"poll", poll},
    {"user-event",
     [](Habits& h) {
       repeat(10, [&] {
         cl_event gate = clCreateUserEvent(h.context, nullptr);
         h.run({.ms = 1, .after = gate});
         h.sleep(10ms);
         clSetUserEventStatus(gate, CL_COMPLETE);
         h.finish();
       });
     }},
    {"read-after-kernel",
     [](Habits& h) {
       repeat(10, [&] {
         float cell = 0;
         h.run({.ms = 10});
         h.read(&cell, sizeof cell);
       });
     }},
    {"no-wait",
     [](Habits& h) {
       repeat(50, [&] { h.run({.ms = 100}); });
       std::exit(0);
     }},
    {"rebuild",
     [](Habits& h) {
       repeat(8, [&] {
         if (!h.fixed) h.work = clCreateKernel(h.build(), "work", nullptr);
         h.run({.ms = 1});
         h.finish();
       });
     }},
    {"new-contexts",
     [](Habits& h) {
       repeat(8, [&] {
         if (!h.fixed)
           clReleaseContext(clCreateContext(nullptr, 1, &h.device, nullptr, nullptr, nullptr));
         h.run({.ms = 1});
         h.finish();
       });
     }},
    {"new-buffers",
     [](Habits& h) {
       repeat(12, [&] {
         if (!h.fixed) clReleaseMemObject(std::exchange(h.cells, h.make_buffer()));
         h.run({.global = kLarge / sizeof(float)});
         h.finish();
       });
     }},
    {"keep-events",
     [](Habits& h) {
       repeat(100, [&] {
         repeat(50, [&] {
           cl_event event = nullptr;
           h.run({.event = &event});
           if (h.fixed) clReleaseEvent(event);
         });
         h.finish();
       });
     }},
    {"cold-reads", cold_reads},
    {"pageable-reads", pageable_reads},
    {"back-to-back", [](Habits& h) { repeat(100, [&] { h.run({.ms = 2}); }); }},
    {"pipeline", pipeline},
};

}  // namespace

int main(int count, char** words) {
  if (count < 2 || !kHabits.contains(words[1])) return 2;
  Habits habits;
  habits.fixed = count > 2 && std::strcmp(words[2], "fixed") == 0;
  if (count > 3) habits.turns = std::stod(words[3]);
  // Zeros, since other values may be slow to compute with.
  const float zero = 0;
  clEnqueueFillBuffer(habits.queue, habits.cells, &zero, sizeof zero, 0, 1 << 16, 0, nullptr,
                      nullptr);
  habits.run({});
  habits.finish();

  const Clock::time_point began = Clock::now();
  kHabits.at(words[1])(habits);
  habits.finish();
  const auto nanoseconds = [](Clock::duration time) { return static_cast<long long>(time / 1ns); };
  std::printf("%lld %lld\n", nanoseconds(Clock::now() - began), nanoseconds(habits.slept));
}
