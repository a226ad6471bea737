#include "runtime/queue.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

// A wait spins at first, as the drivers' own do. Later it sleeps for a small share of the time that
// has passed, so it ends at most that share late.
#define SPIN_SECONDS 0.01
#define SLEEP_SHARE 0.005
#define LONGEST_SLEEP_SECONDS 0.005
// How long other exit handlers have once a queue has been left at work.
#define EXIT_SECONDS 1.0
#define MOST_RETIRED 1024

static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(Queue *) queues;
static pid_t exit_owner; // The process that registered the exit handler.

static WorkState wait_for(Queue *queue, DeviceTimer *timer, double limit, Error *error) {
  WorkState state = queue->runtime->poll(queue->handle, timer, true, error);
  for (double began = state == WORK_BUSY ? clock_seconds() : 0; state == WORK_BUSY;) {
    double waited = clock_seconds() - began;
    queue->was_abandoned = false;
    if (waited > SPIN_SECONDS) {
      if (!interrupt_check(error) || waited > limit) {
        queue->was_abandoned = true;
        break;
      }
      clock_sleep(fmin(waited * SLEEP_SHARE, LONGEST_SLEEP_SECONDS));
    }
    state = queue->runtime->poll(queue->handle, timer, false, error);
  }
  return state;
}

static void release_retired(Queue *queue) {
  for (size_t i = 0; i < queue->retired.count; i++)
    queue->retired.items[i].release(queue->handle, queue->retired.items[i].handle);
  queue->retired.count = queue->retired_bytes = 0;
}

static WorkState drain(Queue *queue, double limit, Error *error) {
  if (queue->pending == 0 && !queue->runtime->is_idle)
    return WORK_DONE;
  WorkState state = wait_for(queue, NULL, limit, error);
  if (state == WORK_DONE)
    queue->pending = 0;
  if (state != WORK_BUSY) {
    queue->was_abandoned = false;
    release_retired(queue);
  }
  return state;
}

bool queue_finish(Queue *queue, Error *error) {
  return drain(queue, INFINITY, error) == WORK_DONE;
}

bool queue_await(Queue *queue, DeviceTimer *timer, Error *error) {
  return wait_for(queue, timer, INFINITY, error) == WORK_DONE;
}

void queue_retire(Queue *queue, Release *release, void *handle, size_t bytes) {
  *LIST_ADD(&queue->retired) = (Retired){release, handle};
  queue->retired_bytes += bytes;
  if (queue->runtime->is_idle ? queue->runtime->is_idle(queue->handle) : queue->pending == 0)
    release_retired(queue);
}

bool queue_reclaim(Queue *queue, Error *error) {
  return (queue->retired_bytes < queue->runtime->most_retired_bytes &&
          queue->retired.count < MOST_RETIRED) ||
         queue_finish(queue, error);
}

DeviceMemory *queue_allocate(Queue *queue, size_t size, Error *error) {
  if (!queue_reclaim(queue, error))
    return NULL;
  DeviceMemory *memory = queue->runtime->allocate(queue->handle, size, error);
  if (memory || queue->retired.count == 0)
    return memory;
  error_free(error);
  return queue_finish(queue, error) ? queue->runtime->allocate(queue->handle, size, error) : NULL;
}

// False if the queue is still at work. Ctrl-C is left for the script to see.
static bool wind_down(Queue *queue) {
  Error error = {0};
  WorkState state = drain(queue, queue->was_abandoned ? 0 : queue->runtime->close_seconds, &error);
  if (error.kind == ERROR_INTERRUPTED)
    interrupt_request();
  error_free(&error);
  return state != WORK_BUSY;
}

static void *exit_regardless(void *status) {
  clock_sleep(EXIT_SECONDS);
  _exit(*(int *)status);
}

static void wind_down_all(int status, void *unused) {
  (void)unused;
  bool is_idle = true;
  for (size_t i = 0; getpid() == exit_owner && i < queues.count; i++)
    if (queues.items[i]->runtime->winds_down_at_exit)
      is_idle = wind_down(queues.items[i]) && is_idle;
  if (is_idle)
    return;
  static int exit_status;
  exit_status = status;
  fflush(NULL);
  pthread_t watchdog;
  pthread_create(&watchdog, NULL, exit_regardless, &exit_status);
}

Queue *queue_open(const Device *device, Error *error) {
  const Runtime *runtime = device->target.backend->runtime;
  DeviceQueue *handle = runtime->open(device, error);
  if (!handle)
    return NULL;
  Queue *queue = mem_zeroed(sizeof *queue);
  *queue = (Queue){.runtime = runtime, .handle = handle};
  pthread_mutex_lock(&queues_lock);
  *LIST_ADD(&queues) = queue;
  // It is registered after the driver's own handlers, so that it runs before them.
  if (runtime->winds_down_at_exit && !exit_owner) {
    exit_owner = getpid();
    on_exit(wind_down_all, NULL);
  }
  pthread_mutex_unlock(&queues_lock);
  return queue;
}

void queue_close(Queue *queue) {
  if (!queue || !wind_down(queue))
    return;
  pthread_mutex_lock(&queues_lock);
  for (size_t i = 0; i < queues.count; i++)
    if (queues.items[i] == queue)
      queues.items[i] = queues.items[--queues.count];
  pthread_mutex_unlock(&queues_lock);
  queue->runtime->close(queue->handle);
  free(queue->retired.items);
  free(queue);
}
