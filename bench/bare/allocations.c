// A library to preload. At exit it reports how often the executable and Lua asked for memory. What
// a driver allocates is not counted, since a bare program pays for that too.
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SPANS 8

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static struct { uintptr_t start, size; } spans[MOST_SPANS];
static size_t span_count;
static _Atomic size_t allocations;

static int add_spans(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  if (object->dlpi_name[0] && !strstr(object->dlpi_name, "liblua"))
    return 0;
  for (size_t i = 0; i < object->dlpi_phnum && span_count < MOST_SPANS; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
      spans[span_count].start = object->dlpi_addr + segment->p_vaddr;
      spans[span_count++].size = segment->p_memsz;
    }
  }
  return 0;
}

__attribute__((constructor)) static void begin(void) {
  dl_iterate_phdr(add_spans, NULL);
  unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void) {
  printf("allocations %zu\n", (size_t)allocations);
}

static void count_call(const void *caller) {
  for (size_t i = 0; i < span_count; i++)
    allocations += (uintptr_t)caller - spans[i].start < spans[i].size;
}

void *malloc(size_t size) {
  count_call(__builtin_return_address(0));
  return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
  count_call(__builtin_return_address(0));
  return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
  count_call(__builtin_return_address(0));
  return __libc_realloc(block, size);
}
