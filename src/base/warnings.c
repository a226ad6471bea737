#include "base/warnings.h"

#include <string.h>
#include <xxhash.h>

void warn_once(Warnings *warnings, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = mem_vformat(format, arguments);
  va_end(arguments);
  uint64_t hash = XXH3_64bits(message, strlen(message));
  uint64_t *slot = &warnings->reported[hash % COUNT_OF(warnings->reported)];
  if (*slot != hash && warnings->report)
    warnings->report(message, warnings->context);
  *slot = hash;
  free(message);
}
