// One queued operation, to wait for and time.
#pragma once

#include "runtime/context.h"

typedef struct {
  Context *context;
  size_t lane;
  DeviceTimer *timer; // NULL once the times are known, and if there was nothing to do.
  double start, seconds;
} Event;

// Takes over the timer, which may be NULL.
Event *event_new(Context *context, size_t lane, DeviceTimer *timer);
// Sets the times.
bool event_wait(Event *event, Error *error);
void event_free(Event *event);
