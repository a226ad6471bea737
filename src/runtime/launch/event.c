#include "runtime/launch/event.h"

Event *event_new(Context *context, size_t lane, DeviceTimer *timer) {
  Event *event = mem_zeroed(sizeof *event);
  *event = (Event){.context = context_retain(context), .lane = lane, .timer = timer};
  return event;
}

static void drop_timer(Event *event) {
  const Lane *lane = &event->context->lanes[event->lane];
  lane->runtime->release_timer(lane->queue->handle, event->timer);
  event->timer = NULL;
}

bool event_wait(Event *event, Error *error) {
  if (!event->timer)
    return true;
  const Lane *lane = &event->context->lanes[event->lane];
  if (!queue_await(lane->queue, event->timer, error) ||
      !lane->runtime->read_timer(lane->queue->handle, event->timer, &event->start, &event->seconds,
                                 error))
    return false;
  drop_timer(event);
  return true;
}

void event_free(Event *event) {
  if (event->timer)
    drop_timer(event);
  context_release(event->context);
  free(event);
}
