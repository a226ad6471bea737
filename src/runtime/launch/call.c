#include "runtime/launch/kernel.h"

#include "runtime/launch/offset.h"
#include "runtime/variable.h"

#include <inttypes.h>

void call_init(Call *call, Kernel *kernel) {
  *call = (Call){.kernel = kernel};
  call->arguments = mem_zeroed(call_capacity(call) * sizeof *call->arguments);
  call->sources = mem_zeroed(call_capacity(call) * sizeof *call->sources);
  call->args = mem_zeroed(call_capacity(call) * sizeof *call->args);
  call->bits = mem_zeroed(call_capacity(call) * sizeof *call->bits);
  call->fits = mem_zeroed(call_capacity(call) * sizeof *call->fits);
}

void call_free(Call *call) {
  free(call->arguments);
  free((void *)call->sources);
  free(call->args);
  free(call->bits);
  free(call->fits);
}

RARE static bool bind_range(Call *call, Error *error) {
  Kernel *kernel = call->kernel;
  Range *range = &call->range;
  if (!range_from_fields(&call->fields, range, error) ||
      !range_check(range, kernel->lane->device, kernel->symbol->name, kernel->max_group, error))
    return false;
  call->is_empty = !range->global[0] || !range->global[1] || !range->global[2];
  call->asked_shared = range->shared_bytes;
  bool is_shifted = range->has_offset && !kernel->lane->runtime->has_offsets;
  call->code = is_shifted ? &kernel->shifted : &kernel->plain;
  call->is_range_bound = !is_shifted || offset_prepare(kernel, error);
  return call->is_range_bound;
}

RARE static bool wrong_count(const Call *call, Error *error) {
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
  call->range.shared_bytes = call->asked_shared;
  if (call->argument_count == wanted)
    return true;
  const Argument *extra = &call->arguments[wanted];
  if (call->argument_count != wanted + 1 || call->kernel->lane->runtime->has_local_arguments ||
      extra->kind != ARGUMENT_VALUE || extra->value->kind != VALUE_SHARED)
    return wrong_count(call, error);
  call->range.shared_bytes = extra->value->size;
  return call->asked_shared == 0 ||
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

RARE static bool bind_argument(Call *call, size_t position, Error *error) {
  const Kernel *kernel = call->kernel;
  const Argument *argument = &call->arguments[position];
  Destination to = {kernel->context, kernel->lane, kernel->symbol, position};
  if (!argument_bind(&to, argument, &call->args[position], &call->bits[position], error))
    return false;
  argument_note_fit(argument, &to, &call->fits[position]);
  return true;
}

bool call_bind(Call *call, Error *error) {
  Kernel *kernel = call->kernel;
  call->is_bound = kernel->can_repeat = false;
  if ((!call->is_range_bound && !bind_range(call, error)) || !bind_count(call, error))
    return false;
  WideInteger shared = call->range.shared_bytes;
  const Context *context = kernel->context;
  const Argument *argument = call->arguments;
  const Fit *fit = call->fits;
  Arg *arg = call->args;
  for (size_t i = 0, count = kernel->symbol->params.count; i < count;
       i++, argument++, arg++, fit++) {
    if (argument_bind_again(fit, context, argument, arg, &call->bits[i]))
      continue;
    if (!bind_argument(call, i, error))
      return false;
    if (arg->kind == ARG_LOCAL)
      shared += arg->size;
  }
  call->is_bound = check_shared(kernel, shared, error);
  return call->is_bound;
}

bool call_bind_ahead(Call *call, Error *error) {
  const Lane *lane = call->kernel->lane;
  return call_bind(call, error) &&
         (call->is_empty || lane->runtime->check_launch(lane->queue->handle, call->code->function,
                                                        &call->range, call->args, error));
}

static bool fetch_handle(const Argument *argument, size_t lane, Arg *arg, Error *error) {
  if (argument->kind == ARGUMENT_BUFFER) {
    arg->memory = buffer_memory_at_hand(argument->buffer, lane);
    return arg->memory || buffer_memory(argument->buffer, lane, &arg->memory, error);
  }
  if (arg->kind != ARG_OBJECT)
    return true;
  arg->object = argument->kind == ARGUMENT_IMAGE ? image_object(argument->image, lane, error)
                                                 : sampler_object(argument->sampler, lane, error);
  return arg->object != NULL;
}

bool call_run(Call *call, DeviceTimer **timer, Error *error) {
  Kernel *kernel = call->kernel;
  const Lane *lane = kernel->lane;
  kernel->can_repeat = false;
  if (call->is_empty)
    return true;
  const Argument *argument = call->arguments;
  for (Arg *arg = call->args, *end = arg + kernel->symbol->params.count; arg < end;
       arg++, argument++)
    if (arg->kind != ARG_VALUE && !fetch_handle(argument, kernel->build->lane, arg, error))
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
  // With several devices, a buffer may move between two launches.
  kernel->can_repeat = lane->runtime->repeat && call == &kernel->call && !code->offset &&
                       kernel->context->lane_count == 1;
  if (!shares || variables_copy_back(kernel->build, code->loaded, error))
    return true;
  if (timer) {
    lane->runtime->release_timer(lane->queue->handle, *timer);
    *timer = NULL;
  }
  return false;
}
