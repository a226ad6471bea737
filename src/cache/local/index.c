#include "cache/local/index.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

#define INDEX_MAGIC "GLci"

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

static uint64_t binding(Key key) {
  return XXH3_64bits(key.bytes, key.size);
}

// Sets `in` to the payload. The caller checks at its end that nothing failed.
static bool read_record(Cache *cache, ReadMode mode, Key *key, Reader *in) {
  bool found = database_read(cache, mode, key, in);
  if (found)
    *in = record_open(*in, INDEX_MAGIC, binding(*key));
  return found;
}

static Text begin_record(void) {
  Text value = {0};
  record_begin(&value, INDEX_MAGIC);
  return value;
}

static void put_record(Cache *cache, Key key, Text *value) {
  record_end(value, binding(key));
  store_put(cache->store, key, text_reader(value));
  text_free(value);
}

void index_check(Cache *cache, char kind) {
  Reader in;
  for (Key key = {{kind}, 0}; read_record(cache, READ_NEXT, &key, &in);)
    database_expect(cache, !in.failed);
}

uint64_t index_get_name(Cache *cache, Key key) {
  Reader in;
  if (!read_record(cache, READ_OFTEN, &key, &in))
    return 0;
  uint64_t number = wire_get_u64(&in);
  return database_expect(cache, wire_finished(&in)) ? number : 0;
}

void index_put_name(Cache *cache, Key key, uint64_t number) {
  Text value = begin_record();
  wire_put_u64(&value, number);
  put_record(cache, key, &value);
}

Variants index_get_variants(Cache *cache, const Digest *request) {
  Key key = key_of_digest(KIND_VARIANTS, request);
  Variants variants = {0};
  Reader in;
  if (!read_record(cache, READ_OFTEN, &key, &in))
    return variants;
  size_t count = wire_get_below(&in, MAX_VARIANTS + 1);
  for (size_t i = 0; i < count; i++) {
    variants.items[i].key = get_digest(&in);
    variants.items[i].number = wire_get_u64(&in);
  }
  variants.count = database_expect(cache, wire_finished(&in)) ? count : 0;
  return variants;
}

void index_put_variants(Cache *cache, const Digest *request, const Variants *variants) {
  Key key = key_of_digest(KIND_VARIANTS, request);
  if (variants->count == 0) {
    store_delete(cache->store, key);
    return;
  }
  Text value = begin_record();
  wire_put_u32(&value, (uint32_t)variants->count);
  for (size_t i = 0; i < variants->count; i++) {
    put_digest(&value, &variants->items[i].key);
    wire_put_u64(&value, variants->items[i].number);
  }
  put_record(cache, key, &value);
}

bool index_read_summary(Cache *cache, ReadMode mode, Key *key, Summary *summary) {
  Reader in;
  if (!read_record(cache, mode, key, &in))
    return false;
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
  return index_read_summary(cache, READ_OFTEN, &at, summary);
}

void index_put_summary(Cache *cache, const Summary *summary) {
  Text value = begin_record();
  put_digest(&value, &summary->request);
  wire_put_u64(&value, summary->number);
  wire_put_u64(&value, summary->bytes);
  wire_put_f64(&value, summary->stored_at);
  wire_put_f64(&value, summary->compile_seconds);
  wire_put_string(&value, summary->name);
  wire_put_string(&value, summary->device);
  put_record(cache, key_of_digest(KIND_SUMMARY, &summary->key), &value);
}

void summary_free(Summary *summary) {
  free(summary->name);
  free(summary->device);
  *summary = (Summary){0};
}

bool index_get_totals(Cache *cache, Totals *totals) {
  Reader in;
  *totals = (Totals){0};
  if (!read_record(cache, READ_OFTEN, &(Key){{KIND_TOTALS}, 1}, &in))
    return false;
  totals->last_number = wire_get_u64(&in);
  totals->entries = wire_get_u64(&in);
  totals->bytes = wire_get_u64(&in);
  return database_expect(cache, wire_finished(&in));
}

void index_put_totals(Cache *cache, const Totals *totals) {
  Text value = begin_record();
  wire_put_u64(&value, totals->last_number);
  wire_put_u64(&value, totals->entries);
  wire_put_u64(&value, totals->bytes);
  put_record(cache, (Key){{KIND_TOTALS}, 1}, &value);
}
