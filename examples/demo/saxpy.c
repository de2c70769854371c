// An ordinary OpenCL program: it computes y += a * x many times and prints what the driver says
// the kernel took. It knows nothing of clwitness.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kElements = 1 << 18, kRounds = 50 };

static const char* source =
    "kernel void saxpy(float a, global const float* x, global float* y) {"
    "  size_t i = get_global_id(0);"
    "  y[i] += a * x[i];"
    "}";

static void require(cl_int error, const char* what) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "saxpy: %s failed with OpenCL error %d\n", what, error);
  exit(1);
}

static cl_kernel build_kernel(cl_context context) {
  cl_int error;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  require(error, "creating the program");
  require(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the program");
  cl_kernel kernel = clCreateKernel(program, "saxpy", &error);
  require(error, "creating the kernel");
  clReleaseProgram(program);
  return kernel;
}

static cl_mem upload(cl_context context, cl_command_queue queue, const float* values) {
  const size_t size = kElements * sizeof *values;
  cl_int error;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &error);
  require(error, "creating a buffer");
  require(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, values, 0, NULL, NULL), "writing");
  return buffer;
}

static cl_ulong counter(cl_event event, cl_profiling_info name) {
  cl_ulong value = 0;
  require(clGetEventProfilingInfo(event, name, sizeof value, &value, NULL), "reading a counter");
  return value;
}

static cl_ulong time_kernel(cl_command_queue queue, cl_kernel kernel) {
  const size_t size = kElements;
  cl_event event;
  require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &event),
          "launching");
  require(clWaitForEvents(1, &event), "waiting");
  const cl_ulong start = counter(event, CL_PROFILING_COMMAND_START);
  const cl_ulong end = counter(event, CL_PROFILING_COMMAND_END);
  clReleaseEvent(event);
  return end - start;
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int error;
  require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  require(error, "creating a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error);
  require(error, "creating a queue");

  static float values[kElements];
  for (int i = 0; i < kElements; ++i) values[i] = 1;
  const float a = 2;
  cl_mem x = upload(context, queue, values);
  cl_mem y = upload(context, queue, values);
  cl_kernel kernel = build_kernel(context);
  require(clSetKernelArg(kernel, 0, sizeof a, &a), "setting a");
  require(clSetKernelArg(kernel, 1, sizeof x, &x), "setting x");
  require(clSetKernelArg(kernel, 2, sizeof y, &y), "setting y");

  cl_ulong total = 0;
  for (int round = 0; round < kRounds; ++round) total += time_kernel(queue, kernel);
  require(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
          "reading");
  printf("saxpy: y[0] = %g; the driver says that a kernel over %d floats takes %llu ns\n",
         values[0], kElements, (unsigned long long)(total / kRounds));

  clReleaseKernel(kernel);
  clReleaseMemObject(x);
  clReleaseMemObject(y);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
