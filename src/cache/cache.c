#include "cache/cache.h"

#include "base/clock.h"
#include "cache/bundle.h"
#include "cache/local/catalog.h"
#include "cache/local/claims.h"
#include "cache/local/database.h"
#include "cache/local/saved_hashes.h"
#include "cache/local/usage.h"
#include "cache/memory.h"
#include "cache/redis/remote.h"
#include "cache/settings.h"

#include <sys/queue.h>

#define RENEWAL_SECONDS 0.5

struct CacheClaim {
  Digest request;
  bool locked, leased;
  LIST_ENTRY(CacheClaim) link;
};

static LIST_HEAD(, CacheClaim) held;

Cache *cache_open(Hashes *hashes, Warnings *warnings) {
  Cache *cache = cache_of_process();
  *cache = (Cache){hashes, warnings};
  return cache;
}

void cache_flush(Cache *cache) {
  (void)cache;
}

void cache_close(Cache *cache) {
  (void)cache;
}

void cache_after_fork(Cache *cache) {
  (void)cache;
}

bool cache_mode(Cache *cache, CacheMode *mode, Error *error) {
  (void)cache;
  const Settings *settings = cache_settings();
  *mode = settings->mode;
  if (settings->malformed.kind == ERROR_NONE)
    return remote_configure(error);
  error_copy(error, &settings->malformed);
  return false;
}

static bool may_write(void) {
  return cache_settings()->mode == CACHE_ON;
}

static void warn_of_fault(void) {
  Error fault = {0};
  if (database_take_fault(&fault))
    warn_once(cache_of_process()->warnings, "%s", fault.message);
  error_free(&fault);
}

static void fill_hit(CacheHit *hit, CacheLevel level, const Entry *entry) {
  hit->level = level;
  hit->artifact = artifact_retain(entry->artifact);
  manifest_copy(&hit->manifest, &entry->manifest);
  usage_count(level, entry);
}

static bool find_in_memory(const CacheRequest *request, CacheHit *hit) {
  const Entry *entry = recent_find(request);
  if (entry)
    fill_hit(hit, FOUND_IN_MEMORY, entry);
  return entry != NULL;
}

static bool find_on_disk(const CacheRequest *request, CacheHit *hit) {
  Entry entry = {0};
  bool found = catalog_find(request, &entry);
  warn_of_fault();
  if (!found && !bundles_find(request, &entry))
    return false;
  fill_hit(hit, FOUND_ON_DISK, &entry);
  recent_add(&entry);
  return true;
}

// Some may be empty.
typedef struct {
  Entry *items;
  size_t count;
} Entries;

static void add_entries(void *context) {
  const Entries *entries = context;
  for (size_t i = 0; i < entries->count; i++) {
    if (!entries->items[i].artifact)
      continue;
    Text bytes = {0};
    entry_encode(&bytes, &entries->items[i]);
    catalog_add(&entries->items[i], text_reader(&bytes));
    text_free(&bytes);
  }
}

// Moves entries to the memory level, after storing them in one turn.
static void keep(Entry *entries, size_t count) {
  if (may_write()) {
    catalog_write(add_entries, &(Entries){entries, count});
    warn_of_fault();
  }
  for (size_t i = 0; i < count; i++)
    if (entries[i].artifact)
      recent_add(&entries[i]);
}

static void find_remotely(const CacheRequest *const *requests, CacheHit *hits, size_t count) {
  LIST(const CacheRequest *) missing = {0};
  for (size_t i = 0; i < count; i++)
    if (hits[i].level == FOUND_NOWHERE)
      *LIST_ADD(&missing) = requests[i];
  Entry *entries = mem_zeroed(missing.count * sizeof(Entry));
  remote_find(missing.items, entries, missing.count);
  bool any = false;
  for (size_t i = 0, asked = 0; i < count; i++) {
    const Entry *entry = hits[i].level == FOUND_NOWHERE ? &entries[asked++] : NULL;
    if (entry && entry->artifact) {
      fill_hit(&hits[i], FOUND_REMOTELY, entry);
      any = true;
    }
  }
  if (any)
    keep(entries, missing.count);
  free(entries);
  free(missing.items);
}

