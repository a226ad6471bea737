#include "cache/local/upkeep.h"

#include "base/clock.h"
#include "cache/bundle.h"
#include "cache/local/index.h"
#include "cache/memory.h"
#include "cache/settings.h"

#include <string.h>

#define MIN_KEY_DIGITS 8

static bool begin_reading(Error *error) {
  CacheMode mode;
  if (!cache_mode(cache_of_process(), &mode, error) || home_check(error) == HOME_REFUSED)
    return false;
  database_refresh();
  return true;
}

// `require` forbids compiling, not changing: a deployment may import its bundle under it.
static bool may_change(void) {
  CacheMode mode = cache_settings()->mode;
  return mode == CACHE_ON || mode == CACHE_REQUIRE;
}

static bool begin_changing(Error *error) {
  return begin_reading(error) && (may_change() || FAIL(error, ERROR_UNAVAILABLE,
                                                       "GPULUA_CACHE=%s forbids changing the cache",
                                                       cache_mode_names[cache_settings()->mode]));
}

static bool finish(Error *error) {
  return !database_take_fault(error);
}

bool upkeep_statistics(Statistics *statistics, Error *error) {
  if (!begin_reading(error))
    return false;
  *statistics = (Statistics){catalog_totals(), database_disk_bytes(), usage_of_cache()};
  return finish(error);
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

bool upkeep_list(Summaries *summaries, Error *error) {
  if (!begin_reading(error))
    return false;
  catalog_each(copy_summary, summaries);
  if (summaries->count > 1)
    qsort(summaries->items, summaries->count, sizeof(Summary), compare_latest_use);
  return finish(error);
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

static void prune(void *context) {
  const Prune *wanted = context;
  Totals before = catalog_totals();
  catalog_shrink(wanted->bytes);
  Totals after = catalog_totals();
  *wanted->removed = (Amount){before.entries - after.entries, before.bytes - after.bytes};
}

bool upkeep_prune(uint64_t bytes, Amount *removed, Error *error) {
  if (!begin_changing(error))
    return false;
  uint64_t limit = cache_settings()->size_limit;
  catalog_write(prune, &(Prune){bytes < limit ? bytes : limit, removed});
  return finish(error);
}

bool upkeep_clear(Amount *removed, Error *error) {
  if (!begin_changing(error))
    return false;
  Totals totals = catalog_totals();
  *removed = (Amount){totals.entries, totals.bytes};
  // Damage is no obstacle to this.
  database_take_fault(error);
  error_free(error);
  database_erase();
  if (!finish(error))
    return false;
  usage_erase();
  recent_clear();
  return true;
}

static void check_again(void *context) {
  Verdict *verdict = context;
  verdict->entries = catalog_check();
}

// A long read needs no turn. But what looks like damage may be a writer's work, so it is checked
// again within one.
bool upkeep_verify(Verdict *verdict, Error *error) {
  if (!begin_reading(error))
    return false;
  verdict->entries = catalog_check();
  bool suspect = database_take_damage();
  if (!finish(error))
    return false;
  if (suspect && may_change())
    verdict->damaged = verdict->mended = catalog_write(check_again, verdict);
  else
    verdict->damaged = suspect;
  return finish(error);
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

static bool export_entry(BundleWriter *writer, const Summary *summary, Error *error) {
  Text bytes = {0};
  Entry entry = {0};
  bool found =
      catalog_read(summary->number, &bytes, &entry) && digest_equal(&entry.key, &summary->key);
  if (found)
    bundle_add(writer, &entry.request, &bytes);
  text_free(&bytes);
  entry_free(&entry);
  return finish(error) && interrupt_check(error) &&
         (found ||
          FAIL(error, ERROR_UNAVAILABLE, "%s left the cache during the export", summary->name));
}

// The least recently used goes first, so that an import keeps the order.
static bool write_bundle(const char *path, const Summaries *all, const bool *chosen,
                         Amount *written, Error *error) {
  BundleWriter writer;
  bundle_begin(&writer, path);
  for (size_t i = all->count; i-- > 0 && !writer.failure;)
    if (chosen[i] && !export_entry(&writer, &all->items[i], error)) {
      bundle_abandon(&writer);
      return false;
    }
  written->entries = writer.bundle.items.count;
  bool ok = bundle_finish(&writer, error);
  written->bytes = writer.size;
  return ok;
}

bool upkeep_export(const char *path, const Strings *selection, Amount *written, Error *error) {
  Summaries all = {0};
  bool ok = upkeep_list(&all, error);
  bool *chosen = mem_zeroed(all.count * sizeof(bool));
  ok = ok && choose(&all, selection, chosen, error) &&
       write_bundle(path, &all, chosen, written, error);
  free(chosen);
  summaries_free(&all);
  return ok;
}

typedef struct {
  Bundle bundle;
  bool adding; // False for the pass that only checks.
  Amount amount;
  Error *error;
} Import;

static void read_entries(void *context) {
  Import *import = context;
  import->amount = (Amount){0};
  Text bytes = {0};
  for (size_t i = 0; i < import->bundle.items.count && import->error->kind == ERROR_NONE; i++) {
    Entry entry = {0};
    if (bundle_read(&import->bundle, &import->bundle.items.items[i], &bytes, &entry,
                    import->error) &&
        import->adding)
      catalog_add(&entry, text_reader(&bytes));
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

bool upkeep_import(const char *path, Amount *added, Error *error) {
  Import import = {.error = error};
  if (!begin_changing(error) || !bundle_open(&import.bundle, path, error))
    return false;
  if (import.bundle.items.count > 1)
    qsort(import.bundle.items.items, import.bundle.items.count, sizeof(BundleItem),
          compare_offsets);
  read_entries(&import);
  if (error->kind == ERROR_NONE && import.amount.bytes > cache_settings()->size_limit)
    error_format(error, ERROR_LIMIT, "the bundle %s is larger than GPULUA_CACHE_SIZE", path);
  import.adding = error->kind == ERROR_NONE;
  if (import.adding)
    catalog_write(read_entries, &import);
  *added = import.amount;
  bundle_close(&import.bundle);
  return finish(error) && error->kind == ERROR_NONE;
}
