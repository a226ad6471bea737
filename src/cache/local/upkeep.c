#include "cache/local/upkeep.h"

#include "base/clock.h"
#include "cache/bundle.h"
#include "cache/local/directory.h"

#include <string.h>

#define MIN_KEY_DIGITS 8

static bool begin_reading(Cache *cache, Error *error) {
  CacheMode mode;
  if (!cache_mode(cache, &mode, error) || directory_check(cache, error) == DIRECTORY_REFUSED)
    return false;
  database_refresh(cache);
  return true;
}

// `require` forbids compiling, not changing: a deployment may import its bundle under it.
static bool may_change(Cache *cache) {
  CacheMode mode = cache->settings.mode;
  return mode == CACHE_ON || mode == CACHE_REQUIRE;
}

static bool begin_changing(Cache *cache, Error *error) {
  return begin_reading(cache, error) &&
         (may_change(cache) ||
          FAIL(error, ERROR_UNAVAILABLE, "GPULUA_CACHE=%s forbids changing the cache",
               cache_mode_names[cache->settings.mode]));
}

static bool finish(Cache *cache, Error *error) {
  return !database_take_fault(cache, error);
}

bool upkeep_statistics(Cache *cache, Statistics *statistics, Error *error) {
  if (!begin_reading(cache, error))
    return false;
  index_get_totals(cache, &statistics->totals);
  statistics->disk_bytes = database_disk_bytes(cache);
  usage_counts(cache, &statistics->own, &statistics->all);
  return finish(cache, error);
}

static void copy_summary(const Summary *summary, void *context) {
  Summaries *summaries = context;
  Summary *copy = LIST_ADD(summaries);
  *copy = *summary;
  copy->name = mem_string(summary->name);
  copy->device = mem_string(summary->device);
}

static int compare_latest_use(const void *a, const void *b) {
  double first = ((const Summary *)a)->used_at, second = ((const Summary *)b)->used_at;
  return (first < second) - (first > second);
}

bool upkeep_list(Cache *cache, Summaries *summaries, Error *error) {
  if (!begin_reading(cache, error))
    return false;
  catalog_each(cache, copy_summary, summaries);
  if (summaries->count > 1)
    qsort(summaries->items, summaries->count, sizeof(Summary), compare_latest_use);
  return finish(cache, error);
}

void summaries_free(Summaries *summaries) {
  for (size_t i = 0; i < summaries->count; i++)
    summary_free(&summaries->items[i]);
  free(summaries->items);
  *summaries = (Summaries){0};
}

typedef struct {
  uint64_t bytes;
  Amount *removed;
} Prune;

static void prune(Writer *writer, void *context) {
  const Prune *wanted = context;
  *wanted->removed = catalog_shrink(writer, wanted->bytes);
}

bool upkeep_prune(Cache *cache, uint64_t bytes, Amount *removed, Error *error) {
  if (!begin_changing(cache, error))
    return false;
  uint64_t limit = cache->settings.size_limit;
  catalog_write(cache, prune, &(Prune){bytes < limit ? bytes : limit, removed});
  return finish(cache, error);
}

bool upkeep_clear(Cache *cache, Amount *removed, Error *error) {
  if (!begin_changing(cache, error))
    return false;
  Totals totals;
  index_get_totals(cache, &totals);
  *removed = (Amount){totals.entries, totals.bytes};
  // Damage is no obstacle to this.
  database_take_fault(cache, error);
  error_free(error);
  database_erase(cache);
  if (!finish(cache, error))
    return false;
  usage_erase(cache);
  memory_clear(cache);
  return true;
}

typedef struct {
  Cache *cache;
  Verdict *verdict;
} Check;

static void check_again(Writer *writer, void *context) {
  const Check *check = context;
  (void)writer;
  check->verdict->entries = catalog_check(check->cache);
}

// A long read needs no lock. But what looks like damage may be a writer's work, so it is checked
// again under the write lock.
bool upkeep_verify(Cache *cache, Verdict *verdict, Error *error) {
  if (!begin_reading(cache, error))
    return false;
  verdict->entries = catalog_check(cache);
  bool suspect = database_take_damage(cache);
  if (!finish(cache, error))
    return false;
  if (suspect && may_change(cache))
    verdict->damaged = verdict->mended =
        catalog_write(cache, check_again, &(Check){cache, verdict});
  else
    verdict->damaged = suspect;
  return finish(cache, error);
}

