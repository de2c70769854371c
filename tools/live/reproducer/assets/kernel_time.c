/* Prints the time of one more launch, by the host's clock. Exits with 2 on an error. */
#include "common.c"

struct unit {
  enum { SOURCE, IL, BINARY } form;
  const char *options;
  size_t size, place; /* in the data file, unless it is source */
  const char *source;
};
struct memory {
  enum { BUFFER, IMAGE, SVM } kind;
  cl_mem_flags flags;
  size_t size, parent, offset; /* the parent counts from 1 */
  size_t before, after;        /* places in the data file; 0 for a mere parent */
  cl_mem_object_type type;
  cl_image_format format;
  size_t region[3], row_pitch;
};
struct argument {
  size_t size;
  const char *value;
  size_t memory, offset;
  cl_uint sampler[3];
};
static const char *kernel_name = $kernel, *data_name = $data_name, *link_options = $link_options;
static const size_t global_offset[3] = $offset, global_size[3] = $global, local_size[3] = $local;
static const size_t dimensions = $dimensions, repeated = $repeated, data_size = $data_size;
static const struct memory memory[] = {$memory{0}};
static const struct argument arguments[] = {$arguments{0}};
static const struct unit units[] = {$units{0}};
enum { OBJECTS = sizeof memory / sizeof *memory - 1, UNITS = sizeof units / sizeof *units - 1 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static char *data;
static void *objects[OBJECTS + 1], *inputs[OBJECTS + 1];
static const size_t origin[3];

static void read_data(const char *program) {
  char path[4096];
  const char *slash = strrchr(program, '/');
  snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - program + 1) : 0, program, data_name);
  FILE *file = fopen(data_name, "rb");
  if (!file) file = fopen(path, "rb");
  data = malloc(data_size);
  if (!file || !data || fread(data, 1, data_size, file) != data_size)
    fprintf(stderr, "Cannot read all of %s, here or beside the program.\n", data_name), exit(2);
  fclose(file);
}

static cl_program build(void) {
  static char log[65536];
  cl_program parts[UNITS];
  for (int i = 0; i < UNITS; i++) {
    const struct unit *u = &units[i];
    const char *source = u->source;
    const unsigned char *bytes = (unsigned char *)data + u->place;
    parts[i] = CREATE(
      u->form == SOURCE ? clCreateProgramWithSource(context, 1, &source, &u->size, &error) :
#if HAS_il
      u->form == IL ? clCreateProgramWithIL(context, bytes, u->size, &error) :
#endif
      clCreateProgramWithBinary(context, 1, &device, &u->size, &bytes, NULL, &error));
    error = link_options ? clCompileProgram(parts[i], 1, &device, u->options, 0, 0, 0, NULL, NULL)
                         : clBuildProgram(parts[i], 1, &device, u->options, NULL, NULL);
    if (!error) continue;
    clGetProgramBuildInfo(parts[i], device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    for (char *line = strtok(log, "\n"); line; line = strtok(NULL, "\n")) puts(plain(line));
    check(NULL, "building the program");
  }
  if (!link_options) return parts[0];
  return CREATE(clLinkProgram(context, 1, &device, link_options, UNITS, parts, NULL, NULL, &error));
}

static void *create(const struct memory *m) {
  cl_mem parent = m->parent ? objects[m->parent - 1] : NULL;
  char *host = m->flags & CL_MEM_USE_HOST_PTR ? malloc(m->size + 16384) : NULL;
  if (host) host += -(size_t)host % 16384;
#if HAS_svm
  if (m->kind == SVM) return clSVMAlloc(context, m->flags, m->size, 0);
#endif
  cl_image_desc shape = {.image_type = m->type, m->region[0], m->region[1], m->region[2],
                         m->region[m->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2], m->row_pitch};
  shape.buffer = parent;
  return CREATE(m->kind == IMAGE ? clCreateImage(context, m->flags, &m->format, &shape, host, &error)
    : !parent ? clCreateBuffer(context, m->flags, m->size, host, &error)
    : clCreateSubBuffer(parent, m->flags, CL_BUFFER_CREATE_TYPE_REGION,
                        &(cl_buffer_region){m->offset, m->size}, &error));
}

/* Enqueues a copy of an object's input into it. */
static void restore(int i) {
  const struct memory *m = &memory[i];
#if HAS_svm
  if (m->kind == SVM) CHECK(clEnqueueSVMMemcpy(queue, 0, objects[i], inputs[i], m->size, 0, 0, 0));
#endif
  if (m->kind == IMAGE)
    CHECK(clEnqueueCopyBufferToImage(queue, inputs[i], objects[i], 0, origin, m->region, 0, 0, 0));
  if (m->kind == BUFFER)
    CHECK(clEnqueueCopyBuffer(queue, inputs[i], objects[i], 0, 0, m->size, 0, 0, 0));
}

static void set_up_memory(int i) {
  const struct memory *m = &memory[i];
  objects[i] = create(m);
  if (!m->before) return;
#if HAS_svm
  if (m->kind == SVM) {
    CHECK(objects[i] && (inputs[i] = create(m)) ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
    CHECK(clEnqueueSVMMemcpy(queue, 1, inputs[i], data + m->before, m->size, 0, 0, 0));
  } else
#endif
  inputs[i] = CREATE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, m->size, data + m->before, &error));
  restore(i);
}

