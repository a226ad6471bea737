#include "backends/stream/queue.h"

#include <string.h>

// A group of this size keeps any GPU busy, and whole warps waste no lanes.
#define USUAL_GROUP 256
#define WARP 32
// Every GPU with clusters has them up to this size. A function must ask for larger ones.
#define PORTABLE_CLUSTER 8

typedef struct {
  Handle handle;
  const Symbol *symbol;
  char *action; // For errors.
  size_t max_group, static_shared;
  size_t shared_granted; // The dynamic shared memory that it may have without asking.
  bool checks_context;   // As its driver does.
  // The last range, and its sizes as the driver takes them. Most loops repeat one range.
  Range range;
  LaunchConfig config;
  LaunchAttribute attributes[2];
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
  function->checks_context = queue->gpu->driver->kind->checks_context;
  function->action = mem_join("launch ", symbol->name);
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

static bool set_grid(const Gpu *gpu, Function *function, const Range *range, Error *error) {
  const DriverKind *kind = gpu->driver->kind;
  size_t group[3];
  memcpy(group, range->group, sizeof group);
  if (!group[0])
    choose_group(gpu, function->max_group, range->global, group);
  for (size_t d = 0; d < 3; d++) {
    size_t most = gpu->attributes[ATTRIBUTE_GRID_X + d];
    if (range->global[d] > kind->most_items)
      return FAIL(error, ERROR_LIMIT,
                  "%s: %zu work-items in dimension %zu are more than %s's limit of %zu",
                  function->symbol->name, range->global[d], d + 1, kind->name, kind->most_items);
    if (range->global[d] / group[d] > most)
      return FAIL(error, ERROR_LIMIT,
                  "%s: %zu groups in dimension %zu are more than the device's limit of %zu",
                  function->symbol->name, range->global[d] / group[d], d + 1, most);
    function->config.grid[d] = (unsigned)(range->global[d] / group[d]);
    function->config.block[d] = (unsigned)group[d];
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

static size_t volume(const unsigned sizes[3]) {
  return (size_t)sizes[0] * sizes[1] * sizes[2];
}

// Gives how many groups the device runs at once in such clusters.
static bool set_cluster(const StreamQueue *queue, Function *function, const size_t cluster[3],
                        size_t *at_once, Error *error) {
  LaunchAttribute *attribute = &function->attributes[function->config.attribute_count++];
  *attribute = (LaunchAttribute){
      .id = STREAM_CUDA_LAUNCH_CLUSTER,
      .value = {(unsigned)cluster[0], (unsigned)cluster[1], (unsigned)cluster[2]}};
  size_t size = volume(attribute->value);
  int clusters = 0, status = STREAM_OK;
  if (size > PORTABLE_CLUSTER)
    status = queue->api->function_set_attribute(function->handle,
                                                STREAM_CUDA_FUNCTION_LARGE_CLUSTERS, 1);
  if (status == STREAM_OK)
    status = queue->api->clusters_at_once(&clusters, function->handle, &function->config);
  *at_once = (size_t)clusters * size;
  if (status != STREAM_OK && status != STREAM_INVALID_VALUE &&
      status != STREAM_CUDA_INVALID_CLUSTER)
    return stream_check(queue, status, "measure a cluster", error);
  return (status == STREAM_OK && clusters > 0) ||
         FAIL(error, ERROR_LIMIT, "%s: the device cannot run it in clusters of %zu groups; %s",
              function->symbol->name, size,
              size > PORTABLE_CLUSTER
                  ? "every device that has clusters allows 8"
                  : "they must match any __cluster_dims__, or its groups are too large");
}

static bool set_cooperative(const StreamQueue *queue, Function *function, size_t at_once,
                            Error *error) {
  LaunchConfig *config = &function->config;
  if (!at_once) {
    int per_unit = 0;
    int status = queue->api->groups_per_unit(&per_unit, function->handle,
                                             (int)volume(config->block), config->shared_bytes);
    if (!stream_check(queue, status, "count the groups that run at once", error))
      return false;
    at_once = (size_t)per_unit * queue->gpu->attributes[ATTRIBUTE_UNITS];
  }
  function->attributes[config->attribute_count++] =
      (LaunchAttribute){.id = STREAM_CUDA_LAUNCH_COOPERATIVE, .value = {1}};
  return volume(config->grid) <= at_once ||
         FAIL(error, ERROR_LIMIT,
              "%s: a cooperative launch runs all its groups at once, and the device has room for "
              "%zu groups of %zu work-items, not %zu",
              function->symbol->name, at_once, volume(config->block), volume(config->grid));
}

static bool set_range(const StreamQueue *queue, Function *function, const Range *range,
                      Error *error) {
  function->range = (Range){0};
  function->config = (LaunchConfig){.shared_bytes = (unsigned)range->shared_bytes,
                                    .stream = queue->stream,
                                    .attributes = function->attributes};
  size_t at_once = 0;
  bool ok = set_grid(queue->gpu, function, range, error) &&
            (range->shared_bytes <= function->shared_granted ||
             grant_shared(queue, function, range->shared_bytes, error)) &&
            (!range->cluster[0] || set_cluster(queue, function, range->cluster, &at_once, error)) &&
            (!range->is_cooperative || set_cooperative(queue, function, at_once, error));
  if (ok)
    function->range = *range;
  return ok;
}

bool stream_check_launch(DeviceQueue *handle, DeviceFunction *function, const Range *range,
                         const Arg *args, Error *error) {
  (void)args;
  const StreamQueue *queue = stream_enter(handle, error);
  return queue && set_range(queue, (Function *)function, range, error);
}

static bool set_values(Function *function, const Arg *args, Error *error) {
  static Handle null_address;
  for (size_t i = 0, count = function->symbol->params.count; i < count; i++) {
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

static bool has_same_groups(const Range *a, const Range *b) {
  const size_t first = offsetof(Range, global), end = offsetof(Range, offset);
  return a->is_cooperative == b->is_cooperative &&
         memcmp((const char *)a + first, (const char *)b + first, end - first) == 0;
}

static inline int launch(const StreamApi *api, Function *function) {
  const LaunchConfig *config = &function->config;
  const unsigned *grid = config->grid, *block = config->block;
  if (config->attribute_count == 0)
    return api->launch(function->handle, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       config->shared_bytes, config->stream, function->values, NULL);
  if (function->range.cluster[0])
    return api->launch_configured(config, function->handle, function->values, NULL);
  return api->launch_cooperative(function->handle, grid[0], grid[1], grid[2], block[0], block[1],
                                 block[2], config->shared_bytes, config->stream, function->values);
}

bool stream_launch(DeviceQueue *handle, DeviceFunction *target, const Range *range, const Arg *args,
                   DeviceTimer **timer, Error *error) {
  Function *function = (Function *)target;
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue || !set_values(function, args, error) ||
      (!has_same_groups(&function->range, range) && !set_range(queue, function, range, error)) ||
      (timer && !timer_begin(queue, timer, error)))
    return false;
  int status = launch(queue->api, function);
  return (!timer && status == STREAM_OK) ||
         timer_end(queue, timer, status, function->action, error);
}

// A launch that the driver refuses has queued nothing, so stream_launch can try it again.
HOT bool stream_repeat(DeviceQueue *handle, DeviceFunction *target) {
  Function *function = (Function *)target;
  return function->checks_context && launch(((StreamQueue *)handle)->api, function) == STREAM_OK;
}
