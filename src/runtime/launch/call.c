#include "runtime/launch/kernel.h"

#include "runtime/launch/offset.h"
#include "runtime/variable.h"

#include <inttypes.h>

void call_init(Call *call, Kernel *kernel) {
  *call = (Call){.kernel = kernel};
  call->arguments = mem_zeroed(call_capacity(call) * sizeof *call->arguments);
  call->args = mem_zeroed(call_capacity(call) * sizeof *call->args);
  call->bits = mem_zeroed(call_capacity(call) * sizeof *call->bits);
}

void call_free(Call *call) {
  free(call->arguments);
  free(call->args);
  free(call->bits);
}

static bool check_group(const Kernel *kernel, const Range *range, Error *error) {
  const Device *device = kernel->lane->device;
  size_t items = 1;
  for (unsigned i = 0; i < range->dimensions; i++) {
    size_t group = range->group[i], global = range->global[i];
    if (group > device->max_group_sizes[i])
      return FAIL(error, ERROR_LIMIT,
                  "a group of %zu in dimension %u is more than the %zu that %s allows", group,
                  i + 1, device->max_group_sizes[i], device->id);
    if (global % group != 0)
      return FAIL(error, ERROR_USAGE,
                  "the group size %zu does not divide the global size %zu in dimension %u; round "
                  "it up to %zu, and have kernel %s skip the extra work-items",
                  group, global, i + 1, (global / group + 1) * group, kernel->symbol->name);
    items *= group;
  }
  return items <= kernel->max_group ||
         FAIL(error, ERROR_LIMIT,
              "a group of %zu work-items is more than the %zu that kernel %s can have on %s", items,
              kernel->max_group, kernel->symbol->name, device->id);
}

static bool check_cluster(const Device *device, const Range *range, Error *error) {
  if (!device->has_clusters)
    return FAIL(error, ERROR_UNAVAILABLE, "%s has no clusters; CUDA offers them from sm_90 on",
                device->id);
  if (range->group[0] == 0)
    return FAIL(error, ERROR_USAGE,
                "`cluster` counts groups, so the range needs `group` or `block`");
  for (unsigned i = 0; i < 3; i++) {
    size_t groups = range->global[i] / range->group[i];
    if (groups % range->cluster[i] != 0)
      return FAIL(error, ERROR_USAGE,
                  "the cluster size %zu does not divide the %zu groups in dimension %u",
                  range->cluster[i], groups, i + 1);
  }
  return true;
}

static bool check_cooperative(const Device *device, Error *error) {
  return device->has_cooperative ||
         FAIL(error, ERROR_UNAVAILABLE,
              "%s has no cooperative launches; CUDA offers them, and HIP with a recent runtime",
              device->id);
}

// It comes last, since it may compile.
static bool bind_offset(Call *call, Error *error) {
  for (unsigned i = 0; i < 3; i++)
    if (call->range.global[i] > INT64_MAX - call->range.offset[i])
      return FAIL(error, ERROR_LIMIT,
                  "`offset` and the size of a launch must add up to less than 2^63");
  if (call->kernel->lane->runtime->has_offsets)
    return true;
  call->code = &call->kernel->shifted;
  return offset_prepare(call->kernel, error);
}

static bool bind_range(Call *call, Error *error) {
  const Range *range = &call->asked;
  call->range = *range;
  int64_t items = 1;
  for (unsigned i = 0; i < range->dimensions; i++)
    if (__builtin_mul_overflow(items, range->global[i], &items))
      return FAIL(error, ERROR_LIMIT, "a launch must have fewer than 2^63 work-items");
  call->is_empty = items == 0;
  if (range->shared_bytes > 0 && call->kernel->lane->runtime->has_local_arguments)
    return FAIL(error, ERROR_USAGE,
                "`shared` is for HIP and CUDA; in OpenCL, pass gpu.shared(bytes) to a __local "
                "pointer");
  const Device *device = call->kernel->lane->device;
  return (range->group[0] == 0 || check_group(call->kernel, range, error)) &&
         (range->cluster[0] == 0 || check_cluster(device, range, error)) &&
         (!range->is_cooperative || check_cooperative(device, error));
}

