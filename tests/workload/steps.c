#include "tests/workload/steps.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

// Declared here because the headers' names for these differ between releases.
typedef void* (*CreateCommandBuffer)(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*);
typedef cl_int (*UseCommandBuffer)(void*);
typedef cl_int (*EnqueueCommandBuffer)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*,
                                       cl_event*);

static cl_command_queue main_queue(const struct Worker* worker) {
  return worker->queues[kMainQueue];
}

static void wait_and_release(cl_event event) {
  REQUIRE(clWaitForEvents(1, &event));
  REQUIRE(clReleaseEvent(event));
}

static cl_event new_user_event(const struct Worker* worker) {
  cl_int error = CL_SUCCESS;
  cl_event event = clCreateUserEvent(worker->context, &error);
  require(error, "clCreateUserEvent");
  return event;
}

// Errors are ignored, as in the programs that these steps imitate.
static void read_times(cl_event event) {
  cl_ulong time = 0;
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof time, &time, NULL);
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
}

static void run_kernel(struct Worker* worker) {
  launch(worker, kMainQueue, NULL, NULL);
  REQUIRE(clFinish(main_queue(worker)));
}

static void run_kernels(struct Worker* worker) {
  for (long count = 1; count < worker->options->burst; ++count) {
    launch(worker, kMainQueue, NULL, NULL);
  }
  run_kernel(worker);
}

static void run_writes(struct Worker* worker) {
  for (long count = 0; count < worker->options->burst; ++count) {
    write_async(worker, kMainQueue, NULL, NULL);
  }
  REQUIRE(clFinish(main_queue(worker)));
}

static void run_transfers(struct Worker* worker) {
  cl_command_queue queue = main_queue(worker);
  const cl_mem* buffers = worker->buffers;
  const size_t bytes = worker->options->bytes;
  const cl_uint pattern = 7;
  cl_int error = CL_SUCCESS;
  REQUIRE(
      clEnqueueFillBuffer(queue, buffers[0], &pattern, sizeof pattern, 0, bytes, 0, NULL, NULL));
  REQUIRE(clEnqueueCopyBuffer(queue, buffers[0], buffers[1], 0, 0, bytes, 0, NULL, NULL));
  void* mapped =
      clEnqueueMapBuffer(queue, buffers[1], CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL, NULL, &error);
  require(error, "clEnqueueMapBuffer");
  REQUIRE(clEnqueueUnmapMemObject(queue, buffers[1], mapped, 0, NULL, NULL));
  REQUIRE(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, worker->host, 0, NULL, NULL));
  REQUIRE(clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, bytes, worker->host, 0, NULL, NULL));
  REQUIRE(clFinish(queue));
}

static void run_migration(struct Worker* worker) {
  REQUIRE(clEnqueueMigrateMemObjects(main_queue(worker), 1, worker->buffers, 0, 0, NULL, NULL));
  REQUIRE(clFinish(main_queue(worker)));
}

