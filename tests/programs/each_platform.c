// Opens ICD loaders while running, and issues three commands on each of their platforms that has a
// device. It is plain C, so that it brings no libstdc++ along.
//
//   each_platform STEP...   a loader's path; `close`, which unloads the last one; or `!COMMAND`

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* loader;
#define CALL(name) ((__typeof__(&(name)))dlsym(loader, #name))

static void issue_commands(cl_device_id device) {
  cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
  cl_mem buffer = CALL(clCreateBuffer)(context, 0, sizeof(int), NULL, NULL);
  const int written = 42;
  int read = 0;
  CALL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, sizeof(int), &written, 0, NULL, NULL);
  CALL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, sizeof(int), &written, 0, NULL, NULL);
  CALL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof(int), &read, 0, NULL, NULL);
  CALL(clFinish)(queue);
  printf("  read %d\n", read);
  CALL(clReleaseMemObject)(buffer);
  CALL(clReleaseCommandQueue)(queue);
  CALL(clReleaseContext)(context);
}

static void visit_platform(cl_platform_id platform) {
  char name[256] = "";
  CALL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  printf("platform %s\n", name);

  // The loader routes this lookup by the name's ending.
  char function[256] = "clEnqueueMemcpy";
  char* suffix = function + strlen(function);
  CALL(clGetPlatformInfo)(platform, CL_PLATFORM_ICD_SUFFIX_KHR, 64, suffix, NULL);
  printf("  %s %d\n", function, CALL(clGetExtensionFunctionAddress)(function) != NULL);

  cl_device_id device = NULL;
  if (CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS) {
    issue_commands(device);
  }
}

static void visit_loader(const char* path) {
  loader = dlopen(path, RTLD_NOW);
  if (loader == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  enum { kMost = 16 };
  cl_platform_id platforms[kMost];
  cl_uint count = 0;
  printf("result %d\n", CALL(clGetPlatformIDs)(kMost, platforms, &count));
  for (cl_uint i = 0; i < count && i < kMost; ++i) visit_platform(platforms[i]);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    fflush(stdout);
    if (strcmp(argv[i], "close") == 0) {
      if (loader == NULL || dlclose(loader) != 0) return 1;
    } else if (argv[i][0] == '!') {
      if (system(argv[i] + 1) != 0) return 1;
    } else {
      visit_loader(argv[i]);
    }
  }
  return 0;
}
