// The Runtime of CUDA and HIP, with its queues and graphs.
#include "backends/stream/queue.h"

#include <math.h>

static WorkState poll_work(DeviceQueue *handle, DeviceTimer *timer, bool is_first, Error *error) {
  (void)is_first;
  const StreamQueue *queue = stream_enter(handle, error);
  if (!queue)
    return WORK_FAILED;
  const StreamApi *api = queue->api;
  Handle event = timer ? ((Timer *)timer)->end.event : NULL;
  int status = event ? api->event_query(event) : api->stream_query(queue->stream);
  if (status == STREAM_NOT_READY)
    return WORK_BUSY;
  // This returns at once, but only a real wait flushes what kernels printed.
  if (status == STREAM_OK)
    status = event ? api->event_wait(event) : api->stream_wait(queue->stream);
  return stream_check(queue, status, "finish its work", error) ? WORK_DONE : WORK_FAILED;
}

static bool is_idle(DeviceQueue *handle) {
  Error ignored = {0};
  const StreamQueue *queue = stream_enter(handle, &ignored);
  error_free(&ignored);
  return queue && queue->api->stream_query(queue->stream) != STREAM_NOT_READY;
}

static void close_queue(DeviceQueue *handle) {
  StreamQueue *queue = (StreamQueue *)handle;
  if (queue->stream) {
    timers_close(queue);
    queue->api->stream_destroy(queue->stream);
  }
  free((void *)queue->spare_events.items);
  free(queue);
}

static DeviceQueue *open_queue(const Device *device, Error *error) {
  StreamQueue *queue = mem_zeroed(sizeof *queue);
  queue->gpu = device->native;
  queue->api = &queue->gpu->driver->api;
  if (gpu_enter(queue->gpu, error) &&
      stream_check(queue, queue->api->stream_create(&queue->stream, STREAM_NON_BLOCKING),
                   "make a stream", error) &&
      timers_open(queue, error))
    return (DeviceQueue *)queue;
  close_queue((DeviceQueue *)queue);
  return NULL;
}

// The relaxed mode lets other threads allocate and free memory in the middle of a capture.
static bool begin_graph(DeviceQueue *handle, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  return queue &&
         stream_check(queue, queue->api->capture_begin(queue->stream, STREAM_CAPTURE_RELAXED),
                      "begin a graph", error);
}

static DeviceGraph *end_graph(DeviceQueue *handle, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue)
    return NULL;
  Handle graph = NULL, replay = NULL;
  int status = queue->api->capture_end(queue->stream, &graph);
  if (status == STREAM_OK) {
    status = queue->api->replay_create(&replay, graph, 0);
    queue->api->graph_destroy(graph);
  }
  return stream_check(queue, status, "make a graph", error) ? replay : NULL;
}

static bool replay_graph(DeviceQueue *handle, DeviceGraph *graph, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  return queue && stream_check(queue, queue->api->replay_launch(graph, queue->stream),
                               "replay a graph", error);
}

static void release_graph(DeviceQueue *handle, void *graph) {
  ((StreamQueue *)handle)->api->replay_destroy(graph);
}

const Runtime stream_runtime = {
    .most_pending = SIZE_MAX, // The driver has its own limit, and a wait would spoil a capture.
    .most_retired_bytes = (size_t)256 << 20,
    .close_seconds = INFINITY,
    .open = open_queue,
    .poll = poll_work,
    .is_idle = is_idle,
    .close = close_queue,
    .load = stream_load,
    .unload = stream_unload,
    .find_function = stream_find_function,
    .release_function = stream_release_function,
    .launch = stream_launch,
    .repeat = stream_repeat,
    .check_launch = stream_check_launch,
    .list_variables = stream_list_variables,
    .may_read = stream_may_read,
    .find_variable = stream_find_variable,
    .allocate = stream_allocate,
    .slice = stream_slice,
    .release_memory = stream_release_memory,
    .address = stream_address,
    .write = stream_write,
    .read = stream_read,
    .copy = stream_copy,
    .fill = stream_fill,
    .allocate_pinned = stream_allocate_pinned,
    .read_timer = stream_read_timer,
    .release_timer = stream_release_timer,
    .begin_graph = begin_graph,
    .end_graph = end_graph,
    .replay_graph = replay_graph,
    .release_graph = release_graph,
};
