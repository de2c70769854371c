/* Exits with 1 when the fault shows, with 0 when it does not, and with 2 on an error. */
#include "common.c"
#define ENQUEUE(c, t, f) (c.name = t, c.ready = c.entered = now(), CHECK(f), c.returned = now())
enum { QUEUED, SUBMIT, START, END, COMPLETE };
enum { ROUNDS = $rounds, COMMANDS = $commands, TOTAL = ROUNDS * COMMANDS, BLAMED = $blamed };
static int faults, COUNTERS = $counters;
#if USES_counter_names
static const char *counter_names[] = {"QUEUED", "SUBMIT", "START", "END", "COMPLETE"};
#endif
static struct command {
  const char *name;
  cl_event event;
  cl_ulong counter[5], wrong;
  long long entered, returned, ready, done; /* host times: enqueue, user event set, wait over */
#if USES_held
  long long held; /* how long the host saw it running */
#endif
} all[TOTAL];
#if USES_resolution
static size_t resolution;
#endif
#if USES_tick
static cl_ulong previous, tick = 10000000; /* the least step between readings */
#endif
#if USES_blame

/* Counts a counter as wrong. Returns 1 if this is the first time for its place in the round. */
static int blame(struct command *c, int k) {
  static int shown[COMMANDS][5];
  if (!(BLAMED >> k & 1)) return 0;
  faults += !c->wrong, c->wrong |= 1 << k;
  return !shown[(c - all) % COMMANDS][k]++;
}
#endif
#if USES_accuse

static long long earliest(struct command *c, int k) { return k >= END ? c->ready : c->entered; }
static long long latest(struct command *c, int k) { return k == QUEUED ? c->returned : c->done; }
static int accuse(struct command *a, int j, struct command *b, int k) {
  if (!(BLAMED >> k & 1 ? blame(b, k) : blame(a, j))) return 0;
  for (int i = 0; i < 2; i++, a = b, j = k)
    printf("%s: %s is %llu, between host times %lld and %lld\n", a->name, counter_names[j],
      (unsigned long long)a->counter[j], earliest(a, j) - all->entered, latest(a, j) - all->entered);
  return 1;
}
#endif
#if USES_compare

/* The span between two readings must fit the host's, give or take two ticks and 1% of drift. */
static void compare(struct command *a, int j, struct command *b, int k) {
  long long span = b->counter[k] - a->counter[j];
  long long least = earliest(b, k) - latest(a, j), most = latest(b, k) - earliest(a, j);
  double slack = 2.0 * tick + 0.01 * llabs(span < least ? least : most);
  if ((span < least - slack || span > most + slack) && accuse(a, j, b, k))
    printf("  The driver puts them %lld ns apart, the host %lld to %lld ns.\n", span, least, most);
}
#endif
#if USES_require_order

static void require_order(struct command *a, int j, struct command *b, int k) {
  long long lead = a->counter[j] - b->counter[k];
  if (lead > (long long)resolution && accuse(a, j, b, k))
    printf("  The second must not come before the first, but does by %lld ns.\n", lead);
}
#endif
#if USES_one_batch

/* A driver may give all the commands of a batch the same START and END. */
static int one_batch(struct command *a, struct command *b) {
  return a->counter[START] == b->counter[START] && a->counter[END] == b->counter[END];
}
#endif
#if USES_require_room

static void require_room(struct command *a, struct command *work, struct command *b) {
  long long span = b->counter[END] - a->counter[END];
  long long took = work->counter[END] - work->counter[START];
  if (span + 2.0 * tick + 20000 < took / 2 && !one_batch(a, work) && accuse(a, END, b, END))
    printf("  That is %lld ns, but the %s between them took %lld ns.\n", span, work->name, took);
}
#endif
#if USES_require_released

/* The command was queued before its call returned, and could not go on until it was released. */
static void require_released(struct command *c, int k) {
  long long span = c->counter[k] - c->counter[QUEUED], least = c->ready - c->returned;
  if (span < 0.99 * least - 2.0 * tick && accuse(c, QUEUED, c, k))
    printf("  That is %lld ns, but it waited for a user event for %lld ns.\n", span, least);
}
#endif
#if USES_do_nothing

static void CL_CALLBACK do_nothing(void *arguments) { (void)arguments; }
#endif
#if USES_hold

static volatile cl_uint *shared, ticket, handshakes;
static void new_ticket(cl_kernel k) { CHECK(clSetKernelArg(k, 2, 4, &(cl_uint){++ticket})); }
/* Waits for the kernel's flag, and answers later. If the answer comes back, it ran all the while. */
static void hold(struct command *c, cl_command_queue queue, int microseconds) {
  CHECK(clFlush(queue));
  while (shared[0] != ticket && now() - c->returned < 500000000) usleep(20);
  long long seen = shared[0] == ticket, from = now(), until = (usleep(microseconds), now());
  shared[32] = ticket;
  CHECK(clWaitForEvents(1, &c->event));
  if (seen && shared[64] == ticket) c->held = until - from, handshakes++;
}
#endif
#if USES_enqueue_command_buffer

#define KHR(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

