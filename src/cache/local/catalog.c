#include "cache/local/catalog.h"

#include "base/clock.h"
#include "cache/local/usage.h"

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

struct Writer {
  Cache *cache;
  void (*change)(Writer *writer, void *context);
  void *context;
  Totals totals;
  bool rebuilding; // The totals stay absent meanwhile, so that a killed rebuild starts again.
  LIST(uint64_t) removed;
};

bool catalog_read(Cache *cache, uint64_t number, Text *bytes, Entry *entry) {
  Key key = key_of_entry(number);
  if (!database_get(cache, &key, true, bytes) ||
      !database_expect(cache, entry_decode(text_reader(bytes), entry)))
    return false;
  entry->number = number;
  return true;
}

void catalog_find(Cache *cache, const CacheRequest *request, Entry *entry) {
  Variants variants;
  index_get_variants(cache, &request->digest, &variants);
  Text bytes = {0};
  for (size_t i = 0; i < variants.count && !entry->artifact; i++)
    if (catalog_read(cache, variants.items[i].number, &bytes, entry) &&
        !(database_expect(cache, digest_equal(&entry->request, &request->digest)) &&
          entry_matches_disk(cache, entry, request->unit)))
      entry_free(entry);
  text_free(&bytes);
}

bool catalog_find_last(Cache *cache, const char *name, const char *device, Entry *entry) {
  Key key = key_of_name(name, device);
  uint64_t number = index_get_name(cache, &key);
  if (!number)
    return device && catalog_find_last(cache, name, NULL, entry);
  Text bytes = {0};
  bool found = catalog_read(cache, number, &bytes, entry);
  text_free(&bytes);
  return found;
}

typedef struct {
  void (*visit)(const Summary *summary, void *context);
  void *context;
  int usage;
} Each;

static bool visit_summary(Cache *cache, const Key *key, Reader value, void *context) {
  const Each *each = context;
  Summary summary;
  if (!index_decode_summary(cache, key, value, &summary))
    return false;
  summary.used_at = fmax(summary.stored_at, usage_last_hit(each->usage, summary.number));
  each->visit(&summary, each->context);
  summary_free(&summary);
  return true;
}

void catalog_each(Cache *cache, void (*visit)(const Summary *summary, void *context),
                  void *context) {
  Each each = {visit, context, usage_open(cache)};
  database_scan(cache, KIND_SUMMARY, visit_summary, &each);
  close(each.usage);
}

static void apply(Writer *writer) {
  if (!writer->rebuilding)
    index_put_totals(writer->cache, &writer->totals);
  database_apply(writer->cache);
}

static void forget_name(Cache *cache, const char *name, const char *device, uint64_t number) {
  Key key = key_of_name(name, device);
  if (index_get_name(cache, &key) == number)
    database_delete(cache, &key);
}

static void delete_entry(Writer *writer, uint64_t number) {
  Key key = key_of_entry(number);
  database_delete(writer->cache, &key);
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
  Key summary_key = key_of_digest(KIND_SUMMARY, &key);
  database_delete(writer->cache, &summary_key);
  delete_entry(writer, summary.number);
  forget_name(writer->cache, summary.name, summary.device, summary.number);
  forget_name(writer->cache, summary.name, NULL, summary.number);
  writer->totals.entries--;
  writer->totals.bytes -= summary.bytes;
  summary_free(&summary);
}

// Writes the index records of an entry, in place of one with its key or of the oldest variant.
static void list(Writer *writer, const Entry *entry, size_t size) {
  Variants variants;
  index_get_variants(writer->cache, &entry->request, &variants);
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
  const Key names[] = {key_of_name(entry->name, entry->device), key_of_name(entry->name, NULL)};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    index_put_name(writer->cache, &names[i], entry->number);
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
  Key key = key_of_entry(entry->number);
  database_put(writer->cache, &key, bytes);
  list(writer, entry, bytes.left);
  apply(writer);
}

typedef struct {
  Digest key;
  double used_at;
} Candidate;

typedef LIST(Candidate) Candidates;

static void add_candidate(const Summary *summary, void *context) {
  Candidates *candidates = context;
  *LIST_ADD(candidates) = (Candidate){summary->key, summary->used_at};
}

static int compare_use(const void *a, const void *b) {
  double first = ((const Candidate *)a)->used_at, second = ((const Candidate *)b)->used_at;
  return (first > second) - (first < second);
}

