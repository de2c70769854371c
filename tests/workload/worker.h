#pragma once

#include <CL/cl.h>
#include <stdbool.h>

struct Options {
  long rounds;
  long pause_us;
  long spin;  // iterations of the kernel's loop
  long bytes;
  long burst;  // commands between two waits
  long threads;
  long seed;
  long barrier_lists;
  long profile;  // whether the program itself asks for profiling
  long share;    // whether a device's threads use the same queues
};

enum { kMainQueue, kSideQueue, kUnorderedQueue, kQueueCount };

// What one thread needs to drive one device.
struct Worker {
  const struct Options* options;
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_program program;
  cl_command_queue queues[kQueueCount];
  cl_kernel kernel;
  cl_mem buffers[2];
  char* host;
  unsigned random_state;
};

// `sibling` is an earlier worker on the same device, or null.
void open_worker(struct Worker* worker, const struct Worker* sibling);
void close_worker(struct Worker* worker);

// Ends the program unless `result` is CL_SUCCESS.
void require(cl_int result, const char* call);
#define REQUIRE(call) require(call, #call)

void sleep_us(long microseconds);
void finish_all(const struct Worker* worker);

// Each takes at most one event to wait for; `event` may be null.
void launch(const struct Worker* worker, int queue, cl_event after, cl_event* event);
void write_async(const struct Worker* worker, int queue, cl_event after, cl_event* event);

// Sleeps between queries of the event's status until it is complete.
void poll_until_done(cl_event event);
