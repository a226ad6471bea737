// Typed data in device memory. The contents are on one lane at a time, and move, through the host,
// to whichever lane a kernel needs them on.
#pragma once

#include "data/array.h"
#include "runtime/context.h"

typedef struct Buffer Buffer;

struct Buffer {
  size_t references;
  Context *context;
  Buffer *whole; // The buffer that owns the memory: this one, unless it is a slice or view.
  size_t offset; // In bytes, within `whole`.
  size_t lane;   // The lane that has the contents. Only that of `whole` counts.
  Layout layout;
  void *owner; // Or NULL. Memory that has one is not the buffer's own, and cannot leave its lane.
  void (*release_owner)(void *owner);
  // For each lane, NULL until needed: the allocation of a whole, or the handle of a slice.
  DeviceMemory *memories[];
};

// `contents` has that layout, or is NULL for zeros.
Buffer *buffer_new(Context *context, const Layout *layout, const void *contents, Error *error);
// Takes over `memory`, which is on that lane, and a reference to the `owner` that keeps it there.
Buffer *buffer_wrap(Context *context, size_t lane, DeviceMemory *memory, const Layout *layout,
                    void *owner, void (*release_owner)(void *));
// Shares the bytes from `offset` on, which must be enough for `layout`.
Buffer *buffer_view(Buffer *buffer, size_t offset, const Layout *layout, Error *error);
Buffer *buffer_retain(Buffer *buffer);
void buffer_release(Buffer *buffer);

// Zeros, in page-locked host memory of the context's first device.
Array *pinned_array_new(Context *context, const Layout *layout, Error *error);

// The lane on which its fills and copies into it run.
static inline size_t buffer_lane(const Buffer *buffer) {
  return buffer->whole->lane;
}

// Brings the contents to the lane and gives what to pass to a kernel: NULL if it is empty.
bool buffer_memory(Buffer *buffer, size_t lane, DeviceMemory **memory, Error *error);
// The same for the usual case, and NULL for any other.
static inline DeviceMemory *buffer_memory_at_hand(const Buffer *buffer, size_t lane) {
  return buffer_lane(buffer) == lane ? buffer->memories[lane] : NULL;
}

// `host` has the buffer's layout.
bool buffer_read(const Buffer *buffer, void *host, Error *error);
bool buffer_write(Buffer *buffer, const void *host, Error *error);

// `timer` may be NULL. It is left alone when there is nothing to do. Records get `bits` in every
// byte.
bool buffer_fill(Buffer *buffer, Element bits, DeviceTimer **timer, Error *error);
bool buffer_check_copy(const Buffer *to, const Buffer *from, Error *error);
// The two have passed buffer_check_copy.
bool buffer_copy(Buffer *to, Buffer *from, DeviceTimer **timer, Error *error);