static void evict(Writer *writer, const Digest *key) {
  Summary summary;
  if (!index_get_summary(writer->cache, key, &summary))
    return;
  Variants variants;
  index_get_variants(writer->cache, &summary.request, &variants);
  unlist(writer, *key, &variants);
  index_put_variants(writer->cache, &summary.request, &variants);
  apply(writer);
  summary_free(&summary);
}

static void shrink(Writer *writer, uint64_t bytes, size_t spared) {
  Candidates candidates = {0};
  catalog_each(writer->cache, add_candidate, &candidates);
  if (candidates.count > 1)
    qsort(candidates.items, candidates.count, sizeof(Candidate), compare_use);
  for (size_t i = 0; i + spared < candidates.count && writer->totals.bytes > bytes; i++)
    evict(writer, &candidates.items[i].key);
  free(candidates.items);
}

static void compact_indexes(Cache *cache) {
  database_reclaim(cache, &(Key){{KIND_NAME}, 1}, &(Key){{KIND_TOTALS}, 1});
}

Amount catalog_shrink(Writer *writer, uint64_t bytes) {
  Totals before = writer->totals;
  if (before.bytes > bytes) {
    shrink(writer, bytes, 0);
    compact_indexes(writer->cache);
  }
  return (Amount){before.entries - writer->totals.entries, before.bytes - writer->totals.bytes};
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
    Key first = key_of_entry(numbers[start]), last = key_of_entry(numbers[end - 1]);
    database_reclaim(writer->cache, &first, &last);
    start = end;
  }
  free(numbers);
  memset(&writer->removed, 0, sizeof writer->removed);
}

static bool delete_record(Cache *cache, const Key *key, Reader value, void *context) {
  (void)value, (void)context;
  database_delete(cache, key);
  database_apply(cache);
  return true;
}

static bool relist_entry(Cache *cache, const Key *key, Reader value, void *context) {
  Writer *writer = context;
  (void)cache;
  Entry entry = {0};
  if (entry_decode(value, &entry)) {
    entry.number = number_in_key(key);
    list(writer, &entry, value.left);
  } else {
    delete_entry(writer, number_in_key(key));
  }
  apply(writer);
  entry_free(&entry);
  return true;
}

static const char index_kinds[] = {KIND_TOTALS, KIND_NAME, KIND_VARIANTS, KIND_SUMMARY};

// Entries hold all that the indexes do, so after damage the indexes are made again from them.
static void rebuild(Writer *writer) {
  writer->totals = (Totals){0};
  writer->rebuilding = true;
  for (size_t i = 0; i < COUNT_OF(index_kinds); i++)
    database_scan(writer->cache, index_kinds[i], delete_record, NULL);
  database_scan(writer->cache, KIND_ENTRY, relist_entry, writer);
  writer->rebuilding = false;
  apply(writer);
}

static bool check_entry(Cache *cache, const Key *key, Reader value, void *context) {
  Entry entry = {0};
  Summary summary = {0};
  bool sound = entry_decode(value, &entry) && index_get_summary(cache, &entry.key, &summary) &&
               summary.number == number_in_key(key);
  *(uint64_t *)context += sound;
  summary_free(&summary);
  entry_free(&entry);
  return database_expect(cache, sound);
}

uint64_t catalog_check(Cache *cache) {
  uint64_t sound = 0;
  for (size_t i = 0; i < COUNT_OF(index_kinds); i++)
    database_scan(cache, index_kinds[i], index_check, NULL);
  database_scan(cache, KIND_ENTRY, check_entry, &sound);
  return sound;
}

static void run_change(bool mended, void *context) {
  Writer *writer = context;
  if (mended || !index_get_totals(writer->cache, &writer->totals))
    rebuild(writer);
  uint64_t steps = writer->totals.bytes / SINK_BYTES;
  writer->change(writer, writer->context);
  if (writer->totals.bytes / SINK_BYTES > steps && writer->totals.entries <= SINK_MAX_ENTRIES)
    compact_indexes(writer->cache);
  uint64_t limit = writer->cache->settings.size_limit;
  if (writer->totals.bytes > limit)
    shrink(writer, (uint64_t)(EVICT_TO * (double)limit), 1);
  reclaim_removed(writer);
}

bool catalog_write(Cache *cache, void (*change)(Writer *writer, void *context), void *context) {
  return database_write(cache, run_change,
                        &(Writer){.cache = cache, .change = change, .context = context});
}
