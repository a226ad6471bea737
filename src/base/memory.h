// Allocation for gpulua's own bookkeeping, whose sizes base/limits.h bounds. These calls abort when
// memory runs out; use calloc or mmap, and check, for sizes that a script chooses. Release with
// free.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
// A driver evicts the caches between launches. So what every launch runs lies together, and the
// rest is kept out of it.
#define HOT __attribute__((hot))
#define RARE __attribute__((noinline, cold))

void *mem_zeroed(size_t size) __attribute__((returns_nonnull));
void *mem_resize(void *block, size_t size) __attribute__((returns_nonnull));
// NULL stays NULL.
char *mem_string(const char *string);
char *mem_lower_case(const char *string); // Of ASCII letters, in every locale.
char *mem_substring(const char *start, size_t size) __attribute__((returns_nonnull));
char *mem_join(const char *first, const char *second) __attribute__((returns_nonnull));
char *mem_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *mem_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));

// A growable list. All zeroes is an empty one; free `items` to release it.
#define LIST(Type)                                                                                 \
  struct {                                                                                         \
    Type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

// Appends a zeroed item and gives its address, which holds until the next append.
#define LIST_ADD(list)                                                                             \
  ((list)->items =                                                                                 \
       mem_grow((list)->items, (list)->count, &(list)->capacity, sizeof(*(list)->items)),          \
   &(list)->items[(list)->count++])

void *mem_grow(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));
