// The byte encoding under cache entries and worker messages: little-endian integers, and bytes
// behind a 32-bit length. Stored formats are built on it, so it never changes.
#pragma once

#include "base/text.h"

void wire_put_u32(Text *out, uint32_t value);
void wire_put_u64(Text *out, uint64_t value);
void wire_put_f64(Text *out, double value);
void wire_put_bytes(Text *out, const void *bytes, size_t size);
void wire_put_string(Text *out, const char *string);
// A string that may be NULL.
void wire_put_optional(Text *out, const char *string);
void wire_put_strings(Text *out, const Strings *strings);
void wire_put_pairs(Text *out, const Pairs *pairs);

// Labelled values, such as "driver" and "580.1", encoded as they come. All zeroes is empty.
typedef struct {
  Text bytes; // What wire_put_pairs would write after the count.
  uint32_t count;
} Facts;

void facts_add(Facts *facts, const char *label, const char *value);
// The label is `kind` and then `name`.
void facts_add_named(Facts *facts, const char *kind, const char *name, const char *value);

// Reads untrusted bytes, which it borrows. After the first fault `failed` stays set and every read
// gives zero or an empty value, so a decoder checks once, at its end.
typedef struct {
  const char *next;
  size_t left;
  bool failed;
} Reader;

Reader wire_reader(const void *bytes, size_t size);
// True if nothing failed and nothing is left.
bool wire_finished(const Reader *in);

uint32_t wire_get_u32(Reader *in);
// A u32 that must be less than `bound`: an enum or an index.
uint32_t wire_get_below(Reader *in, size_t bound);
// A u32 that counts the items that follow, each of four bytes or more.
size_t wire_get_count(Reader *in);
uint64_t wire_get_u64(Reader *in);
double wire_get_f64(Reader *in);
// Copies `size` bytes that have no length before them.
void wire_get_raw(Reader *in, void *bytes, size_t size);
// Borrows the bytes of wire_put_bytes.
Reader wire_get_view(Reader *in);
// These append to `out`.
void wire_get_bytes(Reader *in, Text *out);
void wire_get_strings(Reader *in, Strings *out);
void wire_get_pairs(Reader *in, Pairs *out);
// The caller frees these. The first is never NULL.
char *wire_get_string(Reader *in);
char *wire_get_optional(Reader *in);
