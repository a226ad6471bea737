// A device's queue, with the waiting that every back end shares. A driver's own waits cannot be
// interrupted, and neither can its release of something that pending work uses. So waits poll, and
// a released handle is retired: it is kept until the queue is idle.
#pragma once

#include "backends/runtime.h"

typedef struct {
  Release *release;
  void *handle;
} Retired;

typedef struct {
  const Runtime *runtime;
  DeviceQueue *handle;
  size_t pending;     // Commands queued since the last finish.
  bool was_abandoned; // A wait was given up, so a kernel may be endless.
  LIST(Retired) retired;
  size_t retired_bytes;
} Queue;

Queue *queue_open(const Device *device, Error *error);
// What a queue that is still at work holds is left to the end of the process. Accepts NULL.
void queue_close(Queue *queue);

// These wait for all work, or for one timed operation, and give way to interrupt_check.
bool queue_finish(Queue *queue, Error *error);
bool queue_await(Queue *queue, DeviceTimer *timer, Error *error);

// Comes before each command that does not block.
static inline bool queue_make_room(Queue *queue, Error *error) {
  if (queue->pending >= queue->runtime->most_pending && !queue_finish(queue, error))
    return false;
  queue->pending++;
  return true;
}

// Releases a handle that holds `bytes` of memory, once no work can be using it. Handles are
// released in the order in which they were retired.
void queue_retire(Queue *queue, Release *release, void *handle, size_t bytes);
// Comes before making a handle, and waits if much has been retired.
bool queue_reclaim(Queue *queue, Error *error);
// Device memory. If there is too little, it waits for retired memory to go and tries again.
DeviceMemory *queue_allocate(Queue *queue, size_t size, Error *error);
