#include "cache/local/catalog.h"

#include "base/clock.h"
#include "cache/code_name.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

// Eviction goes this far below the limit, so that it is rare.
#define EVICT_TO 0.9
// Removed entries whose numbers are this close have their space reclaimed together.
#define RECLAIM_GAP 256
// LevelDB rewrites the new part of level 1 every four writes, and would let it grow to 10 MB.
// Sending it down after this much keeps stores cheap, as long as the indexes that it joins are
// small.
#define SINK_BYTES ((uint64_t)1 << 20)
#define SINK_MAX_ENTRIES 50000

static const char index_kinds[] = {KIND_TOTALS, KIND_NAME, KIND_VARIANTS, KIND_SUMMARY};

bool catalog_read(Cache *cache, uint64_t number, Reader *bytes, Entry *entry) {
  Key key = key_of_entry(number);
  if (!database_read(cache, READ_ONCE, &key, bytes) ||
      !database_expect(cache, entry_decode(*bytes, entry)))
    return false;
  entry->number = number;
  return true;
}

void catalog_find(Cache *cache, const CacheRequest *request, Entry *entry) {
  Variants variants = index_get_variants(cache, &request->digest);
  for (size_t i = 0; i < variants.count && !entry->artifact; i++)
    if (catalog_read(cache, variants.items[i].number, &(Reader){0}, entry) &&
        !(database_expect(cache, digest_equal(&entry->request, &request->digest)) &&
          entry_answers(cache, entry, request)))
      entry_free(entry);
}

bool catalog_find_last(Cache *cache, const char *name, const char *device, Entry *entry) {
  uint64_t number = index_get_name(cache, key_of_name(name, device));
  if (!number)
    number = index_get_name(cache, key_of_name(name, NULL));
  return number && catalog_read(cache, number, &(Reader){0}, entry);
}

static int compare_use(const void *a, const void *b) {
  double first = ((const LastUse *)a)->at, second = ((const LastUse *)b)->at;
  return (first > second) - (first < second);
}

LastUses catalog_by_use(Cache *cache) {
  LastUses uses = {0};
  int usage = usage_open(cache);
  Summary summary;
  for (Key key = {{KIND_SUMMARY}, 0}; index_read_summary(cache, READ_NEXT, &key, &summary);) {
    *LIST_ADD(&uses) =
        (LastUse){summary.key, fmax(summary.stored_at, usage_last_hit(usage, summary.number))};
    summary_free(&summary);
  }
  close(usage);
  if (uses.count > 1)
    qsort(uses.items, uses.count, sizeof(LastUse), compare_use);
  return uses;
}

Amount catalog_amount(Cache *cache) {
  Totals totals;
  index_get_totals(cache, &totals);
  Amount amount = {totals.entries, totals.bytes};
  Summary summary;
  for (Key key = {{KIND_SUMMARY}, 0}; index_read_summary(cache, READ_NEXT, &key, &summary);) {
    amount.entries -= amount.entries > 0 && code_name_owner(summary.name);
    summary_free(&summary);
  }
  return amount;
}

static void apply(Writer *writer) {
  index_put_totals(writer->cache, &writer->totals);
  database_apply(writer->cache);
}

static void forget_name(Cache *cache, Key key, uint64_t number) {
  if (index_get_name(cache, key) == number)
    store_delete(cache->store, key);
}

static void delete_entry(Writer *writer, uint64_t number) {
  store_delete(writer->cache->store, key_of_entry(number));
  *LIST_ADD(&writer->removed) = number;
}

// Deletes all but the entry's record among its request's variants, which it takes out of
// `variants`.
static void unlist(Writer *writer, Digest key, Variants *variants) {
  size_t kept = 0;
  for (size_t i = 0; i < variants->count; i++)
    if (!digest_equal(&variants->items[i].key, &key))
      variants->items[kept++] = variants->items[i];
  variants->count = kept;

  Summary summary;
  if (!index_get_summary(writer->cache, &key, &summary))
    return;
  store_delete(writer->cache->store, key_of_digest(KIND_SUMMARY, &key));
  delete_entry(writer, summary.number);
  forget_name(writer->cache, key_of_name(summary.name, summary.device), summary.number);
  forget_name(writer->cache, key_of_name(summary.name, NULL), summary.number);
  writer->totals.entries--;
  writer->totals.bytes -= summary.bytes;
  summary_free(&summary);
}

// Writes the index records of an entry, in place of one with its key or of the oldest variant.
static void list(Writer *writer, const Entry *entry, size_t size) {
  Variants variants = index_get_variants(writer->cache, &entry->request);
  unlist(writer, entry->key, &variants);
  if (variants.count == MAX_VARIANTS)
    unlist(writer, variants.items[MAX_VARIANTS - 1].key, &variants);
  memmove(variants.items + 1, variants.items, variants.count++ * sizeof(Variant));
  variants.items[0] = (Variant){entry->key, entry->number};
  index_put_variants(writer->cache, &entry->request, &variants);

  index_put_summary(writer->cache, &(Summary){.request = entry->request,
                                              .key = entry->key,
                                              .number = entry->number,
                                              .bytes = size + CATALOG_INDEX_BYTES,
                                              .stored_at = clock_wall_seconds(),
                                              .compile_seconds = entry->artifact->compile_seconds,
                                              .name = entry->name,
                                              .device = entry->device});
  index_put_name(writer->cache, key_of_name(entry->name, entry->device), entry->number);
  index_put_name(writer->cache, key_of_name(entry->name, NULL), entry->number);
  writer->totals.last_number = entry->number;
  writer->totals.entries++;
  writer->totals.bytes += size + CATALOG_INDEX_BYTES;
}

