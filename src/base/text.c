#include "base/text.h"

#include <string.h>

// malloc gives at least this much anyway.
#define SMALLEST_BLOCK 24

char *text_extend(Text *text, size_t size) {
  size_t needed = text->size + size + 1;
  if (needed > text->capacity) {
    size_t usual = text->capacity ? text->capacity * 2 : SMALLEST_BLOCK;
    text->capacity = needed > usual ? needed : usual;
    text->data = mem_resize(text->data, text->capacity);
  }
  char *added = text->data + text->size;
  text->size += size;
  text->data[text->size] = '\0';
  return added;
}

void text_add_bytes(Text *text, const void *bytes, size_t size) {
  char *added = text_extend(text, size);
  if (size)
    memcpy(added, bytes, size);
}

void text_add(Text *text, const char *string) {
  text_add_bytes(text, string, strlen(string));
}

void text_format(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *formatted = mem_vformat(format, arguments);
  va_end(arguments);
  text_add(text, formatted);
  free(formatted);
}

void text_truncate(Text *text, size_t size) {
  if (size < text->size) {
    text->size = size;
    text->data[size] = '\0';
  }
}

const char *text_string(const Text *text) {
  return text->data ? text->data : "";
}

char *text_take(Text *text) {
  char *data = text->data ? text->data : mem_zeroed(1);
  *text = (Text){0};
  return data;
}

void text_free(Text *text) {
  free(text->data);
  *text = (Text){0};
}

void strings_adopt(Strings *strings, char *string) {
  *LIST_ADD(strings) = string;
}

void strings_add(Strings *strings, const char *string) {
  strings_adopt(strings, mem_string(string));
}

void strings_add_all(Strings *strings, const Strings *more) {
  for (size_t i = 0; i < more->count; i++)
    strings_add(strings, more->items[i]);
}

bool strings_contain(const Strings *strings, const char *string) {
  for (size_t i = 0; i < strings->count; i++)
    if (strcmp(strings->items[i], string) == 0)
      return true;
  return false;
}

char *strings_join(const Strings *strings, const char *separator) {
  Text joined = {0};
  for (size_t i = 0; i < strings->count; i++) {
    text_add(&joined, i ? separator : "");
    text_add(&joined, strings->items[i]);
  }
  return text_take(&joined);
}

void strings_free(Strings *strings) {
  for (size_t i = 0; i < strings->count; i++)
    free(strings->items[i]);
  free(strings->items);
  *strings = (Strings){0};
}

static Pair *find_pair(const Pairs *pairs, const char *name) {
  for (size_t i = 0; i < pairs->count; i++)
    if (strcmp(pairs->items[i].name, name) == 0)
      return &pairs->items[i];
  return NULL;
}

void pairs_add(Pairs *pairs, const char *name, const char *value) {
  *LIST_ADD(pairs) = (Pair){mem_string(name), mem_string(value)};
}

void pairs_set(Pairs *pairs, const char *name, const char *value) {
  Pair *pair = find_pair(pairs, name);
  if (!pair) {
    pairs_add(pairs, name, value);
    return;
  }
  char *copy = mem_string(value);
  free(pair->value);
  pair->value = copy;
}

void pairs_set_all(Pairs *pairs, const Pairs *more) {
  for (size_t i = 0; i < more->count; i++)
    pairs_set(pairs, more->items[i].name, more->items[i].value);
}

const char *pairs_get(const Pairs *pairs, const char *name) {
  const Pair *pair = find_pair(pairs, name);
  return pair ? pair->value : NULL;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const Pair *)a)->name, ((const Pair *)b)->name);
}

void pairs_sort(Pairs *pairs) {
  if (pairs->count > 1)
    qsort(pairs->items, pairs->count, sizeof(Pair), compare_names);
}

void pairs_free(Pairs *pairs) {
  for (size_t i = 0; i < pairs->count; i++) {
    free(pairs->items[i].name);
    free(pairs->items[i].value);
  }
  free(pairs->items);
  *pairs = (Pairs){0};
}

// How many bytes the control character at `at` has, or 0. U+0080 to U+009F have two.
static size_t control_size(const unsigned char *at, size_t left) {
  unsigned next = left > 1 ? at[1] : 0;
  if (*at == '\t' || *at == '\n' || (*at == '\r' && next == '\n'))
    return 0;
  return *at < ' ' || *at == 0x7f ? 1 : *at == 0xc2 && next >= 0x80 && next < 0xa0 ? 2 : 0;
}

char *printable(const char *bytes, size_t size) {
  Text out = {0};
  for (size_t i = 0, spelled_until = 0; i < size; i++) {
    const unsigned char *at = (const unsigned char *)bytes + i;
    if (i >= spelled_until)
      spelled_until = i + control_size(at, size - i);
    if (i < spelled_until)
      text_format(&out, "\\x%02x", *at);
    else
      text_add_bytes(&out, at, 1);
  }
  return text_take(&out);
}

bool starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix) {
  size_t size = strlen(string);
  size_t suffix_size = strlen(suffix);
  return size >= suffix_size && strcmp(string + size - suffix_size, suffix) == 0;
}