static void run_markers(struct Worker* worker) {
  cl_command_queue queue = main_queue(worker);
  REQUIRE(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
  launch(worker, kMainQueue, NULL, NULL);
  REQUIRE(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
  launch(worker, kMainQueue, NULL, NULL);
  REQUIRE(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
  REQUIRE(clFinish(queue));
}

static void run_wait_list(struct Worker* worker) {
  cl_event first = NULL;
  launch(worker, kMainQueue, NULL, &first);
  launch(worker, kSideQueue, first, NULL);
  finish_all(worker);
  REQUIRE(clReleaseEvent(first));
}

static void run_unordered(struct Worker* worker) {
  cl_command_queue queue = worker->queues[kUnorderedQueue];
  launch(worker, kUnorderedQueue, NULL, NULL);
  write_async(worker, kUnorderedQueue, NULL, NULL);
  REQUIRE(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
  launch(worker, kUnorderedQueue, NULL, NULL);
  REQUIRE(clFinish(queue));
}

static void run_gate(struct Worker* worker) {
  cl_event gate = new_user_event(worker);
  launch(worker, kMainQueue, gate, NULL);
  write_async(worker, kMainQueue, NULL, NULL);
  sleep_us(worker->options->pause_us);
  REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));
  REQUIRE(clFinish(main_queue(worker)));
  REQUIRE(clReleaseEvent(gate));
}

static void run_two_barriers(struct Worker* worker) {
  cl_event gate = new_user_event(worker);
  cl_event events[2] = {NULL, NULL};
  launch(worker, kMainQueue, gate, &events[0]);
  launch(worker, kSideQueue, NULL, &events[1]);
  for (int index = 0; index < 2; ++index) {
    REQUIRE(clEnqueueBarrierWithWaitList(worker->queues[kUnorderedQueue], 1, &events[index], NULL));
  }
  launch(worker, kUnorderedQueue, NULL, NULL);
  sleep_us(worker->options->pause_us);
  REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));
  finish_all(worker);
  REQUIRE(clReleaseEvent(gate));
  for (int index = 0; index < 2; ++index) REQUIRE(clReleaseEvent(events[index]));
}

static void run_cancel(struct Worker* worker) {
  cl_event gate = new_user_event(worker);
  launch(worker, kSideQueue, gate, NULL);
  REQUIRE(clSetUserEventStatus(gate, -1));
  clFinish(worker->queues[kSideQueue]);
  REQUIRE(clReleaseEvent(gate));
}

static void run_late_wait(struct Worker* worker) {
  launch(worker, kMainQueue, NULL, NULL);
  REQUIRE(clFlush(main_queue(worker)));
  sleep_us(worker->options->pause_us);
  REQUIRE(clFinish(main_queue(worker)));
}

static void run_poll(struct Worker* worker) {
  cl_event event = NULL;
  launch(worker, kMainQueue, NULL, &event);
  REQUIRE(clFlush(main_queue(worker)));
  poll_until_done(event);
  REQUIRE(clReleaseEvent(event));
}

static void post_semaphore(cl_event event, cl_int status, void* semaphore) {
  (void)event, (void)status;
  sem_post(semaphore);
}

static void run_callback(struct Worker* worker) {
  sem_t called;
  sem_init(&called, 0, 0);
  cl_event event = NULL;
  launch(worker, kMainQueue, NULL, &event);
  REQUIRE(clSetEventCallback(event, CL_COMPLETE, post_semaphore, &called));
  REQUIRE(clFlush(main_queue(worker)));
  sem_wait(&called);
  sem_destroy(&called);
  REQUIRE(clReleaseEvent(event));
}

static void run_svm(struct Worker* worker) {
  cl_command_queue queue = main_queue(worker);
  const size_t bytes = worker->options->bytes;
  void* block = clSVMAlloc(worker->context, CL_MEM_READ_WRITE, bytes, 0);
  REQUIRE(clEnqueueSVMMemcpy(queue, CL_FALSE, block, worker->host, bytes, 0, NULL, NULL));
  REQUIRE(clEnqueueSVMFree(queue, 1, &block, NULL, NULL, 0, NULL, NULL));
  REQUIRE(clFinish(queue));
}

static void* extension(const struct Worker* worker, const char* name) {
  void* function = clGetExtensionFunctionAddressForPlatform(worker->platform, name);
  require(function ? CL_SUCCESS : CL_INVALID_OPERATION, name);
  return function;
}

