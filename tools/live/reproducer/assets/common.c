#if USES_clSVMAlloc || USES_clGetDeviceAndHostTimer || USES_clCreateProgramWithIL || USES_KHR
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#else
#define CL_TARGET_OPENCL_VERSION 120
#endif
#define _DEFAULT_SOURCE
#if __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/opencl.h>
#elif USES_KHR
#include <CL/cl_ext.h>
#else
#include <CL/cl.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if _WIN32
#include <windows.h>
#define usleep(time) Sleep((time) / 1000)
#else
#include <time.h>
#if USES_usleep
#include <unistd.h>
#endif
#endif
#define CHECK(call) (error = call, check(NULL, #call))
#define CREATE(call) check(call, #call)
static cl_platform_id platform; static cl_device_id device; static cl_int error;

static long long now(void) {
#if _WIN32
  LARGE_INTEGER count, rate;
  QueryPerformanceCounter(&count), QueryPerformanceFrequency(&rate);
  return (long long)(count.QuadPart * (1e9 / rate.QuadPart));
#else
  struct timespec time;
  return clock_gettime(CLOCK_MONOTONIC_RAW, &time), time.tv_sec * 1000000000LL + time.tv_nsec;
#endif
}

static void *check(void *result, const char *call) {
  if (error != CL_SUCCESS) fprintf(stderr, "Error %d from %s\n", error, call), exit(2);
  return result;
}

static char *plain(char *text) { /* so that no name can act on a terminal */
  for (char *c = text; *c; c++) if (*c < ' ' || *c > '~') *c = '?';
  return text;
}

/* Counts the devices that match all the words, takes the last, and lists them if asked to. */
static int find_devices(char **words, FILE *list) {
  cl_platform_id platforms[64]; cl_device_id devices[64];
  cl_uint platform_count, count, number = 0, found = 0;
  CHECK(clGetPlatformIDs(64, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < 64; p++)
    for (cl_uint d = 0; !clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) &&
                        d < count && d < 64; d++) {
      char owner[1024] = "", name[1024] = "", tag[16], **w = words;
      clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof owner, owner, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      sprintf(tag, "#%u", number++), plain(owner), plain(name);
      while (*w && (strstr(owner, plain(*w)) || strstr(name, *w) || !strcmp(tag, *w))) w++;
      if (!*w) platform = platforms[p], device = devices[d], found++;
      if (!*w && list) fprintf(list, "%s  Platform: %s  Device: %s\n", tag, owner, name);
    }
  return found;
}

static cl_context open_device(char **arguments) {
  char *seen_on[] = {$seen_on};
  char **words = *arguments ? arguments : seen_on;
  while (!*arguments && *words && !find_devices(words, NULL)) words++; /* the nearest match */
  if (find_devices(words, NULL) != 1)
    fputs("Pick one device:\n", stderr), find_devices((char *[]){NULL}, stderr), exit(2);
  return find_devices(words, stdout), CREATE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
}
