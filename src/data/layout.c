#include "data/layout.h"

bool layout_measure(Layout *layout, Error *error) {
  size_t count = 1;
  bool is_empty = false;
  for (size_t i = 0; i < layout->rank; i++) {
    if (layout->lengths[i] == 0)
      is_empty = true;
    else if (__builtin_mul_overflow(count, layout->lengths[i], &count) ||
             count > PTRDIFF_MAX / scalar_size(layout->type))
      return FAIL(error, ERROR_LIMIT, "that many %s elements would not fit in any memory",
                  scalar_name(layout->type));
  }
  layout->count = is_empty ? 0 : count;
  return true;
}

Layout layout_flat(ScalarType type, size_t count) {
  return (Layout){.type = type, .count = count, .rank = 1, .lengths = {count}};
}

size_t layout_bytes(const Layout *layout) {
  return layout->count * scalar_size(layout->type);
}

bool layout_retype(const Layout *from, ScalarType type, Layout *to, Error *error) {
  size_t bytes = layout_bytes(from), size = scalar_size(type);
  if (bytes % size != 0)
    return FAIL(error, ERROR_USAGE, "%zu bytes are not a whole number of %s elements", bytes,
                scalar_name(type));
  *to = size == scalar_size(from->type) ? *from : layout_flat(type, bytes / size);
  to->type = type;
  return true;
}

bool layout_match(const Layout *wanted, const Layout *given, const char *what, Error *error) {
  if (given->type != wanted->type)
    return FAIL(error, ERROR_USAGE, "%s must hold %s, not %s", what, scalar_name(wanted->type),
                scalar_name(given->type));
  if (given->count != wanted->count)
    return FAIL(error, ERROR_USAGE, "%s must have %zu elements, not %zu", what, wanted->count,
                given->count);
  return true;
}

void layout_describe(const Layout *layout, Text *out) {
  text_format(out, "%s[", scalar_name(layout->type));
  for (size_t i = 0; i < layout->rank; i++)
    text_format(out, "%s%zu", i ? ", " : "", layout->lengths[i]);
  text_add(out, "]");
}
