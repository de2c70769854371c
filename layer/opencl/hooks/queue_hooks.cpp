#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/bodies.h"

namespace clwitness::layer {
namespace {

constexpr cl_command_queue_properties kProfilingBit = CL_QUEUE_PROFILING_ENABLE;

using CreateFromList = decltype(&clCreateCommandQueueWithProperties);

// A list of properties, and a copy that also asks for profiling.
class PropertyList {
 public:
  PropertyList(CreateFromList creator, const cl_queue_properties* list)
      : creator_(creator), list_(list) {
    std::size_t bits_at = 0;
    for (; list != nullptr && length_ < kLongest && list[length_] != 0; length_ += 2) {
      forced_[length_] = list[length_];
      forced_[length_ + 1] = list[length_ + 1];
      if (list[length_] == CL_QUEUE_PROPERTIES) bits_at = length_ + 1;
    }
    if (bits_at == 0) {
      forced_[length_] = CL_QUEUE_PROPERTIES;
      bits_at = length_ + 1;
    }
    bits_ = forced_[bits_at];
    forced_[bits_at] |= kProfilingBit;
  }

  bool fits() const { return length_ < kLongest; }
  cl_command_queue_properties bits() const { return bits_; }
  const cl_queue_properties* forced() const { return forced_.data(); }
  void keep_original(QueueSetup& setup) const {
    setup.original.creator = creator_;
    if (list_ != nullptr) setup.original.list.assign(list_, list_ + length_ + 1);
  }

 private:
  static constexpr std::size_t kLongest = 64;

