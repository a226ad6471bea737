#include "runtime/buffer.h"

#define MOVE_STEP ((size_t)16 << 20)

static Buffer *make_empty(Context *context, const Layout *layout) {
  Buffer *buffer = mem_zeroed(sizeof *buffer + context->lane_count * sizeof(DeviceMemory *));
  buffer->references = 1;
  buffer->context = context_retain(context);
  buffer->whole = buffer;
  buffer->layout = *layout;
  record_retain(layout->record);
  return buffer;
}

static bool allocate_on(Buffer *whole, size_t index, Error *error) {
  const Lane *lane = context_open_lane(whole->context, index, error);
  size_t bytes = layout_bytes(&whole->layout);
  if (!lane || !lane_can_allocate(lane, bytes, error))
    return false;
  if (bytes > 0 && !whole->memories[index])
    whole->memories[index] = queue_allocate(lane->queue, bytes, error);
  return bytes == 0 || whole->memories[index];
}

Buffer *buffer_new(Context *context, const Layout *layout, const void *contents, Error *error) {
  Buffer *buffer = make_empty(context, layout);
  buffer->lane = context_first_real_lane(context);
  if (allocate_on(buffer, buffer->lane, error) &&
      (contents ? buffer_write(buffer, contents, error) : buffer_fill(buffer, 0, NULL, error)))
    return buffer;
  buffer_release(buffer);
  return NULL;
}

Buffer *buffer_wrap(Context *context, size_t lane, DeviceMemory *memory, const Layout *layout,
                    void *owner, void (*release_owner)(void *)) {
  Buffer *buffer = make_empty(context, layout);
  buffer->lane = lane;
  buffer->memories[lane] = memory;
  buffer->owner = owner;
  buffer->release_owner = release_owner;
  return buffer;
}

Buffer *buffer_view(Buffer *buffer, size_t offset, const Layout *layout, Error *error) {
  offset += buffer->offset;
  if (offset % layout_alignment(layout) != 0) {
    error_format(error, ERROR_USAGE, "%s elements cannot start %zu bytes into a buffer",
                 layout_type_name(layout), offset);
    return NULL;
  }
  Buffer *view = make_empty(buffer->context, layout);
  view->whole = buffer_retain(buffer->whole);
  view->offset = offset;
  return view;
}

Buffer *buffer_retain(Buffer *buffer) {
  buffer->references++;
  return buffer;
}

void buffer_release(Buffer *buffer) {
  if (!buffer || --buffer->references > 0)
    return;
  for (size_t i = 0; i < buffer->context->lane_count; i++) {
    const Lane *lane = &buffer->context->lanes[i];
    if (buffer->memories[i])
      queue_retire(lane->queue, lane->runtime->release_memory, buffer->memories[i],
                   buffer->whole == buffer ? layout_bytes(&buffer->layout) : 0);
  }
  if (buffer->whole != buffer)
    buffer_release(buffer->whole);
  if (buffer->owner)
    buffer->release_owner(buffer->owner);
  context_release(buffer->context);
  record_release(buffer->layout.record);
  free(buffer);
}

static void release_pinned(void *buffer) {
  buffer_release(buffer);
}

// A buffer that no script sees owns the memory.
Array *pinned_array_new(Context *context, const Layout *layout, Error *error) {
  size_t index = context_first_real_lane(context), bytes = layout_bytes(layout);
  if (!host_memory_holds(layout->count, layout_element_size(layout), error))
    return NULL;
  const Lane *lane = context_open_lane(context, index, error);
  if (!lane || !lane_can_allocate(lane, bytes, error) || !queue_finish(lane->queue, error))
    return NULL;
  void *host = NULL;
  DeviceMemory *memory =
      lane->runtime->allocate_pinned(lane->queue->handle, bytes ? bytes : 1, &host, error);
  if (!memory)
    return NULL;
  Buffer *owner = make_empty(context, layout);
  owner->memories[index] = memory;
  return array_wrap(layout, memset(host, 0, bytes), owner, release_pinned);
}

