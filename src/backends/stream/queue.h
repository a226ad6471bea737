// What the files of the stream runtime share. backends/runtime.h has the contracts of the
// operations.
#pragma once

#include "backends/stream/driver.h"

// A recorded event, and its place among those of its queue.
typedef struct {
  Handle event;
  uint64_t order;
} Mark;

// The public handles are opaque, and OpenCL gives them another meaning.
typedef struct {
  Gpu *gpu;
  const StreamApi *api;
  Handle stream;
  LIST(Handle) spare_events;
  uint64_t marks;
  Mark reference; // Where timers measure their start from.
  double reference_seconds;
} StreamQueue;

typedef struct {
  Mark begin, end;
} Timer;

typedef struct {
  Handle address;
  int (*destroy)(Handle); // NULL for a slice or a variable.
} Memory;

static inline bool stream_check(const StreamQueue *queue, int status, const char *action,
                                Error *error) {
  return driver_check(queue->gpu->driver, status, action, error);
}

// The queue behind a handle, with its context current; or NULL.
static inline StreamQueue *stream_enter(DeviceQueue *handle, Error *error) {
  StreamQueue *queue = (StreamQueue *)handle;
  return gpu_enter(queue->gpu, error) ? queue : NULL;
}

bool timers_open(StreamQueue *queue, Error *error);
void timers_close(StreamQueue *queue);
// These surround an operation that returned `status`. Each does nothing for a NULL `timer`, but for
// checking that status; after a failure there is no timer.
bool timer_begin(StreamQueue *queue, DeviceTimer **timer, Error *error);
bool timer_end(StreamQueue *queue, DeviceTimer **timer, int status, const char *action,
               Error *error);
bool stream_read_timer(DeviceQueue *queue, DeviceTimer *timer, double *start, double *seconds,
                       Error *error);
void stream_release_timer(DeviceQueue *queue, DeviceTimer *timer);

DeviceModule *stream_load(DeviceQueue *queue, const LoadInput *input, Error *error);
Release stream_unload;
DeviceFunction *stream_find_function(DeviceQueue *queue, DeviceModule *module, const Symbol *symbol,
                                     size_t *max_group, Error *error);
Release stream_release_function;
bool stream_check_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                         const Arg *args, Error *error);
bool stream_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                   const Arg *args, DeviceTimer **timer, Error *error);
bool stream_repeat(DeviceQueue *queue, DeviceFunction *function);

void stream_list_variables(const Artifact *artifact, Variables *out);
bool stream_may_read(const Artifact *artifact, const Symbol *kernel, const Variable *variable);
DeviceMemory *stream_find_variable(DeviceQueue *queue, DeviceModule *module,
                                   const Variable *variable, Error *error);

DeviceMemory *stream_allocate(DeviceQueue *queue, size_t size, Error *error);
DeviceMemory *stream_allocate_pinned(DeviceQueue *queue, size_t size, void **host, Error *error);
DeviceMemory *stream_slice(DeviceQueue *queue, DeviceMemory *whole, size_t offset, size_t size,
                           Error *error);
Release stream_release_memory;
uint64_t stream_address(const DeviceMemory *memory);
bool stream_write(DeviceQueue *queue, DeviceMemory *to, size_t offset, const void *host,
                  size_t size, Error *error);
bool stream_read(DeviceQueue *queue, DeviceMemory *from, size_t offset, void *host, size_t size,
                 Error *error);
bool stream_copy(DeviceQueue *queue, DeviceMemory *to, size_t to_offset, DeviceMemory *from,
                 size_t from_offset, size_t size, DeviceTimer **timer, Error *error);
bool stream_fill(DeviceQueue *queue, DeviceMemory *to, size_t offset, size_t size,
                 const void *pattern, size_t pattern_size, DeviceTimer **timer, Error *error);
