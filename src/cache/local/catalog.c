#include "cache/local/catalog.h"

#include "cache/local/index.h"
#include "cache/local/lock.h"
#include "cache/local/usage.h"
#include "cache/settings.h"

#include <math.h>
#include <string.h>

// Eviction goes this far below the limit, so that it is rare.
#define EVICT_TO 0.9
// Removed entries whose numbers are this close have their space reclaimed together.
#define RECLAIM_GAP 256
// LevelDB rewrites the new part of level 1 every four turns, and would let it grow to 10 MB.
// Sending it down after this much keeps stores cheap, as long as the indexes that it joins are
// small.
#define SINK_BYTES ((uint64_t)1 << 20)
#define SINK_MAX_ENTRIES 50000

// The state of the turn at writing.
static struct {
  Totals totals;
  bool rebuilding; // The totals stay absent meanwhile, so that a killed rebuild starts again.
  LIST(uint64_t) removed;
} turn;

bool catalog_read(uint64_t number, Text *bytes, Entry *entry) {
  Key key = key_of_entry(number);
  if (!database_get_once(&key, bytes))
    return false;
  if (!entry_decode(text_reader(bytes), entry)) {
    database_report_damage();
    return false;
  }
  entry->number = number;
  return true;
}

bool catalog_find(const CacheRequest *request, Entry *entry) {
  Variants variants;
  index_get_variants(&request->digest, &variants);
  Text bytes = {0};
  EntryVerdict verdict = ENTRY_STALE;
  for (size_t i = 0; i < variants.count && verdict == ENTRY_STALE; i++) {
    Key key = key_of_entry(variants.items[i].number);
    if (database_get_once(&key, &bytes))
      verdict = entry_try(text_reader(&bytes), request, entry);
    if (verdict == ENTRY_FITS)
      entry->number = variants.items[i].number;
  }
  if (verdict == ENTRY_DAMAGED)
    database_report_damage();
  text_free(&bytes);
  return verdict == ENTRY_FITS;
}

bool catalog_find_last(const char *name, const char *device, Entry *entry) {
  Key key = key_of_name(name, device);
  uint64_t number = index_get_name(&key);
  if (!number)
    return device && catalog_find_last(name, NULL, entry);
  Text bytes = {0};
  bool found = catalog_read(number, &bytes, entry);
  text_free(&bytes);
  return found;
}

Totals catalog_totals(void) {
  Totals totals;
  index_get_totals(&totals);
  return totals;
}

typedef struct {
  void (*visit)(const Summary *summary, void *context);
  void *context;
  UseTimes times;
} Each;

static bool visit_summary(const Key *key, Reader value, void *context) {
  const Each *each = context;
  Summary summary;
  if (!index_decode_summary(key, value, &summary))
    return false;
  summary.used_at = fmax(summary.stored_at, use_times_get(&each->times, summary.number));
  each->visit(&summary, each->context);
  summary_free(&summary);
  return true;
}

void catalog_each(void (*visit)(const Summary *summary, void *context), void *context) {
  Each each = {visit, context, use_times_open()};
  database_scan(KIND_SUMMARY, visit_summary, &each);
  use_times_close(&each.times);
}

static void apply(void) {
  if (!turn.rebuilding)
    index_put_totals(&turn.totals);
  database_apply();
}

static void forget_name(const char *name, const char *device, uint64_t number) {
  Key key = key_of_name(name, device);
  if (index_get_name(&key) == number)
    database_delete(&key);
}

static void delete_entry(uint64_t number) {
  Key key = key_of_entry(number);
  database_delete(&key);
  *LIST_ADD(&turn.removed) = number;
}

// Deletes all but the entry's record among its request's variants, which it takes out of
// `variants`.
static void unlist(Digest key, Variants *variants) {
  size_t kept = 0;
  for (size_t i = 0; i < variants->count; i++)
    if (!digest_equal(&variants->items[i].key, &key))
      variants->items[kept++] = variants->items[i];
  variants->count = kept;

  Summary summary;
  if (!index_get_summary(&key, &summary))
    return;
  Key summary_key = key_of_digest(KIND_SUMMARY, &key);
  database_delete(&summary_key);
  delete_entry(summary.number);
  forget_name(summary.name, summary.device, summary.number);
  forget_name(summary.name, NULL, summary.number);
  turn.totals.entries--;
  turn.totals.bytes -= summary.bytes;
  summary_free(&summary);
}

// Writes the index records of an entry, in place of one with its key or of the oldest variant.
static void list(const Entry *entry, size_t size) {
  Variants variants;
  index_get_variants(&entry->request, &variants);
  unlist(entry->key, &variants);
  if (variants.count == MAX_VARIANTS)
    unlist(variants.items[MAX_VARIANTS - 1].key, &variants);
  memmove(variants.items + 1, variants.items, variants.count++ * sizeof(Variant));
  variants.items[0] = (Variant){entry->key, entry->number};
  index_put_variants(&entry->request, &variants);

  index_put_summary(&(Summary){.request = entry->request,
                               .key = entry->key,
                               .number = entry->number,
                               .bytes = size + CATALOG_INDEX_BYTES,
                               .stored_at = wall_seconds(),
                               .compile_seconds = entry->artifact->compile_seconds,
                               .name = entry->name,
                               .device = entry->device});
  const Key names[] = {key_of_name(entry->name, entry->device), key_of_name(entry->name, NULL)};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    index_put_name(&names[i], entry->number);
  turn.totals.last_number = entry->number;
  turn.totals.entries++;
  turn.totals.bytes += size + CATALOG_INDEX_BYTES;
}