static void run_command_buffers(struct Worker* worker) {
  const CreateCommandBuffer create = extension(worker, "clCreateCommandBufferKHR");
  const UseCommandBuffer finalize = extension(worker, "clFinalizeCommandBufferKHR");
  const EnqueueCommandBuffer enqueue = extension(worker, "clEnqueueCommandBufferKHR");
  const UseCommandBuffer release = extension(worker, "clReleaseCommandBufferKHR");
  for (cl_uint queues = 1; queues <= 2; ++queues) {
    cl_int error = CL_SUCCESS;
    void* buffer = create(queues, worker->queues, NULL, &error);
    require(error, "clCreateCommandBufferKHR");
    REQUIRE(finalize(buffer));
    REQUIRE(enqueue(0, NULL, buffer, 0, NULL, NULL));
    launch(worker, kMainQueue, NULL, NULL);
    finish_all(worker);
    REQUIRE(release(buffer));
  }
}

static void run_timer(struct Worker* worker) {
  cl_ulong device_time = 0;
  cl_ulong host_time = 0;
  REQUIRE(clGetDeviceAndHostTimer(worker->device, &device_time, &host_time));
}

static void run_read_times(struct Worker* worker) {
  cl_event event = NULL;
  launch(worker, kMainQueue, NULL, &event);
  REQUIRE(clWaitForEvents(1, &event));
  read_times(event);
  REQUIRE(clReleaseEvent(event));
}

static void run_read_early(struct Worker* worker) {
  cl_event gate = new_user_event(worker);
  cl_event event = NULL;
  launch(worker, kMainQueue, gate, &event);
  read_times(event);
  REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));
  REQUIRE(clReleaseEvent(gate));
  wait_and_release(event);
}

static void run_kernels_with_events(struct Worker* worker, long first_read) {
  const long count = worker->options->burst;
  cl_event* events = calloc(count, sizeof(cl_event));
  for (long index = 0; index < count; ++index) launch(worker, kMainQueue, NULL, &events[index]);
  REQUIRE(clFinish(main_queue(worker)));
  for (long index = 0; index < count; ++index) {
    if (index >= first_read) read_times(events[index]);
    REQUIRE(clReleaseEvent(events[index]));
  }
  free(events);
}

static void run_read_last(struct Worker* worker) {
  run_kernels_with_events(worker, worker->options->burst - 1);
}

static void run_read_all(struct Worker* worker) { run_kernels_with_events(worker, 0); }

static void run_die(struct Worker* worker) {
  (void)worker;
  raise(SIGKILL);
}

const struct Step kSteps[] = {
    {"kernel", run_kernel, true, "one kernel, then a finish"},
    {"kernels", run_kernels, true, "a burst of kernels"},
    {"writes", run_writes, true, "a burst of non-blocking writes"},
    {"transfers", run_transfers, true, "fill, copy, map, unmap, blocking read and write"},
    {"migration", run_migration, true, "a migration"},
    {"markers", run_markers, true, "kernels between markers and a barrier"},
    {"wait-list", run_wait_list, true, "a kernel that waits for one on another queue"},
    {"unordered", run_unordered, true, "an out-of-order queue with a barrier"},
    {"gate", run_gate, true, "commands that a user event holds for one pause"},
    {"two-barriers", run_two_barriers, false, "a kernel behind a held barrier and a free one"},
    {"cancel", run_cancel, false, "a kernel whose user event fails"},
    {"late-wait", run_late_wait, false, "a kernel, a pause, then a finish"},
    {"poll", run_poll, false, "a kernel whose status is polled"},
    {"callback", run_callback, false, "a kernel that is awaited through its callback"},
    {"svm", run_svm, false, "an SVM copy and free"},
    {"command-buffers", run_command_buffers, false, "command buffers on one queue and on two"},
    {"timer", run_timer, false, "clGetDeviceAndHostTimer"},
    {"read-times", run_read_times, false, "a kernel whose times are read"},
    {"read-early", run_read_early, false, "the same before it has run"},
    {"read-last", run_read_last, false, "a burst of kernels; only the last one's times are read"},
    {"read-all", run_read_all, false, "a burst of kernels whose times are all read"},
    {"die", run_die, false, "SIGKILL"},
    {"random", run_random_graph, false, "a random graph of commands and waits on all queues"},
    {NULL},
};
