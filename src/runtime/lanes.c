#include "runtime/lanes.h"

#include <inttypes.h>
#include <string.h>

size_t lanes_first_real(const Context *context) {
  for (size_t lane = 0; lane < context->lane_count; lane++)
    if (strcmp(context->lanes[lane].device->type, "target") != 0)
      return lane;
  return 0;
}

const Lane *lanes_open(Context *context, size_t lane, Error *error) {
  return context_queue(context, lane, error) ? &context->lanes[lane] : NULL;
}

bool lane_can_allocate(const Lane *lane, size_t bytes, Error *error) {
  return bytes <= lane->device->max_buffer_bytes ||
         FAIL(error, ERROR_LIMIT,
              "%zu bytes are more than the %" PRIu64 " that %s allocates at once", bytes,
              lane->device->max_buffer_bytes, lane->device->id);
}