void catalog_add(Entry *entry, Reader bytes) {
  if (bytes.left > ENTRY_MAX_BYTES ||
      bytes.left + CATALOG_INDEX_BYTES > cache_settings()->size_limit) {
    warn_once(cache_of_process()->warnings, "%s is too large to be cached; see GPULUA_CACHE_SIZE",
              entry->name);
    return;
  }
  entry->number = turn.totals.last_number + 1;
  Key key = key_of_entry(entry->number);
  database_put(&key, bytes);
  list(entry, bytes.left);
  apply();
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

static void evict(const Digest *key) {
  Summary summary;
  if (!index_get_summary(key, &summary))
    return;
  Variants variants;
  index_get_variants(&summary.request, &variants);
  unlist(*key, &variants);
  index_put_variants(&summary.request, &variants);
  apply();
  summary_free(&summary);
}

static void shrink(uint64_t bytes, size_t spared) {
  Candidates candidates = {0};
  catalog_each(add_candidate, &candidates);
  if (candidates.count > 1)
    qsort(candidates.items, candidates.count, sizeof(Candidate), compare_use);
  for (size_t i = 0; i + spared < candidates.count && turn.totals.bytes > bytes; i++)
    evict(&candidates.items[i].key);
  free(candidates.items);
}

static void compact_indexes(void) {
  database_reclaim(&(Key){{KIND_NAME}, 1}, &(Key){{KIND_TOTALS}, 1});
}

void catalog_shrink(uint64_t bytes) {
  if (turn.totals.bytes <= bytes)
    return;
  shrink(bytes, 0);
  compact_indexes();
}

static int compare_numbers(const void *a, const void *b) {
  uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

static void reclaim_removed(void) {
  uint64_t *numbers = turn.removed.items;
  size_t count = turn.removed.count;
  if (count > 1)
    qsort(numbers, count, sizeof *numbers, compare_numbers);
  for (size_t start = 0, end = 1; end <= count; end++) {
    if (end < count && numbers[end] - numbers[end - 1] <= RECLAIM_GAP)
      continue;
    Key first = key_of_entry(numbers[start]), last = key_of_entry(numbers[end - 1]);
    database_reclaim(&first, &last);
    start = end;
  }
  free(numbers);
  memset(&turn.removed, 0, sizeof turn.removed);
}

static bool delete_record(const Key *key, Reader value, void *context) {
  (void)value, (void)context;
  database_delete(key);
  database_apply();
  return true;
}

static bool relist_entry(const Key *key, Reader value, void *context) {
  (void)context;
  Entry entry = {0};
  if (entry_decode(value, &entry)) {
    entry.number = number_in_key(key);
    list(&entry, value.left);
  } else {
    delete_entry(number_in_key(key));
  }
  apply();
  entry_free(&entry);
  return true;
}

static const char index_kinds[] = {KIND_TOTALS, KIND_NAME, KIND_VARIANTS, KIND_SUMMARY};

// Entries hold all that the indexes do, so after damage the indexes are made again from them.
static void rebuild(void) {
  turn.totals = (Totals){0};
  turn.rebuilding = true;
  for (size_t i = 0; i < COUNT_OF(index_kinds); i++)
    database_scan(index_kinds[i], delete_record, NULL);
  database_scan(KIND_ENTRY, relist_entry, NULL);
  turn.rebuilding = false;
  apply();
}

static bool check_index(const Key *key, Reader value, void *context) {
  (void)context;
  return index_check(key, value);
}

static bool check_entry(const Key *key, Reader value, void *context) {
  Entry entry = {0};
  Summary summary = {0};
  bool sound = entry_decode(value, &entry) && index_get_summary(&entry.key, &summary) &&
               summary.number == number_in_key(key);
  *(uint64_t *)context += sound;
  summary_free(&summary);
  entry_free(&entry);
  if (!sound)
    database_report_damage();
  return sound;
}

uint64_t catalog_check(void) {
  uint64_t sound = 0;
  for (size_t i = 0; i < COUNT_OF(index_kinds); i++)
    database_scan(index_kinds[i], check_index, NULL);
  database_scan(KIND_ENTRY, check_entry, &sound);
  return sound;
}

typedef struct {
  void (*change)(void *context);
  void *context;
} Write;

static void write_in_turn(bool mended, void *context) {
  const Write *write = context;
  if (mended || !index_get_totals(&turn.totals))
    rebuild();
  uint64_t steps = turn.totals.bytes / SINK_BYTES;
  write->change(write->context);
  if (turn.totals.bytes / SINK_BYTES > steps && turn.totals.entries <= SINK_MAX_ENTRIES)
    compact_indexes();
  uint64_t limit = cache_settings()->size_limit;
  if (turn.totals.bytes > limit)
    shrink((uint64_t)(EVICT_TO * (double)limit), 1);
  reclaim_removed();
}

bool catalog_write(void (*change)(void *context), void *context) {
  return database_write(write_in_turn, &(Write){change, context});
}
