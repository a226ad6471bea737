#include "backends/stream/queue.h"

#include <string.h>

static char *address_of(const DeviceMemory *memory, size_t offset) {
  return (char *)((const Memory *)memory)->address + offset;
}

static DeviceMemory *wrap(Memory memory) {
  Memory *copy = mem_zeroed(sizeof *copy);
  *copy = memory;
  return (DeviceMemory *)copy;
}

static DeviceMemory *allocate(DeviceQueue *handle, size_t size, bool pinned, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue)
    return NULL;
  const StreamApi *api = queue->api;
  Memory memory = {.destroy = pinned ? api->pinned_free : api->memory_free};
  int status = pinned ? api->pinned_allocate(&memory.address, size, STREAM_PINNED_PORTABLE)
                      : api->memory_allocate(&memory.address, size);
  if (status == STREAM_OK)
    return wrap(memory);
  char *action = mem_format("allocate %zu bytes%s", size, pinned ? " of pinned host memory" : "");
  stream_check(queue, status, action, error);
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
  (void)queue, (void)size, (void)error;
  return wrap((Memory){.address = address_of(whole, offset)});
}

DeviceMemory *stream_find_variable(DeviceQueue *handle, DeviceModule *module,
                                   const Variable *variable, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue)
    return NULL;
  Memory memory = {0};
  size_t size = 0;
  int status = queue->api->variable_get(&memory.address, &size, module, variable->lowered);
  if (stream_check(queue, status, "find the variable, which may be static", error) &&
      (size >= variable->size ||
       FAIL(error, ERROR_DRIVER, "the driver gives it %zu bytes, not %zu", size, variable->size)))
    return wrap(memory);
  error_prefix(error, "%s: ", variable->name);
  return NULL;
}

void stream_release_memory(DeviceQueue *queue, void *handle) {
  (void)queue;
  Memory *memory = handle;
  if (memory->destroy)
    memory->destroy(memory->address);
  free(memory);
}

uint64_t stream_address(const DeviceMemory *memory) {
  return (uintptr_t)address_of(memory, 0);
}

// This wait, while the device has the caller's memory, is only as long as the transfer.
static bool end_transfer(const StreamQueue *queue, int status, const char *action, Error *error) {
  return stream_check(queue, status == STREAM_OK ? queue->api->stream_wait(queue->stream) : status,
                      action, error);
}

bool stream_write(DeviceQueue *handle, DeviceMemory *to, size_t offset, const void *host,
                  size_t size, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  return queue &&
         end_transfer(queue, queue->api->copy_in(address_of(to, offset), host, size, queue->stream),
                      "write a buffer", error);
}

bool stream_read(DeviceQueue *handle, DeviceMemory *from, size_t offset, void *host, size_t size,
                 Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue)
    return false;
  int status = queue->api->copy_out(host, address_of(from, offset), size, queue->stream);
  return end_transfer(queue, status, "read a buffer", error);
}

bool stream_copy(DeviceQueue *handle, DeviceMemory *to, size_t to_offset, DeviceMemory *from,
                 size_t from_offset, size_t size, DeviceTimer **timer, Error *error) {
  StreamQueue *queue = stream_enter(handle, error);
  if (!queue || !timer_begin(queue, timer, error))
    return false;
  int status = queue->api->copy(address_of(to, to_offset), address_of(from, from_offset), size,
                                queue->stream);
  return timer_end(queue, timer, status, "copy a buffer", error);
}

static int fill(const StreamQueue *queue, char *start, size_t size, const void *pattern,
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
  StreamQueue *queue = stream_enter(handle, error);
  return queue && timer_begin(queue, timer, error) &&
         timer_end(queue, timer, fill(queue, address_of(to, offset), size, pattern, pattern_size),
                   "fill a buffer", error);
}
