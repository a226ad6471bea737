#include "data/layout.h"

#include "data/record.h"

bool layout_measure(Layout *layout, Error *error) {
  size_t count = 1;
  bool is_empty = false;
  for (size_t i = 0; i < layout->rank; i++) {
    if (layout->lengths[i] == 0)
      is_empty = true;
    else if (__builtin_mul_overflow(count, layout->lengths[i], &count) ||
             count > PTRDIFF_MAX / layout_element_size(layout))
      return FAIL(error, ERROR_LIMIT, "that many %s elements would not fit in any memory",
                  layout_type_name(layout));
  }
  layout->count = is_empty ? 0 : count;
  return true;
}

Layout layout_flat(ScalarType type, size_t count) {
  return (Layout){.type = type, .count = count, .rank = 1, .lengths = {count}};
}

Layout layout_flat_like(const Layout *like, size_t count) {
  Layout layout = layout_flat(like->type, count);
  layout.record = like->record;
  return layout;
}

size_t layout_element_size(const Layout *layout) {
  return layout->record ? layout->record->size : scalar_size(layout->type);
}

size_t layout_bytes(const Layout *layout) {
  return layout->count * layout_element_size(layout);
}

size_t layout_alignment(const Layout *layout) {
  return layout->record ? layout->record->alignment : scalar_size(layout->type);
}

const char *layout_type_name(const Layout *layout) {
  return layout->record ? layout->record->name : scalar_name(layout->type);
}

bool layout_same_type(const Layout *a, const Layout *b) {
  return a->record && b->record ? record_equal(a->record, b->record) : a->type == b->type;
}

bool layout_retype(const Layout *from, const Layout *like, Layout *to, Error *error) {
  size_t bytes = layout_bytes(from), size = layout_element_size(like);
  if (bytes % size != 0)
    return FAIL(error, ERROR_USAGE, "%zu bytes are not a whole number of %s elements", bytes,
                layout_type_name(like));
  *to = size == layout_element_size(from) ? *from : layout_flat_like(like, bytes / size);
  to->type = like->type;
  to->record = like->record;
  return true;
}

bool layout_match(const Layout *wanted, const Layout *given, const char *what, Error *error) {
  if (!layout_same_type(given, wanted))
    return FAIL(error, ERROR_USAGE, "%s must hold %s, not %s", what, layout_type_name(wanted),
                layout_type_name(given));
  if (given->count != wanted->count)
    return FAIL(error, ERROR_USAGE, "%s must have %zu elements, not %zu", what, wanted->count,
                given->count);
  return true;
}

void layout_describe(const Layout *layout, Text *out) {
  text_format(out, "%s[", layout_type_name(layout));
  for (size_t i = 0; i < layout->rank; i++)
    text_format(out, "%s%zu", i ? ", " : "", layout->lengths[i]);
  text_add(out, "]");
}
