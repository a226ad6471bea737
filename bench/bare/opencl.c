// The least that a C program must do on OpenCL. BENCH_DEVICE is the device's name, and
// BENCH_OPTIONS holds the build options.
//
//   load (BINARY KERNEL)...        makes a kernel from each binary
//   release (BINARY KERNEL)...     the same, and releases them all
//   first SOURCE fetch|skip        builds, perhaps fetches the binary, and launches `axpy` once
//   build SOURCE                   times a build, and the first launch of `axpy`
//   launch PROGRAM COUNT TRIALS    launches `axpy` of a binary or .cl file, with events or none
//   transfer BYTES TRIALS          copies between page-locked memory and a buffer
#include "support.h"

#include <CL/cl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LISTED 16
#define ITEMS 32

static cl_int status;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static void *host;
static size_t transfer_bytes;

// For the calls that leave their status in a variable.
static void *made(void *object) {
  CHECK(status);
  return object;
}

static cl_device_id find_device(const char *wanted) {
  cl_platform_id platforms[MOST_LISTED];
  cl_uint platform_count = 0;
  CHECK(clGetPlatformIDs(MOST_LISTED, platforms, &platform_count));
  for (cl_uint p = 0; wanted && p < platform_count && p < MOST_LISTED; p++) {
    cl_device_id devices[MOST_LISTED];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_LISTED, devices, &count);
    for (cl_uint d = 0; d < count && d < MOST_LISTED; d++) {
      char name[1024];
      CHECK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
      if (strstr(name, wanted))
        return devices[d];
    }
  }
  fail("BENCH_DEVICE", "names no OpenCL device");
}

static void open_queue(cl_command_queue_properties properties) {
  queue = made(clCreateCommandQueue(context, device, properties, &status));
}

static cl_program build(const char *path, bool is_source) {
  size_t size;
  char *bytes = read_file(path, &size);
  cl_program program =
      made(is_source ? clCreateProgramWithSource(context, 1, (const char **)&bytes, &size, &status)
                     : clCreateProgramWithBinary(context, 1, &device, &size,
                                                 (const unsigned char **)&bytes, NULL, &status));
  CHECK(clBuildProgram(program, 1, &device, getenv("BENCH_OPTIONS"), NULL, NULL));
  free(bytes);
  return program;
}

static void prepare_axpy(cl_program program) {
  kernel = made(clCreateKernel(program, "axpy", &status));
  for (cl_uint i = 1; i <= 2; i++) {
    cl_mem zeros = made(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ITEMS * sizeof(float),
                                       (float[ITEMS]){0}, &status));
    CHECK(clSetKernelArg(kernel, i, sizeof zeros, &zeros));
  }
  CHECK(clSetKernelArg(kernel, 3, sizeof(int), &(int){ITEMS}));
}

// Only the argument that changes is set again.
static void launch(float factor, cl_event *event) {
  const size_t items = ITEMS;
  CHECK(clSetKernelArg(kernel, 0, sizeof factor, &factor));
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, event));
}

static void launch_plain(int count) {
  for (int i = 1; i <= count; i++)
    launch((float)i, NULL);
  CHECK(clFinish(queue));
}

static void launch_timed(int count) {
  for (int i = 1; i <= count; i++) {
    cl_event event;
    launch((float)i, &event);
    CHECK(clReleaseEvent(event));
  }
  CHECK(clFinish(queue));
}

static void run_load(char **words, int count, bool release) {
  cl_program *programs = calloc((size_t)count, sizeof(cl_program));
  for (int i = 0; i < count; i++) {
    programs[i] = build(words[2 * i], false);
    kernel = made(clCreateKernel(programs[i], words[2 * i + 1], &status));
    if (release)
      CHECK(clReleaseKernel(kernel));
  }
  for (int i = 0; release && i < count; i++)
    CHECK(clReleaseProgram(programs[i]));
  free(programs);
}

static void run_first(const char *source, bool fetch) {
  open_queue(0);
  cl_program program = build(source, true);
  size_t size;
  if (fetch)
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  prepare_axpy(program);
  launch_plain(1);
}

static void run_build(const char *source) {
  open_queue(0);
  double start = now();
  prepare_axpy(build(source, true));
  report("build", now() - start);
  launch_plain(1);
  report("first", now() - start);
}

static void run_launch(const char *program, int count, int trials) {
  const char *extension = strrchr(program, '.');
  prepare_axpy(build(program, extension && strcmp(extension, ".cl") == 0));
  open_queue(0);
  report_trials("plain", trials, count, launch_plain);
  CHECK(clReleaseCommandQueue(queue));
  open_queue(CL_QUEUE_PROFILING_ENABLE);
  report_trials("profiled", trials, count, launch_plain);
  report_trials("event", trials, count, launch_timed);
}

static void write_buffer(int count) {
  while (count-- > 0)
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, transfer_bytes, host, 0, NULL, NULL));
  CHECK(clFinish(queue));
}

static void read_buffer(int count) {
  while (count-- > 0)
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, transfer_bytes, host, 0, NULL, NULL));
}

static void run_transfer(size_t bytes, int trials) {
  open_queue(0);
  transfer_bytes = bytes;
  buffer = made(clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status));
  cl_mem pinned = made(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status));
  host = made(clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                 NULL, NULL, &status));
  memset(host, 1, bytes);
  report_trials("write", trials, 1, write_buffer);
  report_trials("read", trials, 1, read_buffer);
}

int main(int argc, char **argv) {
  const char *task = argc > 1 ? argv[1] : "";
  device = find_device(getenv("BENCH_DEVICE"));
  context = made(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
  if (strcmp(task, "load") == 0 || strcmp(task, "release") == 0)
    run_load(argv + 2, (argc - 2) / 2, strcmp(task, "release") == 0);
  else if (strcmp(task, "first") == 0 && argc == 4)
    run_first(argv[2], strcmp(argv[3], "fetch") == 0);
  else if (strcmp(task, "build") == 0 && argc == 3)
    run_build(argv[2]);
  else if (strcmp(task, "launch") == 0 && argc == 5)
    run_launch(argv[2], read_count(argv[3]), read_count(argv[4]));
  else if (strcmp(task, "transfer") == 0 && argc == 4)
    run_transfer((size_t)read_count(argv[2]), read_count(argv[3]));
  else
    fail("usage", "see the top of bench/bare/opencl.c");
  return 0;
}
