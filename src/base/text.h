// Owned bytes and lists of owned strings. All zeroes is an empty value of each type, and each
// `_free` leaves one behind. Whatever is added is copied.
#pragma once

#include "base/memory.h"

// Any bytes. When `data` is not NULL, a NUL follows them.
typedef struct {
  char *data;
  size_t size, capacity;
} Text;

// Adds `size` unset bytes and gives their address.
char *text_extend(Text *text, size_t size);
void text_add_bytes(Text *text, const void *bytes, size_t size);
void text_add(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_truncate(Text *text, size_t size);
// Borrowed, and never NULL.
const char *text_string(const Text *text);
// Hands the bytes to the caller, who frees them. Never NULL.
char *text_take(Text *text);
void text_free(Text *text);

typedef LIST(char *) Strings;

void strings_add(Strings *strings, const char *string);
// Takes ownership of `string`.
void strings_adopt(Strings *strings, char *string);
void strings_add_all(Strings *strings, const Strings *more);
bool strings_contain(const Strings *strings, const char *string);
char *strings_join(const Strings *strings, const char *separator);
void strings_free(Strings *strings);

typedef struct {
  char *name, *value;
} Pair;

typedef LIST(Pair) Pairs;

// Appends, even if the name is already there.
void pairs_add(Pairs *pairs, const char *name, const char *value);
// Appends, or replaces the value of that name.
void pairs_set(Pairs *pairs, const char *name, const char *value);
void pairs_set_all(Pairs *pairs, const Pairs *more);
// Borrowed, or NULL.
const char *pairs_get(const Pairs *pairs, const char *name);
void pairs_sort(Pairs *pairs);
void pairs_free(Pairs *pairs);

// The bytes with each control character spelled out, as in `\x1b`, so that no terminal obeys it.
// Tabs and line ends stay. The caller frees it.
char *printable(const char *bytes, size_t size);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
