#include "cache/local/upkeep.h"

#include "base/clock.h"
#include "base/file.h"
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
  statistics->stored = catalog_amount(cache);
  statistics->disk_bytes = store_disk_bytes(cache->store);
  usage_counts(cache, &statistics->own, &statistics->all);
  return !database_take_fault(cache, error);
}

static bool list_entries(Cache *cache, Summaries *summaries, Error *error) {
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

static int compare_keys(const void *a, const void *b) {
  return memcmp(&(*(Summary *const *)a)->key, &(*(Summary *const *)b)->key, DIGEST_SIZE);
}

static int compare_digits(const void *digits, const void *item) {
  return strncmp(digits, digest_hex(&(*(Summary *const *)item)->key).string, strlen(digits));
}

// For each entry, the build that it belongs to: a build is its own, and code whose build has gone
// has NULL. The caller frees the list.
static Summary **find_builds(const Summaries *all) {
  size_t size = sizeof(Summary *);
  Summary **sorted = mem_zeroed(all->count * size), **builds = mem_zeroed(all->count * size);
  for (size_t i = 0; i < all->count; i++)
    sorted[i] = &all->items[i];
  qsort((void *)sorted, all->count, size, compare_keys);
  for (size_t i = 0; i < all->count; i++) {
    const char *owner = code_name_owner(all->items[i].name);
    Summary **found =
        owner ? (Summary **)bsearch(owner, (void *)sorted, all->count, size, compare_digits) : NULL;
    builds[i] = found ? *found : owner ? NULL : &all->items[i];
  }
  free((void *)sorted);
  return builds;
}

bool upkeep_list(Cache *cache, Summaries *summaries, Error *error) {
  Summaries all = {0};
  bool ok = list_entries(cache, &all, error);
  Summary **builds = find_builds(&all);
  for (size_t i = 0; i < all.count; i++)
    if (builds[i] && builds[i] != &all.items[i])
      builds[i]->bytes += all.items[i].bytes;
  for (size_t i = 0; i < all.count; i++)
    if (builds[i] && builds[i] == &all.items[i])
      *LIST_ADD(summaries) = all.items[i];
    else
      summary_free(&all.items[i]);
  free((void *)builds);
  free(all.items);
  return ok;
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
  *removed = catalog_amount(cache);
  // Damage is no obstacle to this.
  if (database_take_fault(cache, error) && error->kind == ERROR_INTERRUPTED)
    return false;
  error_free(error);
  database_erase(cache);
  if (database_take_fault(cache, error))
    return false;
  char *findings = directory_path(cache, FINDINGS_DIRECTORY);
  file_remove_tree(findings);
  free(findings);
  char *applications = directory_path(cache, "../run"); // See lua/gpulua/run/environment.lua.
  file_remove_tree(applications);
  free(applications);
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
  bool ok = list_entries(cache, &all, error);
  for (size_t i = 0; ok && selection && i < selection->count; i++)
    ok = check_item(selection->items[i], &all, error);
  if (ok)
    bundle_begin(&writer, path, cache->settings.remote_secret);
  Summary **builds = find_builds(&all);
  *written = (Amount){0};
  // The least recently used goes first, so that an import keeps the order.
  for (size_t i = all.count; ok && i-- > 0 && !writer.save.failure;)
    if (builds[i] && is_selected(selection, builds[i])) {
      ok = export_entry(cache, &writer, &all.items[i], error);
      written->entries += builds[i] == &all.items[i];
    }
  ok = ok && bundle_finish(&writer, error);
  written->bytes = writer.size;
  bundle_writer_free(&writer);
  free((void *)builds);
  summaries_free(&all);
  return ok;
}

// Without a writer, it only checks them.
static Amount import_entries(const Bundle *bundle, Writer *writer, Error *error) {
  Amount amount = {0};
  Text bytes = {0};
  for (size_t i = 0; i < bundle->items.count && error->kind == ERROR_NONE && interrupt_check(error);
       i++) {
    Entry entry = {0};
    if (bundle_read(bundle, &bundle->items.items[i], &bytes, &entry, error) && writer)
      catalog_add(writer, &entry, text_reader(&bytes));
    amount.entries += entry.name && !code_name_owner(entry.name);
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
