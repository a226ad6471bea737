// Captures launches on CUDA. Only under --capture does a launch come here at all.
#include "backends/library.h"
#include "backends/stream/api.h"
#include "compile/library/result.h"
#include "intercept/capture/request.h"
#include "intercept/rtc/hooks.h"

#include <stdatomic.h>
#include <string.h>

#define STREAM_PER_THREAD ((void *)2)

typedef struct {
  int (*synchronize)(void);
  int (*copy_out)(void *, uint64_t, size_t);
  int (*allocation)(uint64_t *, size_t *, uint64_t);
  int (*is_recording)(void *, int *);
  int (*device)(int *);
  int (*device_name)(char *, int, int);
} CudaApi;

static const LibrarySymbol symbols[] = {
    {"cuCtxSynchronize", offsetof(CudaApi, synchronize)},
    {"cuMemcpyDtoH_v2", offsetof(CudaApi, copy_out)},
    {"cuMemGetAddressRange_v2", offsetof(CudaApi, allocation)},
    {"cuStreamIsCapturing", offsetof(CudaApi, is_recording)},
    {"cuCtxGetDevice", offsetof(CudaApi, device)},
    {"cuDeviceGetName", offsetof(CudaApi, device_name)},
};

typedef struct {
  LaunchConfig config;
  bool is_cooperative;
  void **arguments;
  const Module *module;
  const Pair *kernel;
  Capture *capture;
  CudaApi api;
} Launch;

static void read_call(const Call *call, Launch *launch) {
  LaunchConfig *config = &launch->config;
  if (call->binding->hook == HOOK_LAUNCH_EX) {
    *config = *(const LaunchConfig *)call->words[0];
    launch->arguments = call->words[2];
    return;
  }
  for (int axis = 0; axis < 3; axis++) {
    config->grid[axis] = (unsigned)call_int(call, 1 + axis);
    config->block[axis] = (unsigned)call_int(call, 4 + axis);
  }
  config->shared_bytes = (unsigned)call_int(call, 7);
  config->stream = call->words[8];
  launch->arguments = call->words[9];
  launch->is_cooperative = call->binding->hook == HOOK_LAUNCH_COOPERATIVE;
}

static void describe_range(Launch *launch) {
  const LaunchConfig *config = &launch->config;
  CaptureRange range = {.dimensions = 1, .shared_bytes = config->shared_bytes};
  for (unsigned axis = 0; axis < 3; axis++) {
    range.group[axis] = config->block[axis];
    range.global[axis] = (size_t)config->grid[axis] * config->block[axis];
    range.dimensions = range.global[axis] > 1 ? axis + 1 : range.dimensions;
  }
  capture_set_range(launch->capture, &range);
  for (unsigned i = 0; config->attributes && i < config->attribute_count; i++) {
    const unsigned *value = config->attributes[i].value;
    launch->is_cooperative |=
        config->attributes[i].id == STREAM_CUDA_LAUNCH_COOPERATIVE && value[0];
    if (config->attributes[i].id == STREAM_CUDA_LAUNCH_CLUSTER &&
        value[0] * value[1] * value[2] > 1)
      capture_refuse(launch->capture, "it was launched in clusters");
  }
  if (launch->is_cooperative)
    capture_refuse(launch->capture, "it is a cooperative launch");
}

static bool find_pointer(const Launch *launch, const char *bytes, CapturePointer *pointer) {
  uint64_t address;
  memcpy(&address, bytes, sizeof address);
  *pointer = (CapturePointer){.is_address = true};
  if (!address || launch->api.allocation(&pointer->allocation, &pointer->size, address) != 0)
    return false;
  pointer->target = address - pointer->allocation;
  return true;
}

// Nothing tells a struct's members, so any aligned word that is an address counts as one.
static void add_argument(const Launch *launch, size_t index, Param param) {
  const char *bytes = launch->arguments[index];
  const size_t word = sizeof(uint64_t);
  CapturePointer pointer;
  bool may_point =
      param.size == word && (param.kind == PARAM_BUFFER || param.kind == PARAM_UNKNOWN);
  if (may_point && find_pointer(launch, bytes, &pointer)) {
    capture_add_pointer(launch->capture, &pointer);
  } else if (may_point && param.kind == PARAM_BUFFER) {
    if (memcmp(bytes, &(uint64_t){0}, word) != 0)
      capture_refuse(launch->capture, "argument %zu points into no allocation of CUDA's",
                     index + 1);
    capture_add_pointer(launch->capture, NULL);
  } else {
    capture_add_value(launch->capture, bytes, param.size);
    for (size_t at = 0; param.scalar == SCALAR_NONE && at + word <= param.size; at += word)
      if (find_pointer(launch, bytes + at, &pointer))
        capture_add_member(launch->capture, at, &pointer);
  }
}