static bool names_entry(const char *item, const Summary *summary) {
  return strcmp(item, summary->name) == 0 || strcmp(item, summary->device) == 0 ||
         (strlen(item) >= MIN_KEY_DIGITS && starts_with(digest_hex(&summary->key).string, item));
}

static bool choose(const Summaries *all, const Strings *selection, bool *chosen, Error *error) {
  for (size_t i = 0; i < all->count; i++)
    chosen[i] = !selection;
  for (size_t k = 0; selection && k < selection->count; k++) {
    bool any = false;
    for (size_t i = 0; i < all->count; i++)
      if (names_entry(selection->items[k], &all->items[i]))
        any = chosen[i] = true;
    if (!any)
      return FAIL(error, ERROR_USAGE, "no entry in the cache has the name, device or key \"%s\"",
                  selection->items[k]);
  }
  return true;
}

static bool export_entry(Cache *cache, BundleWriter *writer, const Summary *summary, Error *error) {
  Text bytes = {0};
  Entry entry = {0};
  bool found = catalog_read(cache, summary->number, &bytes, &entry) &&
               digest_equal(&entry.key, &summary->key);
  if (found)
    bundle_add(writer, &entry.request, &bytes);
  text_free(&bytes);
  entry_free(&entry);
  return finish(cache, error) && interrupt_check(error) &&
         (found ||
          FAIL(error, ERROR_UNAVAILABLE, "%s left the cache during the export", summary->name));
}

// The least recently used goes first, so that an import keeps the order.
static bool write_bundle(Cache *cache, const char *path, const Summaries *all, const bool *chosen,
                         Amount *written, Error *error) {
  BundleWriter writer;
  bundle_begin(&writer, path);
  bool ok = true;
  for (size_t i = all->count; ok && i-- > 0 && !writer.save.failure;)
    ok = !chosen[i] || export_entry(cache, &writer, &all->items[i], error);
  ok = ok && bundle_finish(&writer, error);
  *written = (Amount){writer.count, writer.size};
  bundle_writer_free(&writer);
  return ok;
}

bool upkeep_export(Cache *cache, const char *path, const Strings *selection, Amount *written,
                   Error *error) {
  Summaries all = {0};
  bool ok = upkeep_list(cache, &all, error);
  bool *chosen = mem_zeroed(all.count * sizeof(bool));
  ok = ok && choose(&all, selection, chosen, error) &&
       write_bundle(cache, path, &all, chosen, written, error);
  free(chosen);
  summaries_free(&all);
  return ok;
}

typedef struct {
  Bundle bundle;
  Amount amount;
  Error *error;
} Import;

// Without a writer, it only checks them.
static void read_entries(Writer *writer, void *context) {
  Import *import = context;
  import->amount = (Amount){0};
  Text bytes = {0};
  for (size_t i = 0; i < import->bundle.items.count && import->error->kind == ERROR_NONE; i++) {
    Entry entry = {0};
    if (bundle_read(&import->bundle, &import->bundle.items.items[i], &bytes, &entry,
                    import->error) &&
        writer)
      catalog_add(writer, &entry, text_reader(&bytes));
    import->amount.entries++;
    import->amount.bytes += bytes.size + CATALOG_INDEX_BYTES;
    entry_free(&entry);
  }
  text_free(&bytes);
}

static int compare_offsets(const void *a, const void *b) {
  uint64_t first = ((const BundleItem *)a)->offset, second = ((const BundleItem *)b)->offset;
  return (first > second) - (first < second);
}

bool upkeep_import(Cache *cache, const char *path, Amount *added, Error *error) {
  Import import = {.error = error};
  if (!begin_changing(cache, error) || !bundle_open(&import.bundle, path, error))
    return false;
  if (import.bundle.items.count > 1)
    qsort(import.bundle.items.items, import.bundle.items.count, sizeof(BundleItem),
          compare_offsets);
  read_entries(NULL, &import);
  if (error->kind == ERROR_NONE && import.amount.bytes > cache->settings.size_limit)
    error_format(error, ERROR_LIMIT, "the bundle %s is larger than GPULUA_CACHE_SIZE", path);
  if (error->kind == ERROR_NONE)
    catalog_write(cache, read_entries, &import);
  *added = import.amount;
  bundle_close(&import.bundle);
  return finish(cache, error) && error->kind == ERROR_NONE;
}