  CreateFromList creator_;
  const cl_queue_properties* list_;
  std::size_t length_ = 0;
  cl_command_queue_properties bits_ = 0;
  std::array<cl_queue_properties, kLongest + 3> forced_{};
};

// The error for the flag alone. A refusal that depends on the program's other properties, which
// need not be valid, says nothing against the driver.
cl_int refusal_of_flag(const cl_icd_dispatch& next, cl_context context, cl_device_id device) {
  cl_int error = CL_SUCCESS;
  cl_command_queue plain = next.clCreateCommandQueue(context, device, kProfilingBit, &error);
  if (plain != nullptr) next.clReleaseCommandQueue(plain);
  return error;
}

// `create(force, error_out)` forwards the call, with the profiling flag or as it was given.
template <typename Create>
cl_command_queue create_profiled_queue(Call& call, cl_context context, cl_device_id device,
                                       cl_command_queue_properties properties,
                                       const PropertyList* list, cl_int* error_out, Create create) {
  // No host command goes to such a queue, and a driver may hand out the same one twice.
  if ((properties & CL_QUEUE_ON_DEVICE) != 0) {
    cl_command_queue handle = create(false, error_out);
    call.record([&] {
      collect_before_reuse(call.thread(), handle);
      forget_queue(handle);
    });
    return handle;
  }

  // Forced even once the recording has stopped, because a command buffer can demand that the queue
  // it runs on is like the one it was made for.
  Profiling profiling = (properties & kProfilingBit) != 0 ? Profiling::kAsked : Profiling::kOff;
  cl_command_queue handle = nullptr;
  const bool may_force =
      call.thread().recording.settings.budget != 0 && (properties & QueueState::kRecordable) == 0;
  if (profiling == Profiling::kOff && may_force && (list == nullptr || list->fits())) {
    cl_int error = CL_SUCCESS;
    handle = create(true, &error);
    profiling = handle != nullptr ? Profiling::kForced : Profiling::kRefused;
    if (handle != nullptr && error_out != nullptr) *error_out = error;
  }
  if (handle == nullptr) handle = create(false, error_out);
  if (handle == nullptr) return nullptr;

  call.record([&] {
    QueueSetup setup{&call.driver(), &learn_device(call.driver(), device), properties, profiling};
    if (profiling == Profiling::kRefused) {
      setup.refusal = refusal_of_flag(call.next(), context, device);
      if (setup.refusal == CL_SUCCESS) setup.profiling = Profiling::kOff;
    }
    if (list != nullptr && profiling == Profiling::kForced) list->keep_original(setup);
    call.thread().last_queue_profiling = setup.profiling;
    collect_before_reuse(call.thread(), handle);
    Queue& queue = register_queue(call.thread(), handle, std::move(setup));
    sample_timer(call.thread(), call.driver(), *queue.device);
  });
  return handle;
}

// A queue as the program asked for it; null when none can be made.
cl_command_queue make_twin(Call& call, const Queue& queue) {
  // Making a queue from inside a callback is undefined, and another loader may be gone.
  if (call.in_callback() || queue.driver != &call.driver()) return nullptr;
  const auto context = query_value<cl_context>(call.next().clGetCommandQueueInfo,
                                               queue.handle.load(), CL_QUEUE_CONTEXT);
  const auto* list = queue.original.list.empty() ? nullptr : queue.original.list.data();
  return context != nullptr ? queue.original.creator(context, queue.device->handle, list, nullptr)
                            : nullptr;
}

// Drivers do not all hand back the list as it was given, so a twin of the queue is asked.
cl_int get_property_list(Call& call, decltype(&clGetCommandQueueInfo) real, const Queue& queue,
                         std::size_t room, void* value, std::size_t* size) {
  constexpr cl_command_queue_info kName = CL_QUEUE_PROPERTIES_ARRAY;
  std::size_t forced_size = 0;
  const cl_int supported = call.forward(real, queue.handle.load(), kName, 0, nullptr, &forced_size);
  if (supported != CL_SUCCESS) return supported;
  if (cl_command_queue twin = make_twin(call, queue)) {
    const cl_int result = call.forward(real, twin, kName, room, value, size);
    call.next().clReleaseCommandQueue(twin);
    return result;
  }

  const std::span list(queue.original.list);
  if (value != nullptr && room < list.size_bytes()) return CL_INVALID_VALUE;
  if (value != nullptr && !list.empty()) std::memcpy(value, list.data(), list.size_bytes());
  if (size != nullptr) *size = list.size_bytes();
  return CL_SUCCESS;
}

void change_properties(Queue& queue, cl_command_queue_properties properties, bool enable) {
  static Lock lock;
  const Locked locked(lock);
  const auto now = enable ? queue.properties |= properties : queue.properties &= ~properties;
  if ((now & kProfilingBit) != 0) {
    queue.profiling = Profiling::kAsked;
  } else if (queue.profiled()) {
    queue.profiling = Profiling::kForced;
  }
}

// Adds `step` unless the program holds no reference. Returns the count from before.
std::uint32_t count_reference(Queue* queue, int step) {
  std::uint32_t count = queue != nullptr ? queue->references.load() : 0;
  while (count != 0 && !queue->references.compare_exchange_weak(count, count + step)) {
  }
  return count;
}

}  // namespace

cl_command_queue create_queue(Call& call, decltype(&clCreateCommandQueue) real, cl_context context,
                              cl_device_id device, cl_command_queue_properties properties,
                              cl_int* error_out) {
  return create_profiled_queue(
      call, context, device, properties, nullptr, error_out, [&](bool force, cl_int* error) {
        return call.forward(real, context, device, properties | (force ? kProfilingBit : 0), error);
      });
}

cl_command_queue create_queue_from_list(Call& call,
                                        decltype(&clCreateCommandQueueWithProperties) real,
                                        cl_context context, cl_device_id device,
                                        const cl_queue_properties* list, cl_int* error_out) {
  const PropertyList properties(real, list);
  return create_profiled_queue(call, context, device, properties.bits(), &properties, error_out,
                               [&](bool force, cl_int* error) {
                                 return call.forward(real, context, device,
                                                     force ? properties.forced() : list, error);
                               });
}

cl_int retain_queue(Call& call, decltype(&clRetainCommandQueue) real, cl_command_queue handle) {
  count_reference(find_queue(handle), 1);
  return call.forward(real, handle);
}

cl_int release_queue(Call& call, decltype(&clReleaseCommandQueue) real, cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  const bool last = count_reference(queue, -1) == 1;
  const cl_int result = call.forward(real, handle);
  if (!last) return result;
  call.record([&] {
    collect_after_release(call.thread(), *queue);
    retire_queue(*queue);
  });
  return result;
}

cl_int get_queue_info(Call& call, decltype(&clGetCommandQueueInfo) real, cl_command_queue handle,
                      cl_command_queue_info name, std::size_t room, void* value,
                      std::size_t* size) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr) return call.forward(real, handle, name, room, value, size);
  if (name == CL_QUEUE_PROPERTIES_ARRAY && queue->original.creator != nullptr) {
    return get_property_list(call, real, *queue, room, value, size);
  }
  if (name == CL_QUEUE_REFERENCE_COUNT) call.record([&] { collect_queue(call.thread(), *queue); });

  const cl_int result = call.forward(real, handle, name, room, value, size);
  if (result == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && queue->forced() && value != nullptr &&
      room >= sizeof(cl_bitfield)) {
    store(value, load<cl_bitfield>(value) & ~kProfilingBit);
  }
  return result;
}

cl_int set_queue_property(Call& call, decltype(&clSetCommandQueueProperty) real,
                          cl_command_queue handle, cl_command_queue_properties properties,
                          cl_bool enable, cl_command_queue_properties* old_properties) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr) return call.forward(real, handle, properties, enable, old_properties);

  // Profiling is never really turned off. A driver that leaves `old` alone ignores this call.
  constexpr cl_command_queue_properties kUntouched = ~cl_command_queue_properties{0};
  cl_command_queue_properties old = kUntouched;
  const bool keep_profiling = enable == CL_FALSE && queue->profiled();
  const cl_int result =
      call.forward(real, handle, properties & ~(keep_profiling ? kProfilingBit : 0), enable, &old);
  if (old == kUntouched) return result;
  if (old_properties != nullptr) *old_properties = old & ~(queue->forced() ? kProfilingBit : 0);
  if (result != CL_SUCCESS) return result;

  call.record([&] {
    change_properties(*queue, properties, enable != CL_FALSE);
    call.thread().define(*queue);
  });
  return result;
}

}  // namespace clwitness::layer
