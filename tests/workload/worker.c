#include "tests/workload/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kPollPauseUs = 100 };

static const char* spin_source =
    "kernel void spin(global uint* out, uint iterations) {\n"
    "  uint x = 1;\n"
    "  for (uint i = 0; i < iterations; ++i) x = (x ^ (x >> 7)) * 1664525u + i;\n"
    "  *out = x;\n"
    "}\n";

void require(cl_int result, const char* call) {
  if (result == CL_SUCCESS) return;
  fprintf(stderr, "workload: %s gave %d\n", call, result);
  exit(1);
}

void sleep_us(long microseconds) {
  const struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
  if (microseconds > 0) nanosleep(&time, NULL);
}

static void open_context(struct Worker* worker) {
  cl_int error = CL_SUCCESS;
  worker->context = clCreateContext(NULL, 1, &worker->device, NULL, NULL, &error);
  require(error, "clCreateContext");
  worker->program = clCreateProgramWithSource(worker->context, 1, &spin_source, NULL, &error);
  require(error, "clCreateProgramWithSource");
  REQUIRE(clBuildProgram(worker->program, 0, NULL, "", NULL, NULL));
}

static cl_command_queue open_queue(const struct Worker* worker, bool in_order) {
  cl_command_queue_properties wanted = 0;
  if (!in_order) {
    REQUIRE(
        clGetDeviceInfo(worker->device, CL_DEVICE_QUEUE_PROPERTIES, sizeof wanted, &wanted, NULL));
    wanted &= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  }
  if (worker->options->profile) wanted |= CL_QUEUE_PROFILING_ENABLE;
  cl_int error = CL_SUCCESS;
  cl_command_queue queue = clCreateCommandQueue(worker->context, worker->device, wanted, &error);
  require(error, "clCreateCommandQueue");
  return queue;
}

void open_worker(struct Worker* worker, const struct Worker* sibling) {
  if (sibling) {
    REQUIRE(clRetainContext(worker->context = sibling->context));
    REQUIRE(clRetainProgram(worker->program = sibling->program));
  } else {
    open_context(worker);
  }
  for (int queue = 0; queue < kQueueCount; ++queue) {
    if (sibling && worker->options->share) {
      REQUIRE(clRetainCommandQueue(worker->queues[queue] = sibling->queues[queue]));
    } else {
      worker->queues[queue] = open_queue(worker, queue != kUnorderedQueue);
    }
  }

  const size_t bytes = worker->options->bytes;
  cl_int error = CL_SUCCESS;
  worker->host = calloc(bytes, 1);
  for (int buffer = 0; buffer < 2; ++buffer) {
    const cl_mem_flags flags = buffer == 0 ? CL_MEM_READ_WRITE : CL_MEM_ALLOC_HOST_PTR;
    worker->buffers[buffer] = clCreateBuffer(worker->context, flags, bytes, NULL, &error);
    require(error, "clCreateBuffer");
  }
  worker->kernel = clCreateKernel(worker->program, "spin", &error);
  require(error, "clCreateKernel");
  const cl_uint iterations = worker->options->spin;
  REQUIRE(clSetKernelArg(worker->kernel, 0, sizeof(cl_mem), &worker->buffers[0]));
  REQUIRE(clSetKernelArg(worker->kernel, 1, sizeof iterations, &iterations));
}

void close_worker(struct Worker* worker) {
  REQUIRE(clReleaseKernel(worker->kernel));
  for (int buffer = 0; buffer < 2; ++buffer) REQUIRE(clReleaseMemObject(worker->buffers[buffer]));
  for (int queue = 0; queue < kQueueCount; ++queue) {
    REQUIRE(clReleaseCommandQueue(worker->queues[queue]));
  }
  REQUIRE(clReleaseProgram(worker->program));
  REQUIRE(clReleaseContext(worker->context));
  free(worker->host);
}

void finish_all(const struct Worker* worker) {
  for (int queue = 0; queue < kQueueCount; ++queue) REQUIRE(clFlush(worker->queues[queue]));
  for (int queue = 0; queue < kQueueCount; ++queue) REQUIRE(clFinish(worker->queues[queue]));
}

void launch(const struct Worker* worker, int queue, cl_event after, cl_event* event) {
  const size_t one = 1;
  REQUIRE(clEnqueueNDRangeKernel(worker->queues[queue], worker->kernel, 1, NULL, &one, NULL,
                                 after != NULL, after ? &after : NULL, event));
}

void write_async(const struct Worker* worker, int queue, cl_event after, cl_event* event) {
  REQUIRE(clEnqueueWriteBuffer(worker->queues[queue], worker->buffers[1], CL_FALSE, 0,
                               worker->options->bytes, worker->host, after != NULL,
                               after ? &after : NULL, event));
}

void poll_until_done(cl_event event) {
  for (cl_int status = CL_QUEUED;; sleep_us(kPollPauseUs)) {
    REQUIRE(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    if (status <= CL_COMPLETE) return;
  }
}