static bool move_to(Buffer *whole, size_t index, Error *error) {
  if (whole->lane == index)
    return true;
  if (whole->owner)
    return FAIL(error, ERROR_USAGE,
                "a variable of a build for %s cannot be used on %s; read it, and pass on the array",
                whole->context->lanes[whole->lane].device->id,
                whole->context->lanes[index].device->id);
  if (!allocate_on(whole, index, error))
    return false;
  const Lane *from = &whole->context->lanes[whole->lane], *to = &whole->context->lanes[index];
  size_t bytes = layout_bytes(&whole->layout), step = bytes < MOVE_STEP ? bytes : MOVE_STEP;
  void *host = mem_resize(NULL, step);
  bool ok = queue_finish(from->queue, error) && queue_finish(to->queue, error);
  for (size_t offset = 0; ok && offset < bytes; offset += step) {
    size_t size = bytes - offset < step ? bytes - offset : step;
    ok = from->runtime->read(from->queue->handle, whole->memories[whole->lane], offset, host, size,
                             error) &&
         to->runtime->write(to->queue->handle, whole->memories[index], offset, host, size, error);
  }
  free(host);
  if (ok)
    whole->lane = index;
  return ok;
}

bool buffer_memory(Buffer *buffer, size_t lane, DeviceMemory **memory, Error *error) {
  *memory = NULL;
  if (buffer->layout.count == 0)
    return true;
  if (!move_to(buffer->whole, lane, error))
    return false;
  *memory = buffer->whole->memories[lane];
  if (buffer->offset == 0)
    return true;
  const Lane *on = &buffer->context->lanes[lane];
  if (!buffer->memories[lane])
    buffer->memories[lane] = on->runtime->slice(on->queue->handle, *memory, buffer->offset,
                                                layout_bytes(&buffer->layout), error);
  *memory = buffer->memories[lane];
  return *memory != NULL;
}

static const Lane *lane_of(const Buffer *buffer) {
  return &buffer->context->lanes[buffer_lane(buffer)];
}

static DeviceMemory *memory_of(const Buffer *buffer) {
  return buffer->whole->memories[buffer_lane(buffer)];
}

bool buffer_read(const Buffer *buffer, void *host, Error *error) {
  const Lane *lane = lane_of(buffer);
  size_t bytes = layout_bytes(&buffer->layout);
  return bytes == 0 || (queue_finish(lane->queue, error) &&
                        lane->runtime->read(lane->queue->handle, memory_of(buffer), buffer->offset,
                                            host, bytes, error));
}

bool buffer_write(Buffer *buffer, const void *host, Error *error) {
  const Lane *lane = lane_of(buffer);
  size_t bytes = layout_bytes(&buffer->layout);
  return bytes == 0 || (queue_finish(lane->queue, error) &&
                        lane->runtime->write(lane->queue->handle, memory_of(buffer), buffer->offset,
                                             host, bytes, error));
}

bool buffer_fill(Buffer *buffer, Element bits, DeviceTimer **timer, Error *error) {
  const Lane *lane = lane_of(buffer);
  size_t bytes = layout_bytes(&buffer->layout);
  return bytes == 0 ||
         (queue_make_room(lane->queue, error) &&
          lane->runtime->fill(lane->queue->handle, memory_of(buffer), buffer->offset, bytes, &bits,
                              buffer->layout.record ? 1 : scalar_size(buffer->layout.type), timer,
                              error));
}

bool buffer_check_copy(const Buffer *to, const Buffer *from, Error *error) {
  if (to->context != from->context)
    return FAIL(error, ERROR_USAGE,
                "the source belongs to another context; read it, and write the array");
  if (!layout_match(&to->layout, &from->layout, "the source", error))
    return false;
  size_t gap = to->offset > from->offset ? to->offset - from->offset : from->offset - to->offset;
  return to->whole != from->whole || gap == 0 || gap >= layout_bytes(&to->layout) ||
         FAIL(error, ERROR_USAGE, "the source and the destination overlap");
}

bool buffer_copy(Buffer *to, Buffer *from, DeviceTimer **timer, Error *error) {
  const Lane *lane = lane_of(to);
  size_t bytes = layout_bytes(&to->layout);
  if (bytes == 0 || (to->whole == from->whole && to->offset == from->offset))
    return true;
  return move_to(from->whole, buffer_lane(to), error) && queue_make_room(lane->queue, error) &&
         lane->runtime->copy(lane->queue->handle, memory_of(to), to->offset, memory_of(from),
                             from->offset, bytes, timer, error);
}
