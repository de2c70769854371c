#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <array>
#include <cstdio>
#include <cstdlib>

inline void require(cl_int result, const char* what) {
  if (result == CL_SUCCESS) return;
  std::fprintf(stderr, "%s failed with %d\n", what, result);
  std::exit(1);
}

// The first device of the first platform, with a buffer and a kernel that marks one of its cells.
struct Session {
  static constexpr std::size_t kCells = 4096;

  Session() {
    require(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
    cl_int result = CL_SUCCESS;
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &result);
    require(result, "clCreateContext");
    buffer = new_buffer();
    const char* source = "kernel void mark(global uint* cells, uint at) { cells[at] = at + 1; }";
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    require(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "clBuildProgram");
    kernel = new_kernel();
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(buffer);
    clReleaseContext(context);
  }

  cl_mem new_buffer() const {
    std::array<cl_uint, kCells> zeros{};
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros.data(), nullptr);
  }

  cl_kernel new_kernel() const {
    cl_kernel made = clCreateKernel(program, "mark", nullptr);
    const cl_uint cell = 0;
    require(clSetKernelArg(made, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
    require(clSetKernelArg(made, 1, sizeof cell, &cell), "clSetKernelArg");
    return made;
  }

  cl_command_queue new_queue(cl_command_queue_properties properties = 0) const {
    return clCreateCommandQueue(context, device, properties, nullptr);
  }

  cl_int launch(cl_command_queue queue, cl_event* event = nullptr, cl_event after = nullptr) const {
    const std::size_t one = 1;
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, after != nullptr,
                                  after != nullptr ? &after : nullptr, event);
  }

  // On a 1.x platform, a later function may crash or never return.
  bool has_version_2() const {
    std::array<char, 256> version{};
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, version.size(), version.data(), nullptr);
    return version[sizeof "OpenCL"] >= '2';
  }

  template <typename Function>
  Function extension(const char* name) const {
    return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_mem buffer = nullptr;
  cl_program program = nullptr;
  cl_kernel kernel = nullptr;
};

using CreateQueueFunction = cl_command_queue (*)(cl_context, cl_device_id, const cl_ulong*,
                                                 cl_int*);
