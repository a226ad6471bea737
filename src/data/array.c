#include "data/array.h"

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

Array *array_wrap(const Layout *layout, void *data, void *owner, void (*release_owner)(void *)) {
  Array *array = mem_zeroed(sizeof *array);
  *array = (Array){1, data, owner, release_owner, *layout};
  return array;
}

Array *array_new(const Layout *layout, Error *error) {
  if (!host_memory_holds(layout->count, scalar_size(layout->type), error))
    return NULL;
  size_t bytes = layout_bytes(layout);
  char *data = calloc(1, bytes ? bytes : 1);
  if (!data) {
    error_format(error, ERROR_LIMIT, "there is not enough memory for an array of %zu bytes", bytes);
    return NULL;
  }
  // Page faults would otherwise take most of the time of filling a large array.
  if (bytes >= 2 * HUGE_PAGE) {
    size_t skip = -(uintptr_t)data % HUGE_PAGE;
    madvise(data + skip, (bytes - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  }
  return array_wrap(layout, data, data, free);
}

static void release_whole(void *whole) {
  array_release(whole);
}

// A view of a view holds the whole array, so that no long chain can form.
Array *array_view(Array *array, size_t offset, const Layout *layout) {
  Array *whole = array->release_owner == release_whole ? array->owner : array;
  return array_wrap(layout, array->data + offset, array_retain(whole), release_whole);
}

Array *array_retain(Array *array) {
  array->references++;
  return array;
}

void array_release(Array *array) {
  if (!array || --array->references > 0)
    return;
  array->release_owner(array->owner);
  free(array);
}

void array_fill(Array *array, Element bits) {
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
  size_t size = scalar_size(scalar_part(type));
  if (scalar_parts(type) < scalar_parts(from->layout.type))
    return FAIL(error, ERROR_USAGE, "%s cannot hold the imaginary parts of %s", scalar_name(type),
                scalar_name(from->layout.type));
  // A real number fills a whole complex element.
  size *= scalar_parts(type) / scalar_parts(from->layout.type);
  Array parts = array_parts(from);
  for (size_t i = 0; i < parts.layout.count; i++) {
    Element bits;
    if (!element_encode(type, array_get(&parts, i), &bits)) {
      char what[32];
      snprintf(what, sizeof what, "element %zu", i + 1);
      return element_misfit(type, array_get(&parts, i), what, error);
    }
    element_store(to->data, size, i, bits);
  }
  return true;
}
