#include "data/array.h"

#include "runtime/lanes.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#define HUGE_PAGE ((size_t)2 << 20)

// The kernel may grant more than it has, and then kill the process for using it.
bool host_memory_holds(size_t count, size_t size, Error *error) {
  struct sysinfo machine;
  if (count <= HUGE_PAGE || sysinfo(&machine) != 0)
    return true;
  size_t total = (machine.totalram + machine.totalswap) * machine.mem_unit;
  return count <= total / size ||
         FAIL(error, ERROR_LIMIT, "%zu elements of %zu bytes are more than this machine's %zu MiB",
              count, size, total >> 20);
}

static bool allocate_plain(Array *array, size_t bytes, Error *error) {
  array->data = calloc(1, bytes ? bytes : 1);
  if (!array->data)
    return FAIL(error, ERROR_LIMIT, "there is not enough memory for an array of %zu bytes", bytes);
  // Page faults would otherwise take most of the time of filling a large array.
  if (bytes >= 2 * HUGE_PAGE) {
    size_t skip = -(uintptr_t)array->data % HUGE_PAGE;
    madvise(array->data + skip, (bytes - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  }
  return true;
}

static bool allocate_pinned(Array *array, size_t bytes, Context *context, Error *error) {
  array->lane = lanes_first_real(context);
  const Lane *lane = lanes_open(context, array->lane, error);
  if (!lane || !lane_can_allocate(lane, bytes, error))
    return false;
  void *host = NULL;
  array->pinned = lane->runtime->allocate_pinned(lane->queue, bytes ? bytes : 1, &host, error);
  if (!array->pinned)
    return false;
  array->context = context_retain(context);
  array->data = memset(host, 0, bytes);
  return true;
}

Array *array_new(const Layout *layout, Context *pinned_in, Error *error) {
  if (!host_memory_holds(layout->count, scalar_size(layout->type), error))
    return NULL;
  Array *array = mem_zeroed(sizeof *array);
  array->references = 1;
  array->layout = *layout;
  size_t bytes = layout_bytes(layout);
  if (pinned_in ? allocate_pinned(array, bytes, pinned_in, error)
                : allocate_plain(array, bytes, error))
    return array;
  free(array);
  return NULL;
}

Array *array_view(Array *array, size_t offset, const Layout *layout) {
  Array *view = mem_zeroed(sizeof *view);
  view->references = 1;
  view->layout = *layout;
  view->data = array->data + offset;
  view->owner = array_retain(array->owner ? array->owner : array);
  return view;
}

Array *array_retain(Array *array) {
  array->references++;
  return array;
}

void array_release(Array *array) {
  if (!array || --array->references > 0)
    return;
  if (array->owner) {
    array_release(array->owner);
  } else if (array->pinned) {
    const Lane *lane = &array->context->lanes[array->lane];
    lane->runtime->release_memory(lane->queue, array->pinned);
    context_release(array->context);
  } else {
    free(array->data);
  }
  free(array);
}

void array_fill(Array *array, uint64_t bits) {
  size_t size = scalar_size(array->layout.type), count = array->layout.count;
  char *data = array->data;
  for (size_t i = 0; i < count; i++)
    element_store(data, size, i, bits);
}

bool array_convert(Array *to, const Array *from, Error *error) {
  ScalarType type = to->layout.type;
  if (type == from->layout.type) {
    memmove(to->data, from->data, layout_bytes(&to->layout));
    return true;
  }
  size_t size = scalar_size(type);
  for (size_t i = 0; i < to->layout.count; i++) {
    uint64_t bits;
    if (!element_encode(type, array_get(from, i), &bits)) {
      char what[32];
      snprintf(what, sizeof what, "element %zu", i + 1);
      return element_misfit(type, array_get(from, i), what, error);
    }
    element_store(to->data, size, i, bits);
  }
  return true;
}
