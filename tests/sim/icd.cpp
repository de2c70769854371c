// The driver's one export, and the functions that are reached through it by name.

#include <map>

#include "layer/opencl/dispatch_functions.h"
#include "tests/sim/api.h"

namespace clwitness::sim {
namespace {

// Declared here because the extension's types differ between releases of the headers.
struct CommandBuffer : Object {
  Held<cl_command_queue> queue;
  bool several_queues = false;
  Number duration = 50'000;
};

cl_int list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (platforms && room > 0) *platforms = the_platform();
  if (count) *count = 1;
  return CL_SUCCESS;
}

cl_int enqueue_usm_memcpy(cl_command_queue queue, cl_bool blocking, void* target,
                          const void* source, std::size_t size, cl_uint count,
                          const cl_event* wait_list, cl_event* event) {
  return enqueue_memcpy(kUsmMemcpyCommand, queue, blocking, target, source, size,
                        {count, wait_list, event});
}

CommandBuffer* create_command_buffer(cl_uint count, const cl_command_queue* queues,
                                     const cl_ulong* /*properties*/, cl_int* error) {
  if (count == 0 || !queues) return refused(CL_INVALID_VALUE, error);
  return created(new CommandBuffer{{}, queues[0], count > 1}, error);
}

CommandBuffer* remap_command_buffer(const CommandBuffer* original, cl_bool /*automatic*/,
                                    cl_uint count, const cl_command_queue* queues) {
  return new CommandBuffer{{}, queues[0], count > 1, original->duration};
}

cl_int suggest_local_size(cl_command_queue /*queue*/, cl_kernel /*kernel*/, cl_uint dimensions,
                          const std::size_t* /*offset*/, const std::size_t* /*global_size*/,
                          std::size_t* local_size) {
  for (cl_uint i = 0; i < dimensions; ++i) local_size[i] = i == 0 ? 64 : 1;
  return CL_SUCCESS;
}

// The parameters after the kernel are not read.
cl_int record_kernel(CommandBuffer* buffer, cl_command_queue /*queue*/,
                     const cl_ulong* /*properties*/, cl_kernel kernel) {
  buffer->duration += kernel_duration(buffer->queue->device, kernel);
  return CL_SUCCESS;
}

cl_int finalize_command_buffer(CommandBuffer* /*buffer*/) { return CL_SUCCESS; }

cl_int enqueue_command_buffer(cl_uint queue_count, cl_command_queue* queues, CommandBuffer* buffer,
                              cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue_count > 0 ? queues[0] : buffer->queue.get(),
                 {.type = kCommandBufferCommand,
                  .duration = buffer->duration,
                  .on_host_clock = buffer->several_queues},
                 {count, wait_list, event});
}

cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  table.clGetPlatformIDs = list_platforms;
  table.clGetExtensionFunctionAddress = [](const char* name) { return extension_function(name); };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return extension_function(name);
  };
  add_platform_api(table);
  add_queue_api(table);
  add_memory_api(table);
  add_program_api(table);
  add_transfer_api(table);
  return table;
}

template <typename Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

// Apart from the real table, so that a shim which patches that does not get its hooks back.
const cl_icd_dispatch& unpatched_table() {
  static const cl_icd_dispatch table = make_table();
  return table;
}

void* core_function(cl_platform_id /*platform*/, const char* name) {
#define CLWITNESS_MATCH(function, arity) \
  if (std::strcmp(name, #function) == 0) return address_of(unpatched_table().function);
  CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_MATCH)
#undef CLWITNESS_MATCH
  return std::strcmp(name, CLWITNESS_NEWEST_FUNCTION) == 0 ? address_of(suggest_local_size)
                                                           : nullptr;
}

cl_int set_loader_data(cl_platform_id platform, void* data) {
  loader_data = platform->dispatch_data = data;
  for (cl_device_id device : platform->devices) device->dispatch_data = data;
  return CL_SUCCESS;
}

}  // namespace

cl_icd_dispatch& dispatch_table() {
  // With room for the slot of OpenCL 3.1.
  static std::array<cl_icd_dispatch, 2> tables = {make_table()};
  return tables[0];
}

void leave_dispatch_to_loader() {
  constexpr auto kTag = static_cast<std::uintptr_t>(0x4F50454E434C3331);
  cl_icd_dispatch& table = dispatch_table();
  table = {};
  std::memcpy(&table.clGetPlatformIDs, &kTag, sizeof kTag);
  std::memcpy(&table.clUnloadCompiler, &kTag, sizeof kTag);
}

void* extension_function(std::string_view name) {
  if (the_platform()->devices[0]->state.script.icd2) {
    if (name == "clIcdGetFunctionAddressForPlatformKHR") return address_of(core_function);
    if (name == "clIcdSetPlatformDispatchDataKHR") return address_of(set_loader_data);
  }
  const cl_icd_dispatch& unpatched = unpatched_table();
  const std::map<std::string_view, void*> functions = {
      {"clIcdGetPlatformIDsKHR", address_of(list_platforms)},
      {"clGetPlatformInfo", address_of(unpatched.clGetPlatformInfo)},
      {"clCreateCommandQueueWithPropertiesKHR",
       address_of(unpatched.clCreateCommandQueueWithProperties)},
      {"clEnqueueMemcpyINTEL", address_of(enqueue_usm_memcpy)},
      {"clCreateCommandBufferKHR", address_of(create_command_buffer)},
      {"clRemapCommandBufferKHR", address_of(remap_command_buffer)},
      {"clCommandNDRangeKernelKHR", address_of(record_kernel)},
      {"clFinalizeCommandBufferKHR", address_of(finalize_command_buffer)},
      {"clRetainCommandBufferKHR", address_of(retain<CommandBuffer*>)},
      {"clReleaseCommandBufferKHR", address_of(release<CommandBuffer*>)},
      {"clEnqueueCommandBufferKHR", address_of(enqueue_command_buffer)},
  };
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

}  // namespace clwitness::sim

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return clwitness::sim::extension_function(name);
}
