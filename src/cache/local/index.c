#include "cache/local/index.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

#define INDEX_MAGIC "GLci"

static const Key totals_key = {{KIND_TOTALS}, 1};

static Key make_key(char kind, const void *bytes, size_t size) {
  Key key = {{kind}, 1 + size};
  memcpy(key.bytes + 1, bytes, size);
  return key;
}

Key key_of_entry(uint64_t number) {
  number = htobe64(number);
  return make_key(KIND_ENTRY, &number, sizeof number);
}

uint64_t number_in_key(const Key *key) {
  uint64_t number;
  memcpy(&number, key->bytes + 1, sizeof number);
  return be64toh(number);
}

Key key_of_digest(char kind, const Digest *digest) {
  return make_key(kind, digest->bytes, DIGEST_SIZE);
}

Key key_of_name(const char *name, const char *device) {
  Text both = {0};
  wire_put_string(&both, name);
  wire_put_optional(&both, device);
  Digest digest = digest_of(both.data, both.size);
  text_free(&both);
  return key_of_digest(KIND_NAME, &digest);
}

static uint64_t binding(const Key *key) {
  return XXH3_64bits(key->bytes, key->size);
}

static Reader open_value(const Key *key, Reader value) {
  return record_open(value, INDEX_MAGIC, binding(key));
}

// `in` borrows from `value`, which the caller passes to finish_record if this returns true.
static bool get_record(Cache *cache, const Key *key, Text *value, Reader *in) {
  bool found = database_get(cache, key, false, value);
  *in = open_value(key, text_reader(value));
  if (!found)
    text_free(value);
  return found;
}

static bool finish_record(Cache *cache, Text *value, const Reader *in) {
  text_free(value);
  return database_expect(cache, wire_finished(in));
}

static Text begin_record(void) {
  Text value = {0};
  record_begin(&value, INDEX_MAGIC);
  return value;
}

static void put_record(Cache *cache, const Key *key, Text *value) {
  record_end(value, binding(key));
  database_put(cache, key, text_reader(value));
  text_free(value);
}

bool index_check(Cache *cache, const Key *key, Reader value, void *unused) {
  (void)unused;
  return database_expect(cache, !open_value(key, value).failed);
}

uint64_t index_get_name(Cache *cache, const Key *key) {
  Text value = {0};
  Reader in;
  if (!get_record(cache, key, &value, &in))
    return 0;
  uint64_t number = wire_get_u64(&in);
  return finish_record(cache, &value, &in) ? number : 0;
}

void index_put_name(Cache *cache, const Key *key, uint64_t number) {
  Text value = begin_record();
  wire_put_u64(&value, number);
  put_record(cache, key, &value);
}

void index_get_variants(Cache *cache, const Digest *request, Variants *variants) {
  Key key = key_of_digest(KIND_VARIANTS, request);
  Text value = {0};
  Reader in;
  variants->count = 0;
  if (!get_record(cache, &key, &value, &in))
    return;
  size_t count = wire_get_below(&in, MAX_VARIANTS + 1);
  for (size_t i = 0; i < count; i++) {
    variants->items[i].key = get_digest(&in);
    variants->items[i].number = wire_get_u64(&in);
  }
  variants->count = finish_record(cache, &value, &in) ? count : 0;
}

void index_put_variants(Cache *cache, const Digest *request, const Variants *variants) {
  Key key = key_of_digest(KIND_VARIANTS, request);
  if (variants->count == 0) {
    database_delete(cache, &key);
    return;
  }
  Text value = begin_record();
  wire_put_u32(&value, (uint32_t)variants->count);
  for (size_t i = 0; i < variants->count; i++) {
    put_digest(&value, &variants->items[i].key);
    wire_put_u64(&value, variants->items[i].number);
  }
  put_record(cache, &key, &value);
}

bool index_decode_summary(Cache *cache, const Key *key, Reader value, Summary *summary) {
  Reader in = open_value(key, value);
  memcpy(summary->key.bytes, key->bytes + 1, DIGEST_SIZE);
  summary->request = get_digest(&in);
  summary->number = wire_get_u64(&in);
  summary->bytes = wire_get_u64(&in);
  summary->stored_at = wire_get_f64(&in);
  summary->compile_seconds = wire_get_f64(&in);
  summary->name = wire_get_string(&in);
  summary->device = wire_get_string(&in);
  if (!wire_finished(&in))
    summary_free(summary);
  return database_expect(cache, wire_finished(&in));
}

bool index_get_summary(Cache *cache, const Digest *key, Summary *summary) {
  Key at = key_of_digest(KIND_SUMMARY, key);
  Text value = {0};
  bool found = database_get(cache, &at, false, &value) &&
               index_decode_summary(cache, &at, text_reader(&value), summary);
  text_free(&value);
  return found;
}

void index_put_summary(Cache *cache, const Summary *summary) {
  Key key = key_of_digest(KIND_SUMMARY, &summary->key);
  Text value = begin_record();
  put_digest(&value, &summary->request);
  wire_put_u64(&value, summary->number);
  wire_put_u64(&value, summary->bytes);
  wire_put_f64(&value, summary->stored_at);
  wire_put_f64(&value, summary->compile_seconds);
  wire_put_string(&value, summary->name);
  wire_put_string(&value, summary->device);
  put_record(cache, &key, &value);
}

void summary_free(Summary *summary) {
  free(summary->name);
  free(summary->device);
  *summary = (Summary){0};
}

bool index_get_totals(Cache *cache, Totals *totals) {
  Text value = {0};
  Reader in;
  *totals = (Totals){0};
  if (!get_record(cache, &totals_key, &value, &in))
    return false;
  totals->last_number = wire_get_u64(&in);
  totals->entries = wire_get_u64(&in);
  totals->bytes = wire_get_u64(&in);
  return finish_record(cache, &value, &in);
}

void index_put_totals(Cache *cache, const Totals *totals) {
  Text value = begin_record();
  wire_put_u64(&value, totals->last_number);
  wire_put_u64(&value, totals->entries);
  wire_put_u64(&value, totals->bytes);
  put_record(cache, &totals_key, &value);
}
