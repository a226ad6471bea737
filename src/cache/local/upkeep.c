#include "cache/local/upkeep.h"
#include "base/file.h"

#include "base/clock.h"
#include "cache/bundle.h"
#include "cache/code_name.h"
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

bool upkeep_statistics(Cache *cache, Statistics *statistics, Error *error) {
  if (!begin_reading(cache, error))
    return false;
  index_get_totals(cache, &statistics->totals);
  statistics->disk_bytes = store_disk_bytes(cache->store);
  usage_counts(cache, &statistics->own, &statistics->all);
  return !database_take_fault(cache, error);
}

bool upkeep_list(Cache *cache, Summaries *summaries, Error *error) {
  if (!begin_reading(cache, error))
    return false;
  LastUses uses = catalog_by_use(cache);
  for (size_t i = uses.count; i-- > 0;) {
    Summary summary = {.used_at = uses.items[i].at};
    if (index_get_summary(cache, &uses.items[i].key, &summary))
      *LIST_ADD(summaries) = summary;
  }
  free(uses.items);
  return !database_take_fault(cache, error);
}

void summaries_free(Summaries *summaries) {
  for (size_t i = 0; i < summaries->count; i++)
    summary_free(&summaries->items[i]);
  free(summaries->items);
  *summaries = (Summaries){0};
}

bool upkeep_prune(Cache *cache, uint64_t bytes, Amount *removed, Error *error) {
  if (!begin_changing(cache, error))
    return false;
  uint64_t limit = cache->settings.size_limit;
  for (Writer writer = {.cache = cache}; catalog_attempt(&writer);)
    *removed = catalog_shrink(&writer, bytes < limit ? bytes : limit);
  return !database_take_fault(cache, error);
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
  if (database_take_fault(cache, error))
    return false;
  char *findings = directory_path(cache, FINDINGS_DIRECTORY);
  file_remove_tree(findings);
  free(findings);
  usage_erase(cache);
  memory_clear(cache);
  return true;
}

// A long read needs no lock. But what looks like damage may be a writer's work, so it is checked
// again under the write lock.
bool upkeep_verify(Cache *cache, Verdict *verdict, Error *error) {
  if (!begin_reading(cache, error))
    return false;
  verdict->entries = catalog_check(cache);
  verdict->damaged = database_take_damage(cache) || database_is_half_repaired(cache);
  if (verdict->damaged && may_change(cache))
    for (Writer writer = {.cache = cache}; catalog_attempt(&writer);) {
      verdict->damaged = verdict->mended = writer.attempt != ATTEMPT_FIRST;
      verdict->entries = catalog_check(cache);
    }
  return !database_take_fault(cache, error);
}

static bool names_entry(const char *item, const Summary *summary) {
  return strcmp(item, summary->name) == 0 || strcmp(item, summary->device) == 0 ||
         (strlen(item) >= MIN_KEY_DIGITS && starts_with(digest_hex(&summary->key).string, item));
}

static bool is_selected(const Strings *selection, const Summary *summary) {
  for (size_t i = 0; selection && i < selection->count; i++)
    if (names_entry(selection->items[i], summary))
      return true;
  return !selection;
}

// `builds` has the keys of those that are selected.
static bool is_code_of(const Strings *builds, const Summary *summary) {
  const char *owner = code_name_owner(summary->name);
  for (size_t i = 0; owner && i < builds->count; i++)
    if (starts_with(builds->items[i], owner))
      return true;
  return false;
}

static bool check_item(const char *item, const Summaries *all, Error *error) {
  for (size_t i = 0; i < all->count; i++)
    if (names_entry(item, &all->items[i]))
      return true;
  return FAIL(error, ERROR_USAGE, "no entry in the cache has the name, device or key \"%s\"", item);
}

static bool export_entry(Cache *cache, BundleWriter *writer, const Summary *summary, Error *error) {
  Reader bytes;
  Entry entry = {0};
  bool found = catalog_read(cache, summary->number, &bytes, &entry) &&
               digest_equal(&entry.key, &summary->key);
  if (found)
    bundle_add(writer, &entry.request, bytes);
  entry_free(&entry);
  return !database_take_fault(cache, error) && interrupt_check(error) &&
         (found ||
          FAIL(error, ERROR_UNAVAILABLE, "%s left the cache during the export", summary->name));
}

bool upkeep_export(Cache *cache, const char *path, const Strings *selection, Amount *written,
                   Error *error) {
  Summaries all = {0};
  BundleWriter writer = {0};
  bool ok = upkeep_list(cache, &all, error);
  for (size_t i = 0; ok && selection && i < selection->count; i++)
    ok = check_item(selection->items[i], &all, error);
  if (ok)
    bundle_begin(&writer, path, cache->settings.remote_secret);
  Strings builds = {0};
  for (size_t i = 0; selection && i < all.count; i++)
    if (is_selected(selection, &all.items[i]))
      strings_add(&builds, digest_hex(&all.items[i].key).string);
  // The least recently used goes first, so that an import keeps the order.
  for (size_t i = all.count; ok && i-- > 0 && !writer.save.failure;)
    if (is_selected(selection, &all.items[i]) || is_code_of(&builds, &all.items[i]))
      ok = export_entry(cache, &writer, &all.items[i], error);
  ok = ok && bundle_finish(&writer, error);
  *written = (Amount){writer.count, writer.size};
  bundle_writer_free(&writer);
  strings_free(&builds);
  summaries_free(&all);
  return ok;
}

// Without a writer, it only checks them.
static Amount import_entries(const Bundle *bundle, Writer *writer, Error *error) {
  Amount amount = {0};
  Text bytes = {0};
  for (;
       amount.entries < bundle->items.count && error->kind == ERROR_NONE && interrupt_check(error);
       amount.entries++) {
    Entry entry = {0};
    if (bundle_read(bundle, &bundle->items.items[amount.entries], &bytes, &entry, error) && writer)
      catalog_add(writer, &entry, text_reader(&bytes));
    amount.bytes += bytes.size + CATALOG_INDEX_BYTES;
    entry_free(&entry);
  }
  text_free(&bytes);
  return amount;
}

bool upkeep_import(Cache *cache, const char *path, Amount *added, Error *error) {
  Bundle bundle;
  if (!begin_changing(cache, error) ||
      !bundle_open(&bundle, path, cache->settings.remote_secret, error))
    return false;
  *added = import_entries(&bundle, NULL, error);
  if (error->kind == ERROR_NONE && added->bytes > cache->settings.size_limit)
    error_format(error, ERROR_LIMIT, "the bundle %s is larger than GPULUA_CACHE_SIZE", path);
  if (error->kind == ERROR_NONE)
    for (Writer writer = {.cache = cache}; catalog_attempt(&writer);)
      import_entries(&bundle, &writer, error);
  bundle_close(&bundle);
  return !database_take_fault(cache, error) && error->kind == ERROR_NONE;
}