void catalog_add(Writer *writer, Entry *entry, Reader bytes) {
  if (bytes.left > ENTRY_MAX_BYTES ||
      bytes.left + CATALOG_INDEX_BYTES > writer->cache->settings.size_limit) {
    warn_once(writer->cache->warnings, "%s is too large to be cached; see GPULUA_CACHE_SIZE",
              entry->name);
    return;
  }
  entry->number = writer->totals.last_number + 1;
  store_put(writer->cache->store, key_of_entry(entry->number), bytes);
  list(writer, entry, bytes.left);
  apply(writer);
}

static void evict(Writer *writer, const Digest *key, Amount *removed) {
  Summary summary;
  if (!index_get_summary(writer->cache, key, &summary))
    return;
  removed->entries += !code_name_owner(summary.name);
  removed->bytes += summary.bytes;
  Variants variants = index_get_variants(writer->cache, &summary.request);
  unlist(writer, *key, &variants);
  index_put_variants(writer->cache, &summary.request, &variants);
  apply(writer);
  summary_free(&summary);
}

static Amount shrink(Writer *writer, uint64_t bytes, size_t spared) {
  Amount removed = {0};
  LastUses uses = catalog_by_use(writer->cache);
  for (size_t i = 0; i + spared < uses.count && writer->totals.bytes > bytes; i++)
    evict(writer, &uses.items[i].key, &removed);
  free(uses.items);
  return removed;
}

static void compact_indexes(Cache *cache) {
  database_reclaim(cache, (Key){{KIND_NAME}, 1}, (Key){{KIND_TOTALS}, 1});
}

Amount catalog_shrink(Writer *writer, uint64_t bytes) {
  if (writer->totals.bytes <= bytes)
    return (Amount){0};
  Amount removed = shrink(writer, bytes, 0);
  compact_indexes(writer->cache);
  return removed;
}

static int compare_numbers(const void *a, const void *b) {
  uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

static void reclaim_removed(Writer *writer) {
  uint64_t *numbers = writer->removed.items;
  size_t count = writer->removed.count;
  if (count > 1)
    qsort(numbers, count, sizeof *numbers, compare_numbers);
  for (size_t start = 0, end = 1; end <= count; end++) {
    if (end < count && numbers[end] - numbers[end - 1] <= RECLAIM_GAP)
      continue;
    database_reclaim(writer->cache, key_of_entry(numbers[start]), key_of_entry(numbers[end - 1]));
    start = end;
  }
  free(numbers);
  memset(&writer->removed, 0, sizeof writer->removed);
}

// Entries hold all that the indexes do, so after damage the indexes are made again from them. The
// totals stay absent meanwhile, so that a killed rebuild starts again.
static void rebuild(Writer *writer) {
  Cache *cache = writer->cache;
  Reader value;
  // A repair leaves every table in level 0, where an old record can hide a new one. Entries never
  // change, so only the indexes need merging, and LevelDB moves other tables down unread.
  if (writer->attempt == ATTEMPT_REPAIRED)
    compact_indexes(cache);
  for (size_t i = 0; i < COUNT_OF(index_kinds); i++)
    for (Key key = {{index_kinds[i]}, 0}; database_read(cache, READ_NEXT, &key, &value);) {
      store_delete(cache->store, key);
      database_apply(cache);
    }
  writer->totals = (Totals){0};
  for (Key key = {{KIND_ENTRY}, 0}; database_read(cache, READ_NEXT, &key, &value);) {
    Entry entry = {.number = number_in_key(&key)};
    if (entry_decode(value, &entry))
      list(writer, &entry, value.left);
    else
      delete_entry(writer, number_in_key(&key));
    database_apply(cache);
    entry_free(&entry);
  }
  apply(writer);
}

uint64_t catalog_check(Cache *cache) {
  for (size_t i = 0; i < COUNT_OF(index_kinds); i++)
    index_check(cache, index_kinds[i]);
  uint64_t sound = 0;
  Reader value;
  for (Key key = {{KIND_ENTRY}, 0}; database_read(cache, READ_NEXT, &key, &value);) {
    Entry entry = {0};
    Summary summary = {0};
    sound += database_expect(cache, entry_decode(value, &entry) &&
                                        index_get_summary(cache, &entry.key, &summary) &&
                                        summary.number == number_in_key(&key)) &&
             !code_name_owner(entry.name);
    summary_free(&summary);
    entry_free(&entry);
  }
  return sound;
}

static void tidy(Writer *writer) {
  uint64_t bytes = writer->totals.bytes, limit = writer->cache->settings.size_limit;
  if (bytes / SINK_BYTES > writer->bytes_before / SINK_BYTES &&
      writer->totals.entries <= SINK_MAX_ENTRIES)
    compact_indexes(writer->cache);
  if (bytes > limit)
    shrink(writer, (uint64_t)(EVICT_TO * (double)limit), 1);
  reclaim_removed(writer);
}

bool catalog_attempt(Writer *writer) {
  if (writer->attempt != ATTEMPT_NONE)
    tidy(writer);
  if (!database_attempt(writer->cache, &writer->attempt))
    return false;
  if (writer->attempt != ATTEMPT_FIRST || !index_get_totals(writer->cache, &writer->totals))
    rebuild(writer);
  writer->bytes_before = writer->totals.bytes;
  return true;
}
