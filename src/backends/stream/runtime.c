// The Runtime of CUDA and HIP, with its queues and graphs.
#include "backends/stream/queue.h"

#include "base/clock.h"

static bool finish(DeviceQueue *handle, Error *error) {
  Queue *queue = queue_enter(handle, error);
  return queue && queue_wait(queue, NULL, error);
}

// What an endless kernel holds is left to the end of the process, since freeing it would hang.
static void close_queue(DeviceQueue *handle) {
  Queue *queue = (Queue *)handle;
  Error ignored = {0};
  if (gpu_enter(queue->gpu, &ignored) && queue->stream) {
    if (!queue->interrupted || queue->api->stream_query(queue->stream) != STREAM_NOT_READY)
      queue_wait(queue, NULL, &ignored);
    if (!queue->interrupted) {
      timers_close(queue);
      queue->api->stream_destroy(queue->stream);
    }
  }
  // Ctrl-C is left for the script to see.
  if (ignored.kind == ERROR_INTERRUPTED)
    interrupt_request();
  error_free(&ignored);
  free(queue->retired.items);
  free((void *)queue->spare_events.items);
  free(queue);
}

static DeviceQueue *open_queue(const Device *device, Error *error) {
  Queue *queue = mem_zeroed(sizeof *queue);
  queue->gpu = device->native;
  queue->api = &queue->gpu->driver->api;
  if (gpu_enter(queue->gpu, error) &&
      queue_check(queue, queue->api->stream_create(&queue->stream, STREAM_NON_BLOCKING),
                  "make a stream", error) &&
      timers_open(queue, error))
    return (DeviceQueue *)queue;
  close_queue((DeviceQueue *)queue);
  return NULL;
}

// The relaxed mode lets the collector free other queues' memory in the middle of a capture.
static bool begin_graph(DeviceQueue *handle, Error *error) {
  Queue *queue = queue_enter(handle, error);
  if (!queue)
    return false;
  int status = queue->api->capture_begin(queue->stream, STREAM_CAPTURE_RELAXED);
  queue->capturing = status == STREAM_OK;
  return queue_check(queue, status, "begin a graph", error);
}

static DeviceGraph *end_graph(DeviceQueue *handle, Error *error) {
  Queue *queue = queue_enter(handle, error);
  if (!queue)
    return NULL;
  queue->capturing = false;
  Handle graph = NULL, replay = NULL;
  int status = queue->api->capture_end(queue->stream, &graph);
  if (status == STREAM_OK) {
    status = queue->api->replay_create(&replay, graph, 0);
    queue->api->graph_destroy(graph);
  }
  return queue_check(queue, status, "make a graph", error) ? replay : NULL;
}

static bool replay_graph(DeviceQueue *handle, DeviceGraph *graph, Error *error) {
  Queue *queue = queue_enter(handle, error);
  return queue && queue_check(queue, queue->api->replay_launch(graph, queue->stream),
                              "replay a graph", error);
}

static void release_graph(DeviceQueue *handle, DeviceGraph *graph) {
  queue_retire(handle, ((Queue *)handle)->api->replay_destroy, graph, 0);
}

const Runtime stream_runtime = {
    .open = open_queue,
    .finish = finish,
    .close = close_queue,
    .load = stream_load,
    .unload = stream_unload,
    .find_function = stream_find_function,
    .release_function = stream_release_function,
    .launch = stream_launch,
    .allocate = stream_allocate,
    .slice = stream_slice,
    .release_memory = stream_release_memory,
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
