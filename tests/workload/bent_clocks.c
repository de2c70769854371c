#include "tests/workload/bent_clocks.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

enum { kMostBends = 16, kSecond = 1000000000, kMillisecond = 1000000 };

struct Bend {
  enum { kStep, kSlew, kSuspend } kind;
  double at_ms;
  double amount;
  double for_ms;
};

static struct Bend bends[kMostBends];
static int bend_count;
static _Atomic int64_t bends_began;

static int true_clock(clockid_t clock, struct timespec* time) {
  static int (*_Atomic next)(clockid_t, struct timespec*);
  if (!next) next = dlsym(RTLD_NEXT, "clock_gettime");
  return next(clock, time);
}

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * kSecond + time.tv_nsec; }

static int64_t raw_now(void) {
  struct timespec time;
  true_clock(CLOCK_MONOTONIC_RAW, &time);
  return nanoseconds(time);
}

static double offset_ms(const struct Bend* bend, clockid_t clock, double now_ms) {
  const double age_ms = now_ms - bend->at_ms;
  if (age_ms < 0) return 0;
  if (bend->kind == kSlew)
    return (age_ms < bend->for_ms ? age_ms : bend->for_ms) * bend->amount / 1e6;
  const bool moved = clock == CLOCK_REALTIME || (bend->kind == kSuspend && clock == CLOCK_BOOTTIME);
  return moved ? bend->amount : 0;
}

bool add_clock_bend(const char* text) {
  char kind[8] = "";
  struct Bend bend = {kStep};
  const int fields =
      sscanf(text, "%7[a-z],%lf,%lf,%lf", kind, &bend.at_ms, &bend.amount, &bend.for_ms);
  if (strcmp(kind, "slew") == 0) {
    bend.kind = kSlew;
  } else if (strcmp(kind, "suspend") == 0) {
    bend.kind = kSuspend;
  } else if (strcmp(kind, "step") != 0) {
    return false;
  }
  if (fields != (bend.kind == kSlew ? 4 : 3) || bend_count == kMostBends) return false;
  bends[bend_count++] = bend;
  return true;
}

void start_clock_bends(void) {
  if (bend_count > 0) bends_began = raw_now();
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = true_clock(clock, time);
  const bool bendable =
      clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME;
  if (result != 0 || !bendable || !bends_began) return result;

  const double now_ms = (double)(raw_now() - bends_began) / kMillisecond;
  double total_ms = 0;
  for (int index = 0; index < bend_count; ++index)
    total_ms += offset_ms(&bends[index], clock, now_ms);
  const int64_t bent = nanoseconds(*time) + (int64_t)(total_ms * kMillisecond);
  *time = (struct timespec){bent / kSecond, bent % kSecond};
  return 0;
}

int gettimeofday(struct timeval* restrict time, void* restrict zone) {
  (void)zone;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return 0;
}
