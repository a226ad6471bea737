#include "runtime/context.h"

#include <inttypes.h>
#include <string.h>

Context *context_new(Session *session, const Devices *devices, const Policy *policy,
                     bool use_cache) {
  Context *context = mem_zeroed(sizeof *context + devices->count * sizeof(Lane));
  context->references = 1;
  context->session = session;
  context->use_cache = use_cache;
  context->lane_count = devices->count;
  policy_copy(&context->policy, policy);
  for (size_t i = 0; i < devices->count; i++) {
    const Device *device = devices->items[i];
    context->lanes[i] = (Lane){.device = device, .runtime = device->target.backend->runtime};
  }
  return context;
}

Context *context_retain(Context *context) {
  context->references++;
  return context;
}

void context_release(Context *context) {
  if (!context || --context->references > 0)
    return;
  for (size_t i = 0; i < context->lane_count; i++)
    queue_close(context->lanes[i].queue);
  policy_free(&context->policy);
  free(context);
}

const Lane *context_open_lane(Context *context, size_t lane, Error *error) {
  Lane *chosen = &context->lanes[lane];
  if (strcmp(chosen->device->type, "target") == 0)
    error_format(error, ERROR_UNAVAILABLE,
                 "%s is a compile-only target: it builds programs, but nothing can run on it",
                 chosen->device->id);
  else if (!chosen->queue)
    chosen->queue = queue_open(chosen->device, error);
  return chosen->queue ? chosen : NULL;
}

size_t context_first_real_lane(const Context *context) {
  for (size_t lane = 0; lane < context->lane_count; lane++)
    if (strcmp(context->lanes[lane].device->type, "target") != 0)
      return lane;
  return 0;
}

bool lane_can_allocate(const Lane *lane, size_t bytes, Error *error) {
  return bytes <= lane->device->max_buffer_bytes ||
         FAIL(error, ERROR_LIMIT,
              "%zu bytes are more than the %" PRIu64 " that %s allocates at once", bytes,
              lane->device->max_buffer_bytes, lane->device->id);
}

bool context_finish(Context *context, Error *error) {
  for (size_t i = 0; i < context->lane_count; i++) {
    const Lane *lane = &context->lanes[i];
    if (lane->queue && !queue_finish(lane->queue, error))
      return false;
  }
  return true;
}
