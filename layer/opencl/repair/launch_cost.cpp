#include <algorithm>
#include <vector>

#include "layer/opencl/repair/stopwatch.h"

namespace clwitness::layer::repair {
namespace {

constexpr std::size_t kWarmUps = 2;
constexpr std::size_t kSamples = 15;
constexpr std::size_t kMostSamples = 100;

void CL_CALLBACK note_completing_thread(cl_event /*event*/, cl_int /*status*/, void* data) {
  auto& device = *static_cast<StagedDevice*>(data);
  if (device.flushing_thread == os::thread_id()) device.flush_blocks = true;
}

class EmptyCommands {
 public:
  EmptyCommands(StagedDevice& device, cl_command_queue program_queue)
      : device_(device),
        cl_(device.driver),
        context_(
            query_value<cl_context>(cl_->clGetCommandQueueInfo, program_queue, CL_QUEUE_CONTEXT)) {
    for (const int properties : {CL_QUEUE_PROFILING_ENABLE, 0}) {
      if (queue_ != nullptr || context_ == nullptr) break;
      queue_ = cl_->clCreateCommandQueue(context_, device.device.handle, properties, nullptr);
    }
  }
  EmptyCommands(const EmptyCommands&) = delete;
  EmptyCommands& operator=(const EmptyCommands&) = delete;
  ~EmptyCommands() {
    if (kernel_ != nullptr) cl_->clReleaseKernel(kernel_);
    if (program_ != nullptr) cl_->clReleaseProgram(program_);
    // Some drivers finish a queue when it is released.
    if (queue_ != nullptr && !stuck_) cl_->clReleaseCommandQueue(queue_);
  }

  // False on a device without a compiler.
  bool use_kernel() {
    if (queue_ == nullptr) return false;
    const char* source = "__kernel void clwitness_empty() {}";
    program_ = cl_->clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    if (program_ != nullptr && cl_->clBuildProgram(program_, 1, &device_.device.handle, "", nullptr,
                                                   nullptr) == CL_SUCCESS) {
      kernel_ = cl_->clCreateKernel(program_, "clwitness_empty", nullptr);
    }
    return kernel_ != nullptr;
  }

  std::optional<LaunchCost> measure() {
    std::vector<HostTime> samples;
    // On a busy machine many in a row can wait for a time slice.
    const auto all_slow = [&] {
      return samples.size() < kMostSamples && std::ranges::min(samples) > kMillisecond;
    };
    for (std::size_t i = 0; samples.size() < kSamples || all_slow(); ++i) {
      const std::optional<HostTime> sample = round_trip(i == 0);
      if (!sample) return std::nullopt;
      if (i >= kWarmUps) samples.push_back(*sample);
    }
    std::ranges::sort(samples);
    // Load only adds, and too high a cost would swallow short commands. The slowest few were
    // interrupted.
    return LaunchCost{std::min(samples[samples.size() / 2], 2 * samples.front()),
                      samples[samples.size() * 4 / 5] - samples.front()};
  }

 private:
  cl_int enqueue(cl_event* event) const {
    const std::size_t one = 1;
    if (kernel_ != nullptr) {
      return cl_->clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, &one, 0, nullptr,
                                         event);
    }
    return device_.device.version >= 12
               ? cl_->clEnqueueMarkerWithWaitList(queue_, 0, nullptr, event)
               : cl_->clEnqueueMarker(queue_, event);
  }

  std::optional<HostTime> round_trip(bool test_flush) {
    cl_event event = nullptr;
    const HostTime began = os::now();
    if (queue_ == nullptr || enqueue(&event) != CL_SUCCESS) return std::nullopt;
    if (test_flush && device_.device.version >= 11) {
      cl_->clSetEventCallback(event, CL_COMPLETE, note_completing_thread, &device_);
      device_.flushing_thread = os::thread_id();
    }
    if (test_flush && kernel_ == nullptr) {
      constexpr HostTime kLongestStart = 20 * kMillisecond;
      while (cl_.status_of(event) == CL_QUEUED && os::now() < began + kLongestStart)
        os::sleep_briefly();
      device_.lazy = cl_.status_of(event) == CL_QUEUED;
    }
    Stopwatch stopwatch(device_, event, began);
    stopwatch.check_queued();
    cl_->clFlush(queue_);
    device_.flushing_thread = 0;
    const cl_int status = stopwatch.await();
    cl_->clReleaseEvent(event);
    stuck_ = status > CL_COMPLETE;
    return status == CL_COMPLETE ? std::optional(stopwatch.round_trip()) : std::nullopt;
  }

  StagedDevice& device_;
  OwnCalls cl_;
  cl_context context_;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
  cl_kernel kernel_ = nullptr;
  bool stuck_ = false;
};

}  // namespace

LaunchCost launch_cost(StagedDevice& device, cl_command_queue queue, bool of_kernel) {
  const std::lock_guard guard(device.cost_mutex);
  if (const auto& known = of_kernel ? device.kernel_cost : device.marker_cost) return *known;
  const HostTime began = os::now();
  if (!device.marker_cost) {
    device.marker_cost = EmptyCommands(device, queue).measure().value_or(LaunchCost{});
  }
  if (of_kernel) {
    EmptyCommands commands(device, queue);
    device.kernel_cost =
        (commands.use_kernel() ? commands.measure() : std::nullopt).value_or(*device.marker_cost);
  }
  this_thread()->unbudgeted_time += os::now() - began;
  return of_kernel ? *device.kernel_cost : *device.marker_cost;
}

}  // namespace clwitness::layer::repair
