#include "backends/stream/queue.h"

#include "base/clock.h"

#include <math.h>

// A wait spins at first, as the drivers' own do. Later it sleeps for a small share of the time that
// has passed, so it ends at most that share late.
#define SPIN_SECONDS 0.01
#define SLEEP_SHARE 0.005
#define LONGEST_SLEEP_SECONDS 0.005

Queue *queue_enter(DeviceQueue *handle, Error *error) {
  Queue *queue = (Queue *)handle;
  return gpu_enter(queue->gpu, error) ? queue : NULL;
}

static void destroy_retired(Queue *queue) {
  for (size_t i = 0; i < queue->retired.count; i++)
    queue->retired.items[i].destroy(queue->retired.items[i].handle);
  queue->retired.count = queue->retired_bytes = 0;
}

// The drivers' blocking waits cannot be interrupted, so this polls.
bool queue_wait(Queue *queue, Handle event, Error *error) {
  const StreamApi *api = queue->api;
  double began = clock_seconds();
  int status;
  while ((status = event ? api->event_query(event) : api->stream_query(queue->stream)) ==
         STREAM_NOT_READY) {
    double waited = clock_seconds() - began;
    if (waited < SPIN_SECONDS)
      continue;
    queue->interrupted = !interrupt_check(error);
    if (queue->interrupted)
      return false;
    clock_sleep(fmin(waited * SLEEP_SHARE, LONGEST_SLEEP_SECONDS));
  }
  // This returns at once, but only a real wait flushes what kernels printed.
  if (status == STREAM_OK)
    status = event ? api->event_wait(event) : api->stream_wait(queue->stream);
  if (!event) {
    queue->interrupted = false;
    destroy_retired(queue);
  }
  return queue_check(queue, status, "finish its work", error);
}

void queue_retire(DeviceQueue *handle, int (*destroy)(Handle), Handle retired, size_t bytes) {
  Queue *queue = (Queue *)handle;
  *LIST_ADD(&queue->retired) = (Retired){destroy, retired};
  queue->retired_bytes += bytes;
  Error ignored = {0};
  // A query would spoil a capture.
  if (!queue->capturing && gpu_enter(queue->gpu, &ignored) &&
      queue->api->stream_query(queue->stream) != STREAM_NOT_READY)
    destroy_retired(queue);
  error_free(&ignored);
}
