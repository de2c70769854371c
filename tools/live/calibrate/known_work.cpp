#include "tools/live/calibrate/known_work.h"

#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

#include "clwitness/v1/calibration.pb.h"
#include "tools/base/distribution.h"
#include "tools/base/output_file.h"
#include "tools/live/driver/gate.h"
#include "tools/live/driver/operations.h"
#include "tools/live/driver/speed.h"
#include "tools/os/system.h"

namespace clwitness::live {
namespace {

using v1::Trial;

// Kernels up to here are timed in streams too.
constexpr Nanoseconds kStreamLengths[] = {0, 4'000, 16'000, 64'000, 256'000};
constexpr Nanoseconds kWaitLengths[] = {kMillisecond, 4 * kMillisecond};
constexpr int kGrades = 20;
constexpr std::size_t kLargestTransfer = 32 << 20;

// The step of that number, of kGrades steps in equal ratios.
std::int64_t grade(int step, double least, double most) {
  return std::llround(least * std::pow(most / least, step / (kGrades - 1.0)));
}

class KnownWork {
 public:
  KnownWork(const LiveDevice& device, std::string file)
      : device_(device),
        session_(device),
        queue_(session_.create_queue({})),
        file_(std::move(file)) {
    trials_.set_name(device.identity.name);
    trials_.set_driver_version(device.identity.driver);
    trials_.set_platform_name(device.identity.platform);
    trials_.set_realtime(
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
    // Some drivers compile a kernel at its first launch.
    cl_kernel handshake = session_.new_handshake_kernel();
    set_argument(handshake, 0, session_.create_memory({.extent = {4096, 1, 1}}).mem);
    for (const cl_uint index : {1, 2}) set_argument(handshake, index, cl_uint{1});
    for (cl_kernel kernel : {session_.kernel(0), session_.kernel(1), handshake})
      run_alone(queue_, kernel);
    save();
  }

  void prepare() {
    speed_.ns_per_iteration = iteration_time(session_, queue_);
    setup_ = find_handshake(session_, queue_, device_, speed_);
    if (setup_.works()) handshaker_.emplace(session_, queue_, setup_);
  }

  void kernels_alone() {
    const auto repeat = [&](Nanoseconds length, int times) {
      for (cl_kernel kernel = kernel_of(length); times > 0; --times) {
        time(add(Trial::WAY_ALONE, kNdRangeKernel, length), queue_,
             [&](auto) { return launch(queue_, kernel); });
      }
    };
    for (const Nanoseconds length : kStreamLengths) repeat(length, 15);
    for (const Nanoseconds length : kWaitLengths) repeat(length, 5);
  }

  // Where handshakes work they bound each from below, and prove a shortfall at any length.
  void graded_kernels(bool in_order) {
    cl_command_queue queue = in_order ? queue_ : session_.create_queue({.in_order = false});
    for (int step = 0; step < kGrades; ++step) {
      const Nanoseconds length = grade(step, handshaker_ ? 40e3 : 2e6, 36e6);
      Trial& trial = add(Trial::WAY_GRADED, kNdRangeKernel, length);
      trial.set_out_of_order(!in_order);
      time(trial, queue, [&](std::uint64_t start) {
        cl_kernel kernel = handshaker_ ? handshaker_->kernel(turns_for(length, setup_.ns_per_turn))
                                       : kernel_of(length);
        if (step % 2 == 0) launch(queue, session_.kernel(0));
        cl_event event = launch(queue, kernel);
        if (step % 2 == 0) launch(queue, session_.kernel(0));
        if (const auto held =
                handshaker_ ? handshaker_->hold(queue, event, length) : std::nullopt) {
          trial.set_held_from(held->running_from - start);
          trial.set_held(held->running_until - held->running_from);
        }
        return event;
      });
      if (step % 5 == 4) save();
    }
  }

  void streams() {
    constexpr std::size_t kLaunches = 48;
    Gate gate(session_, queue_, device_, setup_);
    trials_.set_kernel_gate(gate.kind() == Gate::Kind::kKernel);
    for (int round = 0; round < 5; ++round) {
      for (const Nanoseconds length : kStreamLengths) {
        cl_kernel kernel = kernel_of(length);
        std::vector<cl_event> events(kLaunches);
        const std::optional<double> host = gate.time([&] {
          for (cl_event& event : events) event = launch(queue_, kernel);
        });
        Trial& trial = add(Trial::WAY_STREAM, kNdRangeKernel, length);
        trial.set_launches(host ? kLaunches : 0);
        trial.set_host(nearest_integer(host.value_or(0)));
        for (cl_event event : events) read_counters(event, trial);
      }
    }
    for (const Nanoseconds length : std::span(kStreamLengths).first(3)) {
      cl_kernel kernel = kernel_of(length);
      const Slope slope = measure_slope(gate,
                                        [&](std::size_t launches) {
                                          while (launches-- > 0) launch_untimed(queue_, kernel);
                                        },
                                        {.pairs = 9, .time_limit = 50 * kMillisecond});
      if (slope.cost <= 0) break;
      Trial& trial = add(Trial::WAY_SLOPE, kNdRangeKernel, length);
      trial.set_host(nearest_integer(slope.cost));
      trial.set_host_error(nearest_integer(slope.error));
    }
    save();
  }

  void transfers(CommandType type) {
    if (buffers_[0] == nullptr) make_buffers();
    const auto transfer = [&](Trial::Way way, std::size_t bytes, void* host) {
      const Extent region = {bytes, 1, 1};
      time(add(way, type, static_cast<std::int64_t>(bytes)), queue_, [&](auto) {
        cl_event event = nullptr;
        require(operation_for(type).enqueue({.queue = queue_,
                                             .mem = buffers_,
                                             .host = host,
                                             .bytes = bytes,
                                             .extent = region.data(),
                                             .event = &event}),
                "enqueue a transfer");
        return event;
      });
    };
    for (int round = 0; round < 3; ++round)
      transfer(Trial::WAY_ALONE, kLargestTransfer / 8, host_block(kLargestTransfer / 8));
    for (int round = 0; round < 9; ++round) transfer(Trial::WAY_ALONE, 64, pinned_);
    for (int step = 0; step < kGrades; ++step) {
      transfer(Trial::WAY_GRADED, grade(step, 2 << 20, kLargestTransfer) / 4096 * 4096, pinned_);
    }
    save();
  }

 private:
  cl_kernel kernel_of(Nanoseconds length) {
    return session_.kernel(speed_.iterations({.duration = length}));
  }

  void make_buffers() {
    const auto create = [&](cl_mem_flags flags) {
      return session_.create_memory({.flags = flags, .extent = {kLargestTransfer, 1, 1}}).mem;
    };
    cl_int error = CL_SUCCESS;
    pinned_ = CLWITNESS_CL(clEnqueueMapBuffer)(queue_, create(CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                                               CL_MAP_READ | CL_MAP_WRITE, 0, kLargestTransfer, 0,
                                               nullptr, nullptr, &error);
    require(error, "map a buffer");
    std::memset(pinned_, 1, kLargestTransfer);
    for (cl_mem& buffer : buffers_) {
      buffer = create(CL_MEM_READ_WRITE);
      require(CLWITNESS_CL(clEnqueueWriteBuffer)(queue_, buffer, CL_TRUE, 0, kLargestTransfer,
                                                 pinned_, 0, nullptr, nullptr),
              "write a buffer");
    }
    require(CLWITNESS_CL(clFinish)(queue_), "write a buffer");
  }

  Trial& add(Trial::Way way, CommandType type, std::int64_t work) {
    Trial& trial = *trials_.add_trials();
    trial.set_way(way);
    trial.set_command_type(type);
    trial.set_work(work);
    trial.set_launches(1);
    return trial;
  }

  // The window ends only once the event itself is complete, which some drivers' clFinish is not.
  static void time(Trial& trial, cl_command_queue queue,
                   const std::function<cl_event(std::uint64_t start)>& enqueue) {
    const std::uint64_t start = os::host_clock_now();
    cl_event event = enqueue(start);
    require(CLWITNESS_CL(clFinish)(queue), "wait for a command");
    require(CLWITNESS_CL(clWaitForEvents)(1, &event), "wait for a command");
    trial.set_host(os::host_clock_now() - start);
    read_counters(event, trial);
  }

  static void read_counters(cl_event event, Trial& trial) {
    trial.set_start(read_counter(event, CL_PROFILING_COMMAND_START));
    const DeviceTime counts = read_counter(event, CL_PROFILING_COMMAND_END) - trial.start();
    trial.set_duration(static_cast<std::int64_t>(trial.duration() + counts));
    CLWITNESS_CL(clReleaseEvent)(event);
  }

  void save() const {
    OutputFile output(file_);
    output.write(all_.SerializeAsString());
    output.commit();
  }

  const LiveDevice& device_;
  Session session_;
  cl_command_queue queue_;
  std::string file_;
  v1::Trials all_;
  v1::DeviceTrials& trials_ = *all_.add_devices();
  Speed speed_;
  HandshakeSetup setup_;
  std::optional<Handshaker> handshaker_;
  std::array<cl_mem, 2> buffers_ = {};
  void* pinned_ = nullptr;
};

}  // namespace

bool is_known_transfer(CommandType type) {
  const Operation* operation = find_operation(type);
  return operation != nullptr && class_of(type) == CommandClass::kTransfer &&
         std::ranges::all_of(operation->memory,
                             [](auto kind) { return kind == PlanMemory::Kind::kBuffer; });
}

bool time_known_work(const LiveDevice& device, const std::vector<CommandType>& transfers,
                     bool out_of_order, const std::string& file) {
  KnownWork work(device, file);
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::nanoseconds(kCalibrationTime));
    std::_Exit(0);
  }).detach();
  work.prepare();
  work.kernels_alone();
  work.graded_kernels(true);
  if (out_of_order && device.has(Feature::kOutOfOrder)) work.graded_kernels(false);
  work.streams();
  for (const CommandType type : transfers) {
    if (device.has(operation_for(type).needs)) work.transfers(type);
  }
  return true;
}

}  // namespace clwitness::live
