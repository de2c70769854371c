// A mixed OpenCL 1.2 workload for every device of the first platform. `workload --help` lists its
// options and steps.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/workload/bent_clocks.h"
#include "tests/workload/steps.h"

enum { kMostDevices = 8, kMostThreads = 16, kMostSteps = 64 };

static struct Options options = {.rounds = 12,
                                 .pause_us = 1000,
                                 .spin = 200000,
                                 .bytes = 65536,
                                 .burst = 8,
                                 .threads = 1,
                                 .barrier_lists = 1};
static const struct Step* plan[kMostSteps + 1];
static int plan_length;

static const struct {
  const char* name;
  long* value;
  const char* summary;
} kOptions[] = {
    {"--rounds", &options.rounds, "how often the steps are run"},
    {"--pause-us", &options.pause_us, "sleep after each round"},
    {"--spin", &options.spin, "iterations of the kernel's loop"},
    {"--bytes", &options.bytes, "size of each transfer"},
    {"--burst", &options.burst, "commands in a burst"},
    {"--threads", &options.threads, "threads for each device"},
    {"--share", &options.share, "1: those threads use the same queues"},
    {"--profile", &options.profile, "1: ask for profiling"},
    {"--seed", &options.seed, "for the step `random`"},
    {"--barrier-lists", &options.barrier_lists,
     "0: `random` gives out-of-order barriers no wait list"},
    {NULL},
};

static void print_usage(void) {
  puts("usage: workload [OPTION=N]... [--bend=BEND]... [STEP]...   (BEND: see bent_clocks.h)");
  for (int index = 0; kOptions[index].name; ++index) {
    printf("  %-18s %s (%ld)\n", kOptions[index].name, kOptions[index].summary,
           *kOptions[index].value);
  }
  printf("  %-18s the steps marked *, which also run when none is named\n", "mixed");
  for (const struct Step* step = kSteps; step->name; ++step) {
    printf("%c %-18s %s\n", step->by_default ? '*' : ' ', step->name, step->summary);
  }
}

static bool add_steps(const char* name) {
  const int before = plan_length;
  for (const struct Step* step = kSteps; step->name && plan_length < kMostSteps; ++step) {
    if (strcmp(name, step->name) == 0 || (step->by_default && strcmp(name, "mixed") == 0)) {
      plan[plan_length++] = step;
    }
  }
  return plan_length > before;
}

static bool take_argument(char* word) {
  char* value = strchr(word, '=');
  if (!value) return add_steps(word);
  *value++ = '\0';
  for (int index = 0; kOptions[index].name; ++index) {
    if (strcmp(word, kOptions[index].name) != 0) continue;
    *kOptions[index].value = strtol(value, &value, 10);
    return *value == '\0' && options.threads <= kMostThreads;
  }
  return strcmp(word, "--bend") == 0 && add_clock_bend(value);
}

static void* run_rounds(void* worker) {
  for (long round = 0; round < options.rounds; ++round) {
    for (int step = 0; step < plan_length; ++step) plan[step]->run(worker);
    sleep_us(options.pause_us);
  }
  return NULL;
}

static int open_workers(struct Worker* workers) {
  cl_platform_id platform = NULL;
  cl_device_id devices[kMostDevices];
  cl_uint device_count = 0;
  REQUIRE(clGetPlatformIDs(1, &platform, NULL));
  REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMostDevices, devices, &device_count));

  int count = 0;
  for (cl_uint device = 0; device < device_count && device < kMostDevices; ++device) {
    for (long thread = 0; thread < options.threads; ++thread, ++count) {
      workers[count] =
          (struct Worker){&options, platform, devices[device],
                          .random_state = options.seed * kMostDevices * kMostThreads + count};
      open_worker(&workers[count], thread > 0 ? &workers[count - 1] : NULL);
    }
  }
  return count;
}

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    if (take_argument(argv[index])) continue;
    print_usage();
    return 2;
  }
  if (plan_length == 0) add_steps("mixed");

  static struct Worker workers[kMostDevices * kMostThreads];
  pthread_t threads[kMostDevices * kMostThreads];
  const int count = open_workers(workers);
  start_clock_bends();
  for (int index = 1; index < count; ++index) {
    if (pthread_create(&threads[index], NULL, run_rounds, &workers[index]) != 0) return 1;
  }
  run_rounds(&workers[0]);
  for (int index = 1; index < count; ++index) pthread_join(threads[index], NULL);
  for (int index = 0; index < count; ++index) close_worker(&workers[index]);
  return 0;
}