void cache_recall_hashes(Cache *cache) {
  (void)cache;
  if (cache_settings()->mode != CACHE_OFF)
    saved_hashes_load();
}

void cache_find(Cache *cache, const CacheRequest *const *requests, CacheHit *hits, size_t count) {
  (void)cache;
  bool refreshed = false, any_missing = false;
  for (size_t i = 0; i < count; i++) {
    if (find_in_memory(requests[i], &hits[i]))
      continue;
    if (!refreshed)
      database_refresh();
    refreshed = true;
    any_missing |= !find_on_disk(requests[i], &hits[i]);
  }
  if (any_missing && remote_is_active())
    find_remotely(requests, hits, count);
  if (may_write())
    saved_hashes_update();
}

bool cache_has(Cache *cache, const CacheRequest *request) {
  (void)cache;
  Entry entry = {0};
  database_refresh();
  bool found =
      recent_find(request) || catalog_find(request, &entry) || bundles_find(request, &entry);
  warn_of_fault();
  if (!found)
    remote_find(&request, &entry, 1);
  found |= entry.artifact != NULL;
  entry_free(&entry);
  return found;
}

static bool is_held_here(const Digest *request) {
  for (const CacheClaim *claim = LIST_FIRST(&held); claim; claim = LIST_NEXT(claim, link))
    if (digest_equal(&claim->request, request))
      return true;
  return false;
}

// A holder stores before it releases, so the lock comes first and the second look after it.
static ClaimResult contend(const CacheRequest *request, double waited, CacheClaim *claim,
                           CacheHit *hit) {
  claim->locked = may_write() && claims_take(&request->digest, waited);
  database_refresh();
  if (find_in_memory(request, hit) || find_on_disk(request, hit))
    return CLAIM_FOUND;
  if (may_write() && !claim->locked)
    return CLAIM_BUSY;
  Entry entry = {0};
  ClaimResult result = remote_claim(request, waited, &claim->leased, &entry);
  if (result == CLAIM_FOUND) {
    fill_hit(hit, FOUND_REMOTELY, &entry);
    keep(&entry, 1);
  }
  return result;
}

ClaimResult cache_claim(Cache *cache, const CacheRequest *request, double waited,
                        CacheClaim **claim, CacheHit *hit) {
  (void)cache;
  *claim = NULL;
  if (is_held_here(&request->digest))
    return CLAIM_BUSY;
  CacheClaim *attempt = mem_zeroed(sizeof *attempt);
  attempt->request = request->digest;
  LIST_INSERT_HEAD(&held, attempt, link);
  ClaimResult result = contend(request, waited, attempt, hit);
  if (result == CLAIM_COMPILE)
    *claim = attempt;
  else
    cache_release(cache, attempt);
  return result;
}

void cache_renew_claims(Cache *cache) {
  (void)cache;
  static double renewed_at;
  if (LIST_EMPTY(&held) || clock_seconds() - renewed_at < RENEWAL_SECONDS)
    return;
  renewed_at = clock_seconds();
  LIST(Digest) leases = {0};
  for (const CacheClaim *claim = LIST_FIRST(&held); claim; claim = LIST_NEXT(claim, link)) {
    if (claim->locked)
      claims_beat(&claim->request);
    if (claim->leased)
      *LIST_ADD(&leases) = claim->request;
  }
  remote_renew(leases.items, leases.count);
  free(leases.items);
}

void cache_release(Cache *cache, CacheClaim *claim) {
  (void)cache;
  if (!claim)
    return;
  if (claim->leased)
    remote_release(&claim->request);
  if (claim->locked)
    claims_drop(&claim->request);
  LIST_REMOVE(claim, link);
  free(claim);
}

void cache_store(Cache *cache, const CacheResult *results, size_t count) {
  (void)cache;
  Entry *entries = mem_zeroed(count * sizeof(Entry));
  for (size_t i = 0; i < count; i++) {
    entry_make(&entries[i], results[i].request, results[i].manifest, results[i].artifact);
    usage_count(FOUND_NOWHERE, &entries[i]);
    if (remote_is_active()) {
      Text bytes = {0};
      entry_encode(&bytes, &entries[i]);
      remote_store(&entries[i].request, &bytes);
      text_free(&bytes);
    }
  }
  keep(entries, count);
  free(entries);
}