static cl_int set_argument(cl_uint i, const struct argument *a) {
  const cl_uint *s = a->sampler;
#if HAS_svm
  if (a->memory && memory[a->memory - 1].kind == SVM)
    return clSetKernelArgSVMPointer(kernel, i, (char *)objects[a->memory - 1] + a->offset);
#endif
  if (a->memory) return clSetKernelArg(kernel, i, sizeof(cl_mem), &objects[a->memory - 1]);
  if (!s[1]) return clSetKernelArg(kernel, i, a->size, a->value);
  cl_sampler sampler = CREATE(clCreateSampler(context, s[0], s[1], s[2], &error));
  return clSetKernelArg(kernel, i, sizeof sampler, &sampler);
}

static size_t differing_bytes(int i) {
  const struct memory *m = &memory[i];
  char *got = malloc(m->size);
  size_t count = 0;
#if HAS_svm
  if (m->kind == SVM) CHECK(clEnqueueSVMMemcpy(queue, 1, got, objects[i], m->size, 0, 0, 0));
#endif
  if (m->kind == IMAGE)
    CHECK(clEnqueueReadImage(queue, objects[i], 1, origin, m->region, 0, 0, got, 0, 0, 0));
  if (m->kind == BUFFER) CHECK(clEnqueueReadBuffer(queue, objects[i], 1, 0, m->size, got, 0, 0, 0));
  for (size_t at = 0; at < m->size; at++) count += got[at] != data[m->after + at];
  return free(got), count;
}

/* Restores what the kernel changes `turns` times, with a launch after each of the last ones. */
static double batch(int turns, int launches) {
  long long start = now();
  for (; turns > 0; turns--) {
    for (int i = 0; i < OBJECTS; i++)
      if (!repeated && memory[i].after != memory[i].before) restore(i);
    if (turns <= launches)
      CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, global_offset, global_size,
                                   *local_size ? local_size : NULL, 0, NULL, NULL));
  }
  CHECK(clFinish(queue));
  return now() - start;
}

static int by_value(const void *a, const void *b) {
  return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

int main(int argc, char **argv) {
  enum { PAIRS = 15 };
  read_data(argv[0]);
  context = open_device(argv + (argc > 0));
  queue = CREATE(clCreateCommandQueue(context, device, 0, &error));
  kernel = CREATE(clCreateKernel(build(), kernel_name, &error));
  for (int i = 0; i < OBJECTS; i++) set_up_memory(i);
  for (cl_uint i = 0; i + 1 < sizeof arguments / sizeof *arguments; i++)
    CHECK(set_argument(i, &arguments[i]));

  batch(1, 1);
  size_t differing = 0;
  for (int i = 0; i < OBJECTS; i++) differing += memory[i].before ? differing_bytes(i) : 0;
  if (differing) printf("%zu bytes of the output differ from the captured run's.\n", differing);
  else puts("The output is that of the captured run.");

  /* Two batches differ only in their number of launches. */
  int many = 2;
  while (many < 1024 && batch(many, many) < 2e7) many *= 2;
  double costs[PAIRS];
  for (int i = 0, few = (many + 7) / 8; i < PAIRS; i++)
    costs[i] = (batch(many, many) - batch(many, few)) / (many - few) / 1000;
  qsort(costs, PAIRS, sizeof *costs, by_value);
  printf("One more launch takes %.2f us; the quartiles are %.2f and %.2f.\n", costs[PAIRS / 2],
         costs[PAIRS / 4], costs[3 * PAIRS / 4]);
  return 0;
}
