#include "backends/stream/queue.h"

#include <string.h>

// A group of this size keeps any GPU busy, and whole warps waste no lanes.
#define USUAL_GROUP 256
#define WARP 32

typedef struct {
  Handle handle;
  const Symbol *symbol;
  char *action; // For errors.
  size_t max_group, static_shared;
  size_t shared_granted; // The dynamic shared memory that it may have without asking.
  // The last range, and its sizes as the driver takes them. Most loops repeat one range.
  size_t global[3], group[3];
  unsigned grid[3], block[3];
  void *values[];
} Function;

DeviceModule *stream_load(DeviceQueue *queue, const LoadInput *input, Error *error) {
  return gpu_load(((StreamQueue *)queue)->gpu, &input->artifact->binary, error);
}

void stream_unload(DeviceQueue *queue, void *module) {
  ((StreamQueue *)queue)->api->module_unload(module);
}

DeviceFunction *stream_find_function(DeviceQueue *handle, DeviceModule *module,
                                     const Symbol *symbol, size_t *max_group, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue)
    return NULL;
  Handle found = NULL;
  int group = 0, shared = 0;
  int status = queue->api->function_get(&found, module, symbol->lowered);
  if (status == STREAM_OK)
    status = queue->api->function_attribute(&group, STREAM_FUNCTION_MAX_GROUP, found);
  if (status == STREAM_OK)
    status = queue->api->function_attribute(&shared, STREAM_FUNCTION_STATIC_SHARED, found);
  if (!stream_check(queue, status, "find the kernel", error)) {
    error_prefix(error, "%s: ", symbol->name);
    return NULL;
  }
  size_t usual_shared = queue->gpu->attributes[ATTRIBUTE_SHARED];
  Function *function = mem_zeroed(sizeof *function + symbol->params.count * sizeof(void *));
  function->handle = found;
  function->symbol = symbol;
  function->action = mem_format("launch %s", symbol->name);
  function->max_group = *max_group = (size_t)group;
  function->static_shared = (size_t)shared;
  function->shared_granted = usual_shared > (size_t)shared ? usual_shared - (size_t)shared : 0;
  return (DeviceFunction *)function;
}

void stream_release_function(DeviceQueue *queue, void *function) {
  (void)queue;
  free(((Function *)function)->action);
  free(function);
}

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

// The largest divisor of `size` up to `most` that is a multiple of `step`, or 0.
static size_t largest_divisor(size_t size, size_t most, size_t step) {
  size_t divisor = smaller(size, most) / step * step;
  while (divisor && size % divisor)
    divisor -= step;
  return divisor;
}

static void choose_group(const Gpu *gpu, size_t max_group, const size_t global[3],
                         size_t group[3]) {
  const size_t *most = &gpu->attributes[ATTRIBUTE_GROUP_X];
  const size_t *most_groups = &gpu->attributes[ATTRIBUTE_GRID_X];
  group[0] = group[1] = group[2] = 1;
  // A grid is short in the later dimensions, so those first get what they need to fit.
  for (size_t d = 1; d < 3; d++)
    for (size_t size = 2; global[d] / group[d] > most_groups[d] &&
                          size <= smaller(most[d], max_group / group[3 - d]);
         size++)
      if (global[d] % size == 0)
        group[d] = size;
  for (size_t d = 0; d < 3; d++) {
    size_t others = group[(d + 1) % 3] * group[(d + 2) % 3];
    size_t room = smaller(smaller(max_group, USUAL_GROUP) / others, most[d]);
    size_t size = d == 0 ? largest_divisor(global[d], room, WARP) : 0;
    if (!size)
      size = largest_divisor(global[d], room, 1);
    if (size > group[d])
      group[d] = size;
  }
}

static bool set_range(const Gpu *gpu, Function *function, const Range *range, Error *error) {
  size_t group[3];
  memcpy(group, range->group, sizeof group);
  if (!group[0])
    choose_group(gpu, function->max_group, range->global, group);
  for (size_t d = 0; d < 3; d++) {
    group[d] += !group[d];
    size_t most = gpu->attributes[ATTRIBUTE_GRID_X + d];
    if (range->global[d] / group[d] > most)
      return FAIL(error, ERROR_LIMIT,
                  "%s: %zu groups in dimension %zu are more than the device's limit of %zu",
                  function->symbol->name, range->global[d] / group[d], d + 1, most);
  }
  for (size_t d = 0; d < 3; d++) {
    function->global[d] = range->global[d];
    function->group[d] = range->group[d];
    function->grid[d] = (unsigned)(range->global[d] / group[d]);
    function->block[d] = (unsigned)group[d];
  }
  return true;
}

// It asks for all there is, since other kernel objects share the driver's function.
static bool grant_shared(const StreamQueue *queue, Function *function, size_t bytes, Error *error) {
  size_t total = queue->gpu->attributes[ATTRIBUTE_SHARED_ON_REQUEST];
  size_t most = total - smaller(total, function->static_shared);
  if (bytes > most)
    return FAIL(error, ERROR_LIMIT,
                "%s: %zu bytes of shared memory are more than the %zu that the device has left",
                function->symbol->name, bytes, most);
  int status = queue->api->function_set_attribute(function->handle, STREAM_FUNCTION_DYNAMIC_SHARED,
                                                  (int)most);
  if (status == STREAM_OK)
    function->shared_granted = most;
  return stream_check(queue, status, "grant shared memory", error);
}

static bool set_values(Function *function, const Arg *args, Error *error) {
  static Handle null_address;
  for (size_t i = 0; i < function->symbol->params.count; i++) {
    if (args[i].kind == ARG_MEMORY)
      function->values[i] =
          (void *)(args[i].memory ? &((Memory *)args[i].memory)->address : &null_address);
    else if (args[i].kind == ARG_VALUE)
      function->values[i] = (void *)args[i].value;
    else
      return FAIL(error, ERROR_USAGE, "%s: argument %zu is of a kind that only OpenCL has",
                  function->symbol->name, i + 1);
  }
  return true;
}

bool stream_launch(DeviceQueue *handle, DeviceFunction *target, const Range *range, const Arg *args,
                   DeviceTimer **timer, Error *error) {
  Function *function = (Function *)target;
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue || !set_values(function, args, error))
    return false;
  bool same_range = memcmp(function->global, range->global, sizeof range->global) == 0 &&
                    memcmp(function->group, range->group, sizeof range->group) == 0;
  if (!same_range && !set_range(queue->gpu, function, range, error))
    return false;
  if (range->shared_bytes > function->shared_granted &&
      !grant_shared(queue, function, range->shared_bytes, error))
    return false;
  if (!timer_begin(queue, timer, error))
    return false;
  const unsigned *grid = function->grid, *block = function->block;
  int status =
      queue->api->launch(function->handle, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                         (unsigned)range->shared_bytes, queue->stream, function->values, NULL);
  return timer_end(queue, timer, status, function->action, error);
}
