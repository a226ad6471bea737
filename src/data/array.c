#include "data/array.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#define HUGE_PAGE ((size_t)2 << 20)

// The kernel may grant more than it has, and then kill the process for using it.
bool host_memory_holds(size_t count, size_t size, Error *error) {
  struct sysinfo machine;
  if (count <= HUGE_PAGE / size || sysinfo(&machine) != 0)
    return true;
  size_t total = (machine.totalram + machine.totalswap) * machine.mem_unit;
  return count <= total / size ||
         FAIL(error, ERROR_LIMIT, "%zu elements of %zu bytes are more than this machine's %zu MiB",
              count, size, total >> 20);
}

Array *array_wrap(const Layout *layout, void *data, void *owner, void (*release_owner)(void *)) {
  Array *array = mem_zeroed(sizeof *array);
  *array = (Array){1, data, owner, release_owner, *layout, NULL};
  record_retain(layout->record);
  return array;
}

Array *array_new(const Layout *layout, Error *error) {
  if (!host_memory_holds(layout->count, layout_element_size(layout), error))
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

Array *array_defer(const Layout *layout, ArrayFetcher *fetch, void *owner,
                   void (*release_owner)(void *)) {
  Array *array = array_wrap(layout, NULL, owner, release_owner);
  array->fetch = fetch;
  return array;
}

bool array_fetch(Array *array, Error *error) {
  if (array->data)
    return true;
  Array *other = array_new(&array->layout, error);
  if (other && array->fetch(array->owner, other, error)) {
    Array filled = *other;
    other->owner = array->owner;
    other->release_owner = array->release_owner;
    filled.references = array->references;
    *array = filled;
  }
  array_release(other);
  return array->data != NULL;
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
  record_release(array->layout.record);
  free(array);
}

void array_fill(Array *array, Element bits) {
  size_t size = scalar_size(array->layout.type), count = array->layout.count;
  char *data = array->data;
  for (size_t i = 0; i < count; i++)
    element_store(data, size, i, bits);
}

Array *array_get_field(const Array *array, const RecordField *field, Error *error) {
  Layout layout = field->layout;
  layout.rank += array->layout.rank;
  if (layout.rank > LAYOUT_MAX_RANK) {
    error_format(error, ERROR_LIMIT, "the field '%s' would have more than %d dimensions",
                 field->name, LAYOUT_MAX_RANK);
    return NULL;
  }
  for (size_t i = 0, outer = array->layout.rank; i < layout.rank; i++)
    layout.lengths[i] = i < outer ? array->layout.lengths[i] : field->layout.lengths[i - outer];
  Array *values = layout_measure(&layout, error) ? array_new(&layout, error) : NULL;
  size_t size = layout_bytes(&field->layout), stride = array->layout.record->size;
  for (size_t i = 0; values && i < array->layout.count; i++)
    memcpy(values->data + i * size, array->data + i * stride + field->offset, size);
  return values;
}

void array_set_field(Array *array, const RecordField *field, const char *values) {
  size_t size = layout_bytes(&field->layout), stride = array->layout.record->size;
  for (size_t i = 0; i < array->layout.count; i++)
    memmove(array->data + i * stride + field->offset, values + i * size, size);
}

static bool convert_field(Array *to, const Array *from, const RecordField *given, Error *error) {
  const RecordField *wanted = record_find(to->layout.record, given->name, error);
  if (!wanted)
    return false;
  if (wanted->layout.count != given->layout.count)
    return FAIL(error, ERROR_USAGE, "the field '%s' must have %zu elements, not %zu", given->name,
                wanted->layout.count, given->layout.count);
  Layout layout = layout_flat_like(&wanted->layout, to->layout.count * wanted->layout.count);
  Array *values = array_get_field(from, given, error);
  Array *converted = values ? array_new(&layout, error) : NULL;
  bool ok = converted && array_convert(converted, values, error);
  if (ok)
    array_set_field(to, wanted, converted->data);
  else
    error_prefix(error, "in the field '%s', ", given->name);
  array_release(converted);
  array_release(values);
  return ok;
}

static bool convert_records(Array *to, const Array *from, Error *error) {
  const Record *wanted = to->layout.record, *given = from->layout.record;
  if (!wanted || !given)
    return FAIL(error, ERROR_USAGE, "%s does not convert to %s; use array:field or array:view",
                layout_type_name(&from->layout), layout_type_name(&to->layout));
  for (size_t i = 0; i < wanted->fields.count; i++)
    if (!record_find(given, wanted->fields.items[i].name, error))
      return false;
  for (size_t i = 0; i < given->fields.count; i++)
    if (!convert_field(to, from, &given->fields.items[i], error))
      return false;
  return true;
}

bool array_convert(Array *to, const Array *from, Error *error) {
  ScalarType type = to->layout.type;
  if (layout_same_type(&to->layout, &from->layout)) {
    memmove(to->data, from->data, layout_bytes(&to->layout));
    return true;
  }
  if (to->layout.record || from->layout.record)
    return convert_records(to, from, error);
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