static bool wrong_count(const Call *call, Error *error) {
  const Symbol *symbol = call->kernel->symbol;
  size_t wanted = symbol->params.count, given = call->argument_count;
  Text message = {0};
  if (given < wanted) {
    destination_describe(&(Destination){.symbol = symbol, .position = given}, &message);
    text_add(&message, " is missing: it");
  } else {
    text_format(&message, "kernel %s", symbol->name);
  }
  text_format(&message, " takes %zu argument%s", wanted, wanted == 1 ? "" : "s");
  for (size_t i = 0; i < wanted && symbol->params.items[0].name; i++) {
    const char *name = symbol->params.items[i].name;
    text_format(&message, "%s%s%s", i ? ", " : " (", name ? name : "?", i + 1 < wanted ? "" : ")");
  }
  error_format(error, ERROR_USAGE, "%s, not %zu", text_string(&message), given);
  text_free(&message);
  return false;
}

// Where local memory is no parameter, a gpu.shared after the last one stands for `shared`.
static bool bind_count(Call *call, Error *error) {
  size_t wanted = call->kernel->symbol->params.count;
  if (call->argument_count == wanted)
    return true;
  const Argument *extra = &call->arguments[wanted];
  if (call->argument_count != wanted + 1 || call->kernel->lane->runtime->has_local_arguments ||
      extra->kind != ARGUMENT_VALUE || extra->value->kind != VALUE_SHARED)
    return wrong_count(call, error);
  call->range.shared_bytes = extra->value->size;
  return call->asked.shared_bytes == 0 ||
         FAIL(error, ERROR_USAGE, "give either `shared` or a gpu.shared argument, not both");
}

static bool check_shared(const Kernel *kernel, WideInteger asked, Error *error) {
  const Device *device = kernel->lane->device;
  int32_t declared = kernel->symbol->resources.shared_bytes;
  WideInteger total = asked + (declared > 0 ? declared : 0);
  return total <= device->shared_bytes ||
         FAIL(error, ERROR_LIMIT,
              "kernel %s would use %.0f bytes of shared memory, and %s has %" PRIu64,
              kernel->symbol->name, (double)total, device->id, device->shared_bytes);
}

bool call_bind(Call *call, Error *error) {
  const Kernel *kernel = call->kernel;
  if (!bind_range(call, error) || !bind_count(call, error))
    return false;
  Destination to = {.context = kernel->context, .lane = kernel->lane, .symbol = kernel->symbol};
  WideInteger shared = call->range.shared_bytes;
  for (size_t i = 0; i < kernel->symbol->params.count; i++) {
    to.position = i;
    if (!argument_bind(&to, &call->arguments[i], &call->args[i], &call->bits[i], error))
      return false;
    if (call->args[i].kind == ARG_LOCAL)
      shared += call->args[i].size;
  }
  call->code = &kernel->plain;
  return check_shared(kernel, shared, error) &&
         (!call->range.has_offset || bind_offset(call, error));
}

bool call_bind_ahead(Call *call, Error *error) {
  const Lane *lane = call->kernel->lane;
  return call_bind(call, error) &&
         (call->is_empty || lane->runtime->check_launch(lane->queue->handle, call->code->function,
                                                        &call->range, call->args, error));
}

static bool fetch_handle(const Argument *argument, size_t lane, Arg *arg, Error *error) {
  if (argument->kind == ARGUMENT_BUFFER)
    return buffer_memory(argument->buffer, lane, &arg->memory, error);
  if (arg->kind != ARG_OBJECT)
    return true;
  arg->object = argument->kind == ARGUMENT_IMAGE ? image_object(argument->image, lane, error)
                                                 : sampler_object(argument->sampler, lane, error);
  return arg->object != NULL;
}

bool call_run(Call *call, DeviceTimer **timer, Error *error) {
  const Kernel *kernel = call->kernel;
  const Lane *lane = kernel->lane;
  if (call->is_empty)
    return true;
  for (size_t i = 0; i < kernel->symbol->params.count; i++)
    if (!fetch_handle(&call->arguments[i], kernel->build->lane, &call->args[i], error))
      return false;
  const KernelCode *code = call->code;
  bool shares = kernel->build->shared.count > 0;
  if ((code->offset && !offset_set(kernel, call->range.offset, error)) ||
      (shares && !variables_copy_in(kernel->build, code->loaded, error)) ||
      !queue_make_room(lane->queue, error) ||
      !lane->runtime->launch(lane->queue->handle, code->function, &call->range, call->args, timer,
                             error))
    return false;
  code->loaded->has_run = true;
  if (!shares || variables_copy_back(kernel->build, code->loaded, error))
    return true;
  if (timer) {
    lane->runtime->release_timer(lane->queue->handle, *timer);
    *timer = NULL;
  }
  return false;
}
