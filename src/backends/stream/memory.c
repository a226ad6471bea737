#include "backends/stream/queue.h"

#include <string.h>

// Past either of these, an allocation first waits, so that retired memory can go.
#define MOST_RETIRED_BYTES ((size_t)256 << 20)
#define MOST_RETIRED_HANDLES 1024

static char *address_of(const DeviceMemory *memory, size_t offset) {
  return (char *)((const Memory *)memory)->address + offset;
}

static DeviceMemory *wrap(Memory memory) {
  Memory *copy = mem_zeroed(sizeof *copy);
  *copy = memory;
  return (DeviceMemory *)copy;
}

static int request(const StreamApi *api, bool pinned, Memory *memory) {
  return pinned ? api->pinned_allocate(&memory->address, memory->size, STREAM_PINNED_PORTABLE)
                : api->memory_allocate(&memory->address, memory->size);
}

static DeviceMemory *allocate(DeviceQueue *handle, size_t size, bool pinned, Error *error) {
  Queue *queue = queue_enter(handle, error);
  if (!queue)
    return NULL;
  const StreamApi *api = queue->api;
  Memory memory = {.size = size, .destroy = pinned ? api->pinned_free : api->memory_free};
  bool can_reclaim = queue->retired.count && !queue->capturing;
  bool crowded = can_reclaim && (queue->retired_bytes > MOST_RETIRED_BYTES ||
                                 queue->retired.count > MOST_RETIRED_HANDLES);
  int status = crowded ? STREAM_OUT_OF_MEMORY : request(api, pinned, &memory);
  if (status == STREAM_OUT_OF_MEMORY && can_reclaim) {
    if (!queue_wait(queue, NULL, error))
      return NULL;
    status = request(api, pinned, &memory);
  }
  if (status == STREAM_OK)
    return wrap(memory);
  char *action = mem_format("allocate %zu bytes%s", size, pinned ? " of pinned host memory" : "");
  queue_check(queue, status, action, error);
  free(action);
  return NULL;
}

DeviceMemory *stream_allocate(DeviceQueue *queue, size_t size, Error *error) {
  return allocate(queue, size, false, error);
}

DeviceMemory *stream_allocate_pinned(DeviceQueue *queue, size_t size, void **host, Error *error) {
  DeviceMemory *memory = allocate(queue, size, true, error);
  *host = memory ? address_of(memory, 0) : NULL;
  return memory;
}

DeviceMemory *stream_slice(DeviceQueue *queue, DeviceMemory *whole, size_t offset, size_t size,
                           Error *error) {
  (void)queue, (void)error;
  return wrap((Memory){.address = address_of(whole, offset), .size = size});
}

void stream_release_memory(DeviceQueue *queue, DeviceMemory *handle) {
  Memory *memory = (Memory *)handle;
  if (memory->destroy)
    queue_retire(queue, memory->destroy, memory->address, memory->size);
  free(memory);
}

// A transfer starts on an idle stream. The wait for that gives way to an interrupt, and the wait
// that follows, while the device has the caller's memory, is only as long as the transfer.
static Queue *begin_transfer(DeviceQueue *handle, Error *error) {
  Queue *queue = queue_enter(handle, error);
  return queue && queue_wait(queue, NULL, error) ? queue : NULL;
}

static bool end_transfer(const Queue *queue, int status, const char *action, Error *error) {
  return queue_check(queue, status == STREAM_OK ? queue->api->stream_wait(queue->stream) : status,
                     action, error);
}

bool stream_write(DeviceQueue *handle, DeviceMemory *to, size_t offset, const void *host,
                  size_t size, Error *error) {
  Queue *queue = begin_transfer(handle, error);
  return queue &&
         end_transfer(queue, queue->api->copy_in(address_of(to, offset), host, size, queue->stream),
                      "write a buffer", error);
}

bool stream_read(DeviceQueue *handle, DeviceMemory *from, size_t offset, void *host, size_t size,
                 Error *error) {
  Queue *queue = begin_transfer(handle, error);
  if (!queue)
    return false;
  int status = queue->api->copy_out(host, address_of(from, offset), size, queue->stream);
  return end_transfer(queue, status, "read a buffer", error);
}

bool stream_copy(DeviceQueue *handle, DeviceMemory *to, size_t to_offset, DeviceMemory *from,
                 size_t from_offset, size_t size, DeviceTimer **timer, Error *error) {
  Queue *queue = queue_enter(handle, error);
  if (!queue || !timer_begin(queue, timer, error))
    return false;
  int status = queue->api->copy(address_of(to, to_offset), address_of(from, from_offset), size,
                                queue->stream);
  return timer_end(queue, timer, status, "copy a buffer", error);
}

static int fill(const Queue *queue, char *start, size_t size, const void *pattern,
                size_t pattern_size) {
  const StreamApi *api = queue->api;
  uint32_t words[4] = {0};
  memcpy(words, pattern, pattern_size);
  if (pattern_size == 1)
    return api->fill8(start, (unsigned char)words[0], size, queue->stream);
  if (pattern_size == 2)
    return api->fill16(start, (unsigned short)words[0], size / 2, queue->stream);
  if (memcmp(words, words + 1, pattern_size - 4) == 0)
    return api->fill32(start, words[0], size / 4, queue->stream);
  // No driver fills with more than four bytes. This writes one element, then doubles what is there.
  int status = STREAM_OK;
  for (size_t i = 0; i < pattern_size / 4 && status == STREAM_OK; i++)
    status = api->fill32(start + 4 * i, words[i], 1, queue->stream);
  for (size_t done = pattern_size; done < size && status == STREAM_OK; done *= 2)
    status = api->copy(start + done, start, done < size - done ? done : size - done, queue->stream);
  return status;
}

bool stream_fill(DeviceQueue *handle, DeviceMemory *to, size_t offset, size_t size,
                 const void *pattern, size_t pattern_size, DeviceTimer **timer, Error *error) {
  Queue *queue = queue_enter(handle, error);
  return queue && timer_begin(queue, timer, error) &&
         timer_end(queue, timer, fill(queue, address_of(to, offset), size, pattern, pattern_size),
                   "fill a buffer", error);
}
