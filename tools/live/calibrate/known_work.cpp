#include "tools/live/calibrate/known_work.h"

#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

#include "tools/base/distribution.h"
#include "tools/live/driver/gate.h"
#include "tools/live/driver/operations.h"
#include "tools/live/driver/speed.h"
#include "tools/live/job.h"
#include "tools/os/system.h"

namespace clwitness::live {
namespace {

using v1::Trial;

// How long the trials may take on one device, once the driver has compiled their kernels.
constexpr Nanoseconds kCalibrationTime = 1600 * kMillisecond;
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
  KnownWork(Session& session, std::string file) : session_(session), file_(std::move(file)) {
    trials_.set_name(device_.identity.name);
    trials_.set_driver_version(device_.identity.driver);
    trials_.set_platform_name(device_.identity.platform);
    trials_.set_realtime(
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
    // Some drivers compile a kernel at its first launch.
    cl_kernel handshake = session_.new_handshake_kernel();
    set_argument(handshake, 0, session_.create_buffer(4096));
    for (const cl_uint index : {1, 2}) set_argument(handshake, index, cl_uint{1});
    for (cl_kernel kernel : {session_.kernel(0), session_.kernel(1), handshake})
      run_alone(session_, kernel);
    save();
  }

  void prepare() {
    device_.speed = {.ns_per_iteration = iteration_time(session_)};
    device_.handshake = find_handshake(session_);
    if (device_.handshake.works()) handshaker_.emplace(session_, queue_, device_.handshake);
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
        cl_kernel kernel = handshaker_ ? handshaker_->kernel_for(length) : kernel_of(length);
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
    Gate gate(session_, device_.handshake);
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
      if (!add_slope(gate, length)) break;
    }
    save();
  }

  void transfers(CommandType type) {
    if (buffers_[0] == nullptr) make_buffers();
    const auto transfer = [&](Trial::Way way, std::size_t bytes, void* host) {
      const Extent region = {bytes, 1, 1};
      time(add(way, type, static_cast<std::int64_t>(bytes)), queue_, [&](auto) {
        Operands operands = {.queue = queue_,
                             .first = buffers_[0],
                             .second = buffers_[1],
                             .host_memory = host,
                             .bytes = bytes,
                             .region = region.data()};
        require(operation_for(type).enqueue(operands), "enqueue a transfer");
        return operands.event;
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
    return session_.kernel(device_.speed.iterations({.duration = length}));
  }

  // The cost of one more launch: the median over pairs of batches, give or take half the range
  // between the quartiles. False if there is none, as when the gate never held.
  bool add_slope(Gate& gate, Nanoseconds length) {
    constexpr int kFew = 20;
    constexpr int kMany = 120;
    cl_kernel kernel = kernel_of(length);
    const auto batch = [&](int launches) {
      return gate.time([&] {
        while (launches-- > 0) launch_untimed(queue_, kernel);
      });
    };
    const std::uint64_t deadline = os::host_clock_now() + 50 * kMillisecond;
    Distribution extra;
    for (int pair = 0; pair < 9 && (pair < 3 || os::host_clock_now() <= deadline); ++pair) {
      const std::optional<double> few = batch(kFew);
      const std::optional<double> many = batch(kMany);
      if (few && many) extra.add(nearest_integer(*many - *few));
    }
    if (extra.median() <= 0) return false;
    const auto range = static_cast<double>(extra.quantile(0.75) - extra.quantile(0.25));
    Trial& trial = add(Trial::WAY_SLOPE, kNdRangeKernel, length);
    trial.set_host(nearest_integer(static_cast<double>(extra.median()) / (kMany - kFew)));
    trial.set_host_error(nearest_integer(range / 2 / (kMany - kFew)));
    return true;
  }

  void make_buffers() {
    cl_mem staging = session_.create_buffer(kLargestTransfer, CL_MEM_ALLOC_HOST_PTR);
    pinned_ = map_buffer(queue_, staging, kLargestTransfer);
    std::memset(pinned_, 1, kLargestTransfer);
    for (cl_mem& buffer : buffers_) {
      buffer = session_.create_buffer(kLargestTransfer, CL_MEM_READ_WRITE);
      require(CLWITNESS_CL(clEnqueueWriteBuffer)(queue_, buffer, CL_TRUE, 0, kLargestTransfer,
                                                 pinned_, 0, nullptr, nullptr),
              "write a buffer");
    }
    finish(queue_);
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
    finish(queue);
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

  void save() const { write_trials(file_, all_); }

  Session& session_;
  LiveDevice& device_ = session_.device();
  cl_command_queue queue_ = session_.queue();
  std::string file_;
  v1::Trials all_;
  v1::DeviceTrials& trials_ = *all_.add_devices();
  std::optional<Handshaker> handshaker_;
  std::array<cl_mem, 2> buffers_ = {};
  void* pinned_ = nullptr;
};

// Adds to `file` as it goes, and ends the process once kCalibrationTime is up.
bool run_trials(Session& session, const std::set<CommandType>& types, bool out_of_order,
                const std::string& file) {
  const LiveDevice& device = session.device();
  KnownWork work(session, file);
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::nanoseconds(kCalibrationTime));
    std::_Exit(0);
  }).detach();
  work.prepare();
  work.kernels_alone();
  work.graded_kernels(true);
  if (out_of_order && device.has(Feature::kOutOfOrder)) work.graded_kernels(false);
  work.streams();
  for (const CommandType type : types) {
    if (is_known_transfer(type) && device.has(operation_for(type).needs)) work.transfers(type);
  }
  return true;
}

const Job<run_trials> kKnownWork("known-work");

}  // namespace

bool is_known_transfer(CommandType type) {
  const Operation* operation = find_operation(type);
  return operation != nullptr && class_of(type) == CommandClass::kTransfer &&
         std::ranges::all_of(operation->memory,
                             [](auto kind) { return kind == PlanMemory::Kind::kBuffer; });
}

JobResult<v1::Trials> time_known_work(Runner& runner, const LiveDevice& device,
                                      const std::set<CommandType>& types, bool out_of_order) {
  const std::string file = (runner.directory() / "trials").string();
  const ChildRun run = kKnownWork(runner, device, kCalibrationTime, types, out_of_order, file).run;
  return {run, read_trials(file).value_or(v1::Trials())};
}

}  // namespace clwitness::live