// The module may have come from the application's own cache, so its request is made again.
static void describe_kernel(const Launch *launch) {
  const Pairs *kept = &launch->module->kept;
  Pairs request = {.items = kept->items};
  while (request.count < kept->count && strcmp(kept->items[request.count].name, KEPT_DIGEST) != 0)
    request.count++;
  const GpuluaResult *result = intercept_compile(&request);
  Digest digest =
      digest_of(result->binary ? (const void *)result->binary : "", result->binary_size);
  bool is_same = !result->error && request.count < kept->count &&
                 strcmp(digest_hex(&digest).string, kept->items[request.count].value) == 0;
  const Symbol *symbol = is_same ? artifact_find_lowered(result_compilation(result)->artifact,
                                                         launch->kernel->name + strlen(KEPT_KERNEL))
                                 : NULL;
  if (!symbol) {
    capture_refuse(launch->capture,
                   "its source no longer gives its code; a header may have changed");
  } else if (symbol->params.count > 0 && !launch->arguments) {
    capture_refuse(launch->capture, "its arguments came packed in one buffer");
  } else {
    capture_set_request(launch->capture, &request, result);
    for (size_t i = 0; i < symbol->params.count; i++) {
      Param param = param_with_resolved(&symbol->params.items[i]);
      param.size = symbol->params.items[i].size;
      add_argument(launch, i, param);
    }
  }
  gpulua_result_free(result);
}

static void describe_launch(const Call *call, Launch *launch) {
  const CudaApi *api = &launch->api;
  Error error = {0};
  if (!library_load(call->binding->library, symbols, COUNT_OF(symbols), &launch->api, &error)) {
    capture_refuse(launch->capture, "%s", error.message);
    error_free(&error);
    return;
  }
  char name[256] = "";
  int device = 0, recording = 0;
  if (api->device(&device) == 0)
    api->device_name(name, sizeof name - 1, device);
  capture_set_device(launch->capture, name);
  describe_range(launch);
  // Of the default streams, only a thread's own can be recorded.
  api->is_recording(launch->config.stream ? launch->config.stream : STREAM_PER_THREAD, &recording);
  if (recording)
    capture_refuse(launch->capture, "it was recorded into a graph, and did not run then");
  else if (launch->module->shares_variables)
    capture_refuse(launch->capture, "the application may have set a variable of its module");
  else
    describe_kernel(launch);
}

static bool read_regions(const Launch *launch) {
  size_t count;
  CaptureRegion *regions = capture_regions(launch->capture, &count);
  int status = launch->api.synchronize();
  for (size_t i = 0; status == 0 && i < count; i++)
    status = launch->api.copy_out(regions[i].bytes, regions[i].allocation + regions[i].start,
                                  regions[i].size);
  return status == 0;
}

int answer_launch(const Call *call) {
  static atomic_flag has_noted = ATOMIC_FLAG_INIT;
  Launch launch = {0};
  const void *function = call->words[call->binding->hook == HOOK_LAUNCH_EX];
  if (!call->words[0] || !handles_find_kernel(function, &launch.module, &launch.kernel)) {
    if (!atomic_flag_test_and_set(&has_noted))
      intercept_record_note("cuda",
                            "Launches of kernels that gpulua did not build are not captured.");
    return (int)call_forward(call);
  }
  launch.capture = capture_begin("cuda", launch.kernel->value);
  if (!launch.capture)
    return (int)call_forward(call);
  read_call(call, &launch);
  describe_launch(call, &launch);
  bool is_saved = capture_reserve(launch.capture);
  if (is_saved && (is_saved = read_regions(&launch)))
    capture_save_before(launch.capture);
  else
    capture_refuse(launch.capture, "the driver did not give its memory");
  int status = (int)call_forward(call);
  if (status == STATUS_OK && is_saved && read_regions(&launch))
    capture_save_after(launch.capture);
  (status == STATUS_OK ? capture_end : capture_cancel)(launch.capture);
  return status;
}
