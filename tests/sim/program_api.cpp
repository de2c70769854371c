// Programs and kernels. Nothing is compiled: a kernel is a name, a parameter list and a duration.

#include <algorithm>

#include "tests/sim/api.h"

namespace clwitness::sim {
namespace {

constexpr auto kNowhere = std::string::npos;

struct Signature {
  std::string name;
  std::vector<std::string> parameters;
};

std::vector<std::string> split_parameters(const std::string& text) {
  std::vector<std::string> parameters;
  if (text.find_first_not_of(" \t\n") == kNowhere || text == "void") return parameters;
  for (std::size_t begin = 0, end = 0; end != kNowhere; begin = end + 1) {
    end = text.find(',', begin);
    parameters.push_back(text.substr(begin, end - begin));
  }
  return parameters;
}

// Takes each `void NAME(...)` in the source for a kernel.
std::vector<Signature> find_kernels(const std::string& source) {
  std::vector<Signature> kernels;
  for (std::size_t at = source.find("void "); at != kNowhere; at = source.find("void ", at + 1)) {
    const std::size_t name = source.find_first_not_of(" \t\n", at + std::strlen("void"));
    const std::size_t open = source.find('(', at);
    const std::size_t close = source.find(')', open);
    if (close == kNowhere) break;
    kernels.push_back({source.substr(name, source.find_first_of(" \t\n(", name) - name),
                       split_parameters(source.substr(open + 1, close - open - 1))});
  }
  return kernels;
}

cl_program create_program(cl_context context, cl_uint count, const char** texts,
                          const std::size_t* lengths, cl_int* error) {
  if (count == 0 || !texts) return refused(CL_INVALID_VALUE, error);
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    const bool counted = lengths && lengths[index] > 0;
    source.append(texts[index], counted ? lengths[index] : std::strlen(texts[index]));
  }
  return created(new _cl_program{{}, context, std::move(source)}, error);
}

cl_int build_program(cl_program program, cl_uint /*count*/, const cl_device_id* /*devices*/,
                     const char* /*options*/, void (*callback)(cl_program, void*), void* data) {
  const bool broken = program->source.find("#error") != kNowhere;
  program->status = broken ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
  if (callback) callback(program, data);
  return broken ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

cl_int describe_program(cl_program program, cl_uint name, Info info) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return info.of<cl_uint>(program->references);
    case CL_PROGRAM_CONTEXT:
      return info.of(program->context.get());
    case CL_PROGRAM_NUM_DEVICES:
      return info.of<cl_uint>(program->context->devices.size());
    case CL_PROGRAM_DEVICES:
      return info.list(program->context->devices);
    case CL_PROGRAM_SOURCE:
      return info.text(program->source);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_build(cl_program program, cl_uint name, Info info) {
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return info.of(program->status.load());
    case CL_PROGRAM_BUILD_OPTIONS:
    case CL_PROGRAM_BUILD_LOG:
      return info.text("");
    default:
      return CL_INVALID_VALUE;
  }
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* error) {
  if (program->status != CL_BUILD_SUCCESS) return refused(CL_INVALID_PROGRAM_EXECUTABLE, error);
  if (!name) return refused(CL_INVALID_VALUE, error);
  for (Signature& signature : find_kernels(program->source)) {
    if (signature.name != name) continue;
    return created(new _cl_kernel{{}, program, name, std::move(signature.parameters)}, error);
  }
  return refused(CL_INVALID_KERNEL_NAME, error);
}

cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const std::vector<Signature> signatures = find_kernels(program->source);
  if (kernels && room < signatures.size()) return CL_INVALID_VALUE;
  if (count) *count = signatures.size();
  cl_int result = CL_SUCCESS;
  for (std::size_t index = 0; kernels && index < signatures.size(); ++index) {
    kernels[index] = create_kernel(program, signatures[index].name.c_str(), &result);
  }
  return result;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  if (index >= kernel->parameters.size()) return CL_INVALID_ARG_INDEX;
  if (value && size == sizeof(cl_uint) && kernel->parameters[index].find("float") == kNowhere) {
    std::memcpy(&kernel->integers[index], value, size);
  }
  return CL_SUCCESS;
}

cl_int describe_kernel(cl_kernel kernel, cl_uint name, Info info) {
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
      return info.text(kernel->name);
    case CL_KERNEL_NUM_ARGS:
      return info.of<cl_uint>(kernel->parameters.size());
    case CL_KERNEL_REFERENCE_COUNT:
      return info.of<cl_uint>(kernel->references);
    case CL_KERNEL_CONTEXT:
      return info.of(kernel->program->context.get());
    case CL_KERNEL_PROGRAM:
      return info.of(kernel->program.get());
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_work_group(cl_uint name, Info info) {
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return info.of<std::size_t>(1024);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return info.of<std::size_t>(32);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int launch(cl_command_type type, cl_command_queue queue, cl_kernel kernel,
              const Events& events) {
  if (!kernel) return CL_INVALID_KERNEL;
  const DeviceScript& script = queue->device->state.script;
  const bool first = !kernel->launched.exchange(true);
  return enqueue(queue,
                 {.type = type,
                  .duration = kernel_duration(queue->device, kernel),
                  .preparation = first ? static_cast<Moment>(script.first_launch) : 0},
                 events);
}

void add_kernel_api(cl_icd_dispatch& table) {
  table.clCreateKernel = create_kernel;
  table.clCreateKernelsInProgram = create_all_kernels;
  table.clCloneKernel = [](cl_kernel kernel, cl_int* error) {
    return created(
        new _cl_kernel{{}, kernel->program, kernel->name, kernel->parameters, kernel->integers},
        error);
  };
  table.clRetainKernel = retain;
  table.clReleaseKernel = release;
  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* pointer) {
    return set_argument(kernel, index, sizeof pointer, &pointer);
  };
  table.clGetKernelInfo = get_info<describe_kernel>;
  table.clGetKernelArgInfo = [](auto...) { return CL_KERNEL_ARG_INFO_NOT_AVAILABLE; };
  table.clGetKernelWorkGroupInfo = [](cl_kernel, cl_device_id, cl_uint name, auto... info) {
    return describe_work_group(name, {info...});
  };
  table.clEnqueueNDRangeKernel = [](auto queue, auto kernel, cl_uint dimensions, auto, auto, auto,
                                    auto... events) {
    if (dimensions < 1 || dimensions > 3) return CL_INVALID_WORK_DIMENSION;
    return launch(CL_COMMAND_NDRANGE_KERNEL, queue, kernel, {events...});
  };
  table.clEnqueueTask = [](auto queue, auto kernel, auto... events) {
    return launch(CL_COMMAND_TASK, queue, kernel, {events...});
  };
  table.clEnqueueNativeKernel = [](auto...) { return CL_INVALID_OPERATION; };
}

}  // namespace

Number kernel_duration(cl_device_id device, cl_kernel kernel) {
  const cl_uint units = kernel->integers.empty() ? 0 : kernel->integers.begin()->second;
  return device->state.script.kernel_base + device->state.script.kernel_unit * units;
}

void add_program_api(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = create_program;
  table.clBuildProgram = build_program;
  table.clRetainProgram = retain;
  table.clReleaseProgram = release;
  table.clGetProgramInfo = get_info<describe_program>;
  table.clGetProgramBuildInfo = [](cl_program program, cl_device_id, cl_uint name, auto... info) {
    return describe_build(program, name, {info...});
  };
  table.clUnloadPlatformCompiler = [](cl_platform_id) { return CL_SUCCESS; };
  add_kernel_api(table);
}

}  // namespace clwitness::sim
