// The least that a C program must do on the first CUDA device.
//
//   load CUBIN...                  reads each and finds its kernel `numbered`
//   launch CUBIN COUNT TRIALS      launches `axpy`, without events and between two
//   stages CUBIN COUNT TRIALS      runs 20 launches COUNT times, singly and as a graph
//   transfer BYTES TRIALS          copies between page-locked memory and the device
#include "support.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define ITEMS 32
#define STAGES 20
#define STREAM_NON_BLOCKING 1
#define CAPTURE_RELAXED 2

typedef void *Handle;

// Declared here so that the program builds without CUDA's headers.
#define FUNCTIONS(X)                                                                               \
  X(cuInit, unsigned)                                                                              \
  X(cuDeviceGet, int *, int)                                                                       \
  X(cuDevicePrimaryCtxRetain, Handle *, int)                                                       \
  X(cuCtxSetCurrent, Handle)                                                                       \
  X(cuStreamCreate, Handle *, unsigned)                                                            \
  X(cuStreamSynchronize, Handle)                                                                   \
  X(cuModuleLoadData, Handle *, const void *)                                                      \
  X(cuModuleGetFunction, Handle *, Handle, const char *)                                           \
  X(cuMemAlloc_v2, Handle *, size_t)                                                               \
  X(cuMemHostAlloc, void **, size_t, unsigned)                                                     \
  X(cuMemsetD8Async, Handle, unsigned char, size_t, Handle)                                        \
  X(cuMemcpyHtoDAsync_v2, Handle, const void *, size_t, Handle)                                    \
  X(cuMemcpyDtoHAsync_v2, void *, Handle, size_t, Handle)                                          \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    Handle, void **, void **)                                                                      \
  X(cuEventCreate, Handle *, unsigned)                                                             \
  X(cuEventRecord, Handle, Handle)                                                                 \
  X(cuStreamBeginCapture_v2, Handle, int)                                                          \
  X(cuStreamEndCapture, Handle, Handle *)                                                          \
  X(cuGraphInstantiateWithFlags, Handle *, Handle, unsigned long long)                             \
  X(cuGraphLaunch, Handle, Handle)

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
FUNCTIONS(DECLARE)

static Handle stream, kernel, x, y, events[2], replay;
static void *host;
static size_t transfer_bytes;

static void open_device(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define LOAD(name, ...)                                                                            \
  if (!library || !(*(void **)&name = dlsym(library, #name)))                                      \
    fail(#name, dlerror());
  FUNCTIONS(LOAD)
  int device;
  Handle context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, STREAM_NON_BLOCKING));
}

static Handle zeros(size_t bytes) {
  Handle address;
  CHECK(cuMemAlloc_v2(&address, bytes));
  CHECK(cuMemsetD8Async(address, 0, bytes, stream));
  CHECK(cuStreamSynchronize(stream));
  return address;
}

static void load(const char *path, const char *name) {
  size_t size;
  char *cubin = read_file(path, &size);
  Handle module;
  CHECK(cuModuleLoadData(&module, cubin));
  CHECK(cuModuleGetFunction(&kernel, module, name));
  free(cubin);
}

static void run_load(char **paths, int count) {
  double started = now();
  for (int i = 0; i < count; i++)
    load(paths[i], "numbered");
  report("each", (now() - started) / count);
}

static void launch(float factor) {
  void *values[] = {&factor, &x, &y, &(int){ITEMS}};
  CHECK(cuLaunchKernel(kernel, 1, 1, 1, ITEMS, 1, 1, 0, stream, values, NULL));
}

static void launch_plain(int count) {
  for (int i = 1; i <= count; i++)
    launch((float)i);
  CHECK(cuStreamSynchronize(stream));
}

static void launch_timed(int count) {
  for (int i = 1; i <= count; i++) {
    CHECK(cuEventRecord(events[0], stream));
    launch((float)i);
    CHECK(cuEventRecord(events[1], stream));
  }
  CHECK(cuStreamSynchronize(stream));
}

static void run_launch(const char *cubin, int count, int trials) {
  load(cubin, "axpy");
  CHECK(cuEventCreate(&events[0], 0));
  CHECK(cuEventCreate(&events[1], 0));
  report_trials("plain", trials, count, launch_plain);
  report_trials("event", trials, count, launch_timed);
}

static void launch_stages(int count) {
  launch_plain(count * STAGES);
}

static void replay_stages(int count) {
  while (count-- > 0)
    CHECK(cuGraphLaunch(replay, stream));
  CHECK(cuStreamSynchronize(stream));
}

static void run_stages(const char *cubin, int count, int trials) {
  load(cubin, "axpy");
  report_trials("launches", trials, count, launch_stages);
  Handle graph;
  CHECK(cuStreamBeginCapture_v2(stream, CAPTURE_RELAXED));
  for (int i = 1; i <= STAGES; i++)
    launch((float)i);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&replay, graph, 0));
  report_trials("replay", trials, count, replay_stages);
}

static void write_buffer(int count) {
  while (count-- > 0)
    CHECK(cuMemcpyHtoDAsync_v2(x, host, transfer_bytes, stream));
  CHECK(cuStreamSynchronize(stream));
}

static void read_buffer(int count) {
  while (count-- > 0)
    CHECK(cuMemcpyDtoHAsync_v2(host, x, transfer_bytes, stream));
  CHECK(cuStreamSynchronize(stream));
}

static void run_transfer(size_t bytes, int trials) {
  transfer_bytes = bytes;
  x = zeros(bytes);
  CHECK(cuMemHostAlloc(&host, bytes, 0));
  memset(host, 1, bytes);
  report_trials("write", trials, 1, write_buffer);
  report_trials("read", trials, 1, read_buffer);
}

static void start(void) {
  open_device();
  x = zeros(ITEMS * sizeof(float));
  y = zeros(ITEMS * sizeof(float));
}

static const char *setting(const char *name) {
  const char *value = getenv(name);
  if (!value)
    fail(name, "is not set");
  return value;
}

// Lua calls this in the library, so that these launches can take turns with gpulua's in one
// process.
__attribute__((visibility("default"))) int bare_launches(void *lua);
int bare_launches(void *lua) {
  (void)lua;
  if (!kernel) {
    start();
    load(setting("BENCH_CUBIN"), "axpy");
  }
  launch_plain(read_count(setting("BENCH_LAUNCHES")));
  return 0;
}

int main(int argc, char **argv) {
  const char *task = argc > 2 ? argv[1] : "";
  start();
  if (strcmp(task, "load") == 0)
    run_load(argv + 2, argc - 2);
  else if (strcmp(task, "launch") == 0 && argc == 5)
    run_launch(argv[2], read_count(argv[3]), read_count(argv[4]));
  else if (strcmp(task, "stages") == 0 && argc == 5)
    run_stages(argv[2], read_count(argv[3]), read_count(argv[4]));
  else if (strcmp(task, "transfer") == 0 && argc == 4)
    run_transfer((size_t)read_count(argv[2]), read_count(argv[3]));
  else
    fail("usage", "see the top of bench/bare/cuda.c");
  return 0;
}
