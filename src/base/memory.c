#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *or_abort(void *block) {
  if (!block) {
    fputs("gpulua: out of memory\n", stderr);
    abort();
  }
  return block;
}

void *mem_zeroed(size_t size) {
  return or_abort(calloc(1, size ? size : 1));
}

void *mem_resize(void *block, size_t size) {
  return or_abort(realloc(block, size ? size : 1));
}

char *mem_string(const char *string) {
  return string ? or_abort(strdup(string)) : NULL;
}

char *mem_lower_case(const char *string) {
  char *copy = mem_string(string);
  for (char *c = copy; c && *c; c++)
    if (*c >= 'A' && *c <= 'Z')
      *c += 'a' - 'A';
  return copy;
}

char *mem_substring(const char *start, size_t size) {
  return or_abort(strndup(start, size));
}

char *mem_join(const char *first, const char *second) {
  size_t size = strlen(second) + 1;
  char *joined = mem_resize(NULL, strlen(first) + size);
  memcpy(stpcpy(joined, first), second, size);
  return joined;
}

char *mem_vformat(const char *format, va_list arguments) {
  char *result = NULL;
  return or_abort(vasprintf(&result, format, arguments) < 0 ? NULL : result);
}

char *mem_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *result = mem_vformat(format, arguments);
  va_end(arguments);
  return result;
}

void *mem_grow(void *items, size_t count, size_t *capacity, size_t item_size) {
  if (count == *capacity) {
    *capacity = count ? count * 2 : 4;
    items = mem_resize(items, *capacity * item_size);
  }
  memset((char *)items + count * item_size, 0, item_size);
  return items;
}