/* Enqueues a new command buffer that holds one launch of the kernel. */
static cl_int enqueue_command_buffer(cl_command_queue queue, cl_kernel kernel, cl_uint waits,
                                     const cl_event *wait_list, cl_event *event) {
  if (!KHR(clCreateCommandBufferKHR)) return CL_INVALID_OPERATION;
  cl_command_buffer_khr buffer = CREATE(KHR(clCreateCommandBufferKHR)(1, &queue, NULL, &error));
  CHECK(KHR(clCommandNDRangeKernelKHR)(buffer, NULL, NULL, kernel, 1, NULL, (size_t[]){1}, NULL, 0,
                                       NULL, NULL, NULL));
  CHECK(KHR(clFinalizeCommandBufferKHR)(buffer));
  return KHR(clEnqueueCommandBufferKHR)(0, NULL, buffer, waits, wait_list, event);
}
#endif

int main(int argc, char **argv) {
  cl_context context = open_device(argv + (argc > 0));
#if USES_version
  char version[1024] = "";
  clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL);
#endif
#if BLAMES_only_complete || USES_clSVMAlloc
  CHECK(strcmp(version, "OpenCL 2") < 0 ? CL_INVALID_DEVICE : CL_SUCCESS);
#elif READS_complete
  if (strcmp(version, "OpenCL 2") < 0) COUNTERS = COMPLETE; /* which it lacks */
#endif
#if USES_resolution
  clGetDeviceInfo(device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof(size_t), &resolution, 0);
#endif
#if CHECKS_profiling_flag
  clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error);
  if (error != CL_SUCCESS) {
    printf("Creating a queue with CL_QUEUE_PROFILING_ENABLE gives error %d.\n", error);
    CREATE(clCreateCommandQueue(context, device, 0, &error));
    printf("Without the flag it succeeds.\n");
    return 1;
  }
#endif
#include "objects"
#if USES_empty || USES_spin || USES_hold
  const char *source = $source;
  cl_program program = CREATE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
#endif
#if USES_empty
  cl_kernel empty = CREATE(clCreateKernel(program, "empty", &error));
#endif
#if USES_spin
  cl_kernel spin = CREATE(clCreateKernel(program, "spin", &error));
  cl_mem out = CREATE(clCreateBuffer(context, CL_MEM_READ_WRITE, 4, NULL, &error));
  CHECK(clSetKernelArg(spin, 0, sizeof out, &out));
#endif
#if USES_hold
  cl_kernel handshake = CREATE(clCreateKernel(program, "handshake", &error));
#if SHARES_host_pointer
  static _Alignas(4096) cl_uint host_page[1024];
  cl_mem page = CREATE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, host_page, &error));
  shared = host_page;
#elif SHARES_allocated
  cl_mem page = CREATE(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4096, NULL, &error));
#elif SHARES_nv_buffer
  cl_mem (*create)(cl_context, cl_mem_flags, cl_bitfield location, size_t, void *, cl_int *) =
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV");
  CHECK(create ? CL_SUCCESS : CL_INVALID_OPERATION);
  cl_mem page = CREATE(create(context, CL_MEM_READ_WRITE, 1 /* host */, 4096, NULL, &error));
#endif
#if SHARES_allocated || SHARES_nv_buffer
  shared = CREATE(clEnqueueMapBuffer($queue, page, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 4096, 0,
      NULL, NULL, &error));
#endif
#if SHARES_svm
  shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 4096, 0);
  CHECK(shared ? clSetKernelArgSVMPointer(handshake, 0, (void *)shared) : CL_OUT_OF_RESOURCES);
#else
  CHECK(clSetKernelArg(handshake, 0, sizeof page, &page));
#endif
  for (long long n = 64, t = 0; n < 1024 || (now() - t < $patience && n < 1LL << 32); n *= 2) {
    CHECK(clSetKernelArg(handshake, 1, 4, &(cl_uint){n})), new_ticket(handshake);
    t = now(), CHECK(clEnqueueTask($queue, handshake, 0, NULL, NULL)), CHECK(clFinish($queue));
  } /* On any device, the kernel now waits long enough for an answer, but not for ever. */
#endif
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
#include "round"
    for (struct command *b = c; b < c + COMMANDS; CHECK(clReleaseEvent(b++->event)))
      for (int k = QUEUED; k < COUNTERS; k++) {
        cl_ulong *value = &b->counter[k];
#if CHECKS_answers
        const cl_ulong untouched = *value = 0x5555555555555555;
        error = clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL);
        if ((error || *value == untouched) && blame(b, k))
          printf("%s is complete, but the query of %s returns %d%s.\n", b->name, counter_names[k],
                 error, error ? "" : " and writes nothing");
#else
        CHECK(clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, value, NULL));
#endif
#if CHECKS_second_answers
        unsigned long long again;
        CHECK(clGetEventProfilingInfo(b->event, CL_PROFILING_COMMAND_QUEUED + k, 8, &again, NULL));
        if (again != *value && accuse(b, k, b, k)) printf("  Asked again, it is %llu.\n", again);
