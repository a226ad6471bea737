#include "base/wire.h"

#include <endian.h>
#include <string.h>

void wire_put_u32(Text *out, uint32_t value) {
  value = htole32(value);
  text_add_bytes(out, &value, sizeof value);
}

void wire_put_u64(Text *out, uint64_t value) {
  value = htole64(value);
  text_add_bytes(out, &value, sizeof value);
}

void wire_put_f64(Text *out, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  wire_put_u64(out, bits);
}

void wire_put_bytes(Text *out, const void *bytes, size_t size) {
  uint32_t length = htole32((uint32_t)size);
  char *added = text_extend(out, sizeof length + size);
  memcpy(added, &length, sizeof length);
  if (size)
    memcpy(added + sizeof length, bytes, size);
}

void wire_put_string(Text *out, const char *string) {
  wire_put_bytes(out, string, strlen(string));
}

void wire_put_optional(Text *out, const char *string) {
  wire_put_u32(out, string != NULL);
  if (string)
    wire_put_string(out, string);
}

void wire_put_strings(Text *out, const Strings *strings) {
  wire_put_u32(out, (uint32_t)strings->count);
  for (size_t i = 0; i < strings->count; i++)
    wire_put_string(out, strings->items[i]);
}

void wire_put_pairs(Text *out, const Pairs *pairs) {
  wire_put_u32(out, (uint32_t)pairs->count);
  for (size_t i = 0; i < pairs->count; i++) {
    wire_put_string(out, pairs->items[i].name);
    wire_put_string(out, pairs->items[i].value);
  }
}

void facts_add(Facts *facts, const char *label, const char *value) {
  wire_put_string(&facts->bytes, label);
  wire_put_string(&facts->bytes, value);
  facts->count++;
}

void facts_add_named(Facts *facts, const char *kind, const char *name, const char *value) {
  wire_put_u32(&facts->bytes, (uint32_t)(strlen(kind) + strlen(name)));
  text_add(&facts->bytes, kind);
  text_add(&facts->bytes, name);
  wire_put_string(&facts->bytes, value);
  facts->count++;
}

Reader wire_reader(const void *bytes, size_t size) {
  return (Reader){.next = bytes ? bytes : "", .left = size};
}

bool wire_finished(const Reader *in) {
  return !in->failed && in->left == 0;
}

static Reader take(Reader *in, size_t size) {
  if (in->failed || size > in->left) {
    in->failed = true;
    return (Reader){.next = "", .failed = true};
  }
  Reader taken = wire_reader(in->next, size);
  in->next += size;
  in->left -= size;
  return taken;
}

void wire_get_raw(Reader *in, void *bytes, size_t size) {
  Reader taken = take(in, size);
  if (taken.failed)
    memset(bytes, 0, size);
  else
    memcpy(bytes, taken.next, size);
}

uint32_t wire_get_u32(Reader *in) {
  uint32_t value = 0;
  Reader taken = take(in, sizeof value);
  if (!taken.failed)
    memcpy(&value, taken.next, sizeof value);
  return le32toh(value);
}

uint32_t wire_get_below(Reader *in, size_t bound) {
  uint32_t value = wire_get_u32(in);
  in->failed |= value >= bound;
  return in->failed ? 0 : value;
}

size_t wire_get_count(Reader *in) {
  return wire_get_below(in, in->left / sizeof(uint32_t));
}

uint64_t wire_get_u64(Reader *in) {
  uint64_t value;
  wire_get_raw(in, &value, sizeof value);
  return le64toh(value);
}

double wire_get_f64(Reader *in) {
  uint64_t bits = wire_get_u64(in);
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

Reader wire_get_view(Reader *in) {
  size_t size = wire_get_u32(in);
  return take(in, size);
}

void wire_get_bytes(Reader *in, Text *out) {
  Reader view = wire_get_view(in);
  text_add_bytes(out, view.next, view.left);
}

char *wire_get_string(Reader *in) {
  Reader view = wire_get_view(in);
  return mem_substring(view.next, view.left);
}

char *wire_get_optional(Reader *in) {
  return wire_get_below(in, 2) ? wire_get_string(in) : NULL;
}

void wire_get_strings(Reader *in, Strings *out) {
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--)
    strings_adopt(out, wire_get_string(in));
}

void wire_get_pairs(Reader *in, Pairs *out) {
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--) {
    Pair *pair = LIST_ADD(out);
    pair->name = wire_get_string(in);
    pair->value = wire_get_string(in);
  }
}
