#include <atomic>
#include <thread>

#include "layer/opencl/capture/launch.h"

namespace clwitness::layer::capture {
namespace {

// Readers that were given up on, and still wait. The next would wait for the same thing.
std::atomic<int> stuck_readers{0};

// One snapshot's work, with references of its own to all that it uses.
class Reader {
 public:
  enum State : std::uint8_t { kBusy, kDone, kAbandoned };

  Reader(const Launch& launch, std::span<const cl_event> events)
      : driver_(*launch.queue->driver), queue_(launch.queue->handle), memory_(launch.memory) {
    events_.reserve(events.size());
    const OwnCalls cl(driver_);
    cl->clRetainCommandQueue(queue_);
    for_each_object(cl->clRetainMemObject);
    for (cl_event event : events) {
      if (event != nullptr && cl->clRetainEvent(event) == CL_SUCCESS) events_.push_back(event);
    }
  }

  void run() noexcept {
    try {
      wait_and_read();
    } catch (const std::bad_alloc&) {
      error = CL_OUT_OF_HOST_MEMORY;
    }
    release();
    if (state.exchange(kDone) == kAbandoned) --stuck_readers;
  }

  void release() const {
    if (exit_has_begun()) return;
    const OwnCalls cl(driver_);
    for (cl_event event : events_) cl->clReleaseEvent(event);
    for_each_object(cl->clReleaseMemObject);
    cl->clReleaseCommandQueue(queue_);
  }

  std::atomic<State> state{kBusy};
  std::atomic<HostTime> step_began{os::now()};  // the wait, or one read
  HostTime waited = 0;
  Contents contents;
  cl_int error = CL_SUCCESS;

 private:
  void for_each_object(decltype(&clRetainMemObject) function) const {
    for (const SavedMemory& memory : memory_) {
      if (memory.kind != SavedMemory::Kind::kSvm) function(static_cast<cl_mem>(memory.handle));
    }
  }

  void wait_and_read() {
    const OwnCalls cl(driver_);
    if (!events_.empty()) error = cl->clWaitForEvents(events_.size(), events_.data());
    if (error == CL_SUCCESS) error = cl->clFinish(queue_);
    waited = os::now() - step_began;
    for (const SavedMemory& memory : memory_) {
      step_began = os::now();
      if (error != CL_SUCCESS || state != kBusy) return;
      std::string& bytes = contents.emplace_back(memory.is_argument ? memory.size : 0, 0);
      if (memory.is_argument) error = read(cl, memory, bytes.data());
    }
  }

  cl_int read(const OwnCalls& cl, const SavedMemory& memory, char* into) const {
    constexpr std::size_t kOrigin[3] = {};
    if (memory.kind == SavedMemory::Kind::kSvm) {
      return cl->clEnqueueSVMMemcpy(queue_, CL_TRUE, into, memory.handle, memory.size, 0, {}, {});
    }
    const auto read_buffer = [&](cl_mem buffer) {
      return cl->clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, memory.size, into, 0, {}, {});
    };
    auto* object = static_cast<cl_mem>(memory.handle);
    const bool image = memory.kind == SavedMemory::Kind::kImage;
    const std::size_t* region = memory.region.data();
    if ((memory.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
      if (!image) return read_buffer(object);
      return cl->clEnqueueReadImage(queue_, object, CL_TRUE, kOrigin, region, 0, 0, into, 0, {},
                                    {});
    }
    // The host may not read it, but may read a copy.
    cl_int result = CL_SUCCESS;
    cl_context context = query_value<cl_context>(cl->clGetMemObjectInfo, object, CL_MEM_CONTEXT);
    cl_mem copy = cl->clCreateBuffer(context, CL_MEM_READ_WRITE, memory.size, nullptr, &result);
    if (copy == nullptr) return result;
    result =
        image ? cl->clEnqueueCopyImageToBuffer(queue_, object, copy, kOrigin, region, 0, 0, {}, {})
              : cl->clEnqueueCopyBuffer(queue_, object, copy, 0, 0, memory.size, 0, {}, {});
    if (result == CL_SUCCESS) result = cl->clFinish(queue_);
    if (result == CL_SUCCESS) result = read_buffer(copy);
    cl->clReleaseMemObject(copy);
    return result;
  }

  const Driver& driver_;
  cl_command_queue queue_;
  std::vector<SavedMemory> memory_;
  std::vector<cl_event> events_;
};

}  // namespace

Contents take_snapshot(Launch& launch, std::span<const cl_event> events) {
  const std::uint32_t seconds = recorder_settings().capture_wait;
  const std::string too_slow = "it, or work before it, had not ended after " +
                               std::to_string(seconds) + " s (CLWITNESS_CAPTURE_WAIT)";
  if (stuck_readers > 0) throw Refusal(too_slow);
  objects->hastened = true;
  const auto reader = std::make_shared<Reader>(launch, events);
  std::thread thread;
  try {
    thread = std::thread([reader] { reader->run(); });
  } catch (const std::exception&) {
    reader->release();
    throw Refusal("no thread could be started");
  }
  const HostTime patience = 1000 * kMillisecond * seconds;
  while (reader->state == Reader::kBusy && os::now() < reader->step_began + patience) {
    os::sleep_briefly();
  }
  if (reader->state.exchange(Reader::kAbandoned) == Reader::kBusy) {
    ++stuck_readers;
    thread.detach();
    throw Refusal(too_slow);
  }
  thread.join();
  launch.wait = reader->waited;
  if (reader->error == CL_SUCCESS) return std::move(reader->contents);
  throw Refusal("waiting for its data, or reading it, gave OpenCL error " +
                std::to_string(reader->error));
}

}  // namespace clwitness::layer::capture