#endif
#if USES_tick
        if (*value != previous && *value - previous < tick) tick = *value - previous;
        previous = *value;
#endif
      }
  }
#if USES_tick
  if (tick < resolution) tick = resolution;
#endif
#if CHECKS_states
  /* A command is queued, submitted, started and ended, in that order. */
  for (struct command *c = all; c < all + TOTAL; c++)
    for (int j = QUEUED; j < COUNTERS; j++)
      for (int k = j + 1; k < COUNTERS; k++) require_order(c, j, c, k);
#elif CHECKS_dependencies
  /* Nothing may start, and no marker or barrier may end, before what it waits for. */
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
#include "check"
  }
#elif CHECKS_windows
  /* Compares each command with itself, with those just before, and with a few far back. */
  for (struct command *b = all; b < all + TOTAL; b++)
    for (int back = 0; back <= b - all; back += back < 8 * COMMANDS ? 1 : back / 4)
      for (int j = QUEUED; j < COUNTERS; j++)
        for (int k = back ? QUEUED : j + 1; k < COUNTERS; k++) compare(b - back, j, b, k);
#elif CHECKS_timer
  /* The device's timer must run on from the last command's counters, in the same timebase. */
  struct command timer = {.name = "clGetDeviceAndHostTimer"};
  cl_ulong host_time;
  timer.entered = now();
  if (strcmp(version, "OpenCL 2.1") >= 0 &&
      clGetDeviceAndHostTimer(device, &timer.counter[QUEUED], &host_time) == CL_SUCCESS)
    timer.returned = now(), compare(&timer, QUEUED, &all[TOTAL - 1], END);
#elif CHECKS_user_events
  /* A command cannot run before its user event is set. */
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
#include "check"
  }
#elif CHECKS_fixed_values
  /* Looks for 0, all ones or an earlier command's value, where no running clock could give it. */
  for (struct command *b = all + TOTAL - 1; b >= all; b--)
    for (int k = QUEUED; k < COUNTERS; k++)
      for (struct command *a = all; a < all + TOTAL && (BLAMED & ~b->wrong) >> k & 1; a++)
        if (b->counter[k] + 1 <= 1 || (a < b && a->counter[k] == b->counter[k])) compare(a, k, b, k);
#elif CHECKS_handshakes
  for (struct command *c = all; c < all + TOTAL; c++) {
    long long span = c->counter[END] - c->counter[START];
    if (c->held && 1.01 * span + 2.0 * tick < c->held && accuse(c, START, c, END))
      printf("  That is %lld ns, but the host saw the kernel run for %lld ns.\n", span, c->held);
  }
  if (!handshakes) return fputs("No handshake worked on this device.\n", stderr), 2;
#elif CHECKS_overlap
#include "check"
  enum { LAST = sizeof in_line / sizeof *in_line - 1 };
  /* Commands of an in-order queue run one at a time, within the host's time. */
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
    struct command *first = &c[in_line[0]], *last = &c[in_line[LAST]];
    long long sum = 0, host = last->done - first->entered;
    for (int i = 0; i <= LAST; i++)
      if (i == LAST || !one_batch(&c[in_line[i]], &c[in_line[i + 1]]))
        sum += c[in_line[i]].counter[END] - c[in_line[i]].counter[START];
    if (sum > 1.1 * host + 100000 + tick * (LAST + 1) && accuse(first, START, last, END))
      printf("  From one to the other, END - START adds up to %lld ns in %lld ns.\n", sum, host);
  }
#elif CHECKS_waits
#include "check"
  /* Load can lengthen a wait, so the shortest counts, and at most the kernel's planned time. */
  long long shortest = planned;
  for (struct command *c = all + longest; c < all + TOTAL; c += COMMANDS)
    if (c->done - c->entered < shortest) shortest = c->done - c->entered;
  for (struct command *c = all + longest; c < all + TOTAL && shortest > 1000000; c += COMMANDS) {
    long long span = c->counter[END] - c->counter[START];
    if (span + 2.0 * tick < share * (shortest - 500000) && accuse(c, START, c, END))
      printf("  That is %lld ns, but no launch took less than %lld ns.\n", span, shortest);
  }
#elif CHECKS_markers
  /* On an in-order queue, work lies between the markers around it. */
  for (struct command *c = all; c < all + TOTAL; c += COMMANDS) {
#include "check"
  }
#elif CHECKS_coarse_clock
  /* The greatest common divisor of many differences is the clock's real tick. */
  cl_ulong real = 0, differences = 0;
  for (struct command *c = all + 1; c < all + TOTAL; c++) {
    cl_ulong rest = llabs((long long)(c->counter[END] - c[-1].counter[END]));
    differences += rest != 0;
    for (cl_ulong next; rest != 0; real = rest, rest = next) next = real % rest;
  }
  if (differences >= 10 && real > 10 * resolution && accuse(all, END, all + TOTAL - 1, END))
    printf("  Every END is a multiple of %llu ns from the others; the resolution is %zu ns.\n",
           (unsigned long long)real, resolution);
#endif
  return printf("The fault shows in %d of %d commands.\n", faults, TOTAL), faults > 0;
}
