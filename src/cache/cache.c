#include "cache/cache.h"

#include "base/clock.h"
#include "cache/level.h"
#include "cache/local/read_ahead.h"

#include <unistd.h>

#define RENEWAL_SECONDS 0.5

// The nearest comes first. What one finds is copied to the levels before it that are quicker.
static const Level *const levels[] = {&memory_level, &local_level, &bundle_level, &remote_level};
#define LEVEL_COUNT COUNT_OF(levels)

struct CacheClaim {
  Digest request;
  bool held[LEVEL_COUNT];
};

Cache *cache_open(Hashes *hashes, Warnings *warnings) {
  Cache *cache = mem_zeroed(sizeof *cache);
  cache->hashes = hashes;
  cache->warnings = warnings;
  cache->write_lock = cache->claims_lock = cache->usage_lock = -1;
  cache_settings_read(&cache->settings);
  for (size_t i = 0; i < LEVEL_COUNT; i++)
    if (levels[i]->open)
      levels[i]->open(cache);
  return cache;
}

void cache_close(Cache *cache) {
  while (cache->claims.count > 0)
    cache_release(cache, cache->claims.items[0]);
  cache_expect_nothing(cache);
  cache_flush(cache);
  for (size_t i = 0; i < LEVEL_COUNT; i++)
    levels[i]->close(cache);
  free(cache->claims.items);
  cache_settings_free(&cache->settings);
  free(cache);
}

// Unlocking would take the locks from the parent too.
void cache_disown_locks(Cache *cache) {
  close(cache->write_lock);
  close(cache->claims_lock);
  close(cache->usage_lock);
  cache->write_lock = cache->claims_lock = cache->usage_lock = -1;
  cache->local_claims = 0;
}

void cache_after_fork(Cache *cache) {
  cache_disown_locks(cache);
  usage_forget_pending(cache);
  for (size_t i = 0; i < cache->claims.count; i++)
    *cache->claims.items[i] = (CacheClaim){0};
  for (size_t i = 0; i < LEVEL_COUNT; i++)
    if (levels[i]->after_fork)
      levels[i]->after_fork(cache);
}

const Settings *cache_settings(const Cache *cache) {
  return &cache->settings;
}

bool cache_mode(Cache *cache, CacheMode *mode, Error *error) {
  const Settings *settings = &cache->settings;
  *mode = settings->mode;
  if (settings->malformed.kind != ERROR_NONE)
    error_copy(error, &settings->malformed);
  else if (settings->server.address && !settings->remote_secret)
    warn_once(cache->warnings, "the remote cache is not used, since GPULUA_REMOTE_KEY is not set");
  return settings->malformed.kind == ERROR_NONE;
}

// Stores entries in every level that is quicker than where they came from; FOUND_NOWHERE is a
// compiler. Memory comes last, to get the numbers that LevelDB gives them.
static void store_nearer(Cache *cache, CacheLevel origin, Entry *entries, size_t count) {
  for (size_t i = LEVEL_COUNT; count > 0 && i-- > 0;)
    if (levels[i]->store && (origin == FOUND_NOWHERE || levels[i]->found < origin))
      levels[i]->store(cache, entries, count);
}

// Counts a hit, and hands over the entry's parts.
static void fill_hit(Cache *cache, CacheHit *hit, CacheLevel level, Entry *entry) {
  usage_count(cache, level, entry);
  *hit = (CacheHit){level, entry->artifact, entry->manifest};
  entry->artifact = NULL;
  entry->manifest = (Manifest){0};
  entry_free(entry);
}

// An earlier release's entry that has answered is stored again, so that it is judged only once.
static void renew_judged(Cache *cache, const Level *level, Entry *entries, size_t count) {
  LIST(Entry) renewed = {0};
  for (size_t i = 0; i < count; i++)
    if (entry_renew(&entries[i]))
      *LIST_ADD(&renewed) = entries[i];
  if (level == &local_level && renewed.count > 0)
    level->store(cache, renewed.items, renewed.count);
  for (size_t i = 0, next = 0; next < renewed.count; i++)
    if (entries[i].artifact == renewed.items[next].artifact)
      entries[i].number = renewed.items[next++].number;
  free(renewed.items);
}

// Asks one level for the requests that have no hit yet, and returns how many it lacks.
static size_t find_in(Cache *cache, const Level *level, const CacheRequest *const *requests,
                      CacheHit *hits, size_t count) {
  Lookup *lookups = mem_zeroed(count * sizeof(Lookup));
  Entry *entries = mem_zeroed(count * sizeof(Entry));
  size_t asked = 0, found = 0;
  for (size_t i = 0; i < count; i++)
    if (hits[i].level == FOUND_NOWHERE)
      lookups[asked++].request = requests[i];
  level->find(cache, lookups, asked);
  for (size_t i = 0; i < asked; i++)
    if (lookups[i].entry.artifact)
      entries[found++] = lookups[i].entry;
  renew_judged(cache, level, entries, found);
  store_nearer(cache, level->found, entries, found);
  for (size_t i = 0, next = 0, taken = 0; i < count; i++)
    if (hits[i].level == FOUND_NOWHERE && lookups[next++].entry.artifact)
      fill_hit(cache, &hits[i], level->found, &entries[taken++]);
  free(entries);
  free(lookups);
  return asked - found;
}

void cache_expect(Cache *cache, const CacheRequest *request, size_t more) {
  if (cache->settings.mode != CACHE_OFF && !memory_may_have(cache, &request->digest))
    read_ahead_ask(cache, request, more);
}

void cache_expect_nothing(Cache *cache) {
  read_ahead_finish(cache, NULL, 0);
}

void cache_find(Cache *cache, const CacheRequest *const *requests, CacheHit *hits, size_t count) {
  for (size_t i = 0, missing = count; i < LEVEL_COUNT && missing > 0; i++)
    missing = find_in(cache, levels[i], requests, hits, count);
  readings_free(&cache->readings);
  if (cache->settings.mode == CACHE_ON)
    saved_hashes_update(cache);
}

bool cache_has(Cache *cache, const CacheRequest *request) {
  Lookup lookup = {.request = request};
  for (size_t i = 0; i < LEVEL_COUNT && !lookup.entry.artifact; i++)
    levels[i]->find(cache, &lookup, 1);
  readings_free(&cache->readings);
  bool found = lookup.entry.artifact != NULL;
  entry_free(&lookup.entry);
  return found;
}

ClaimResult cache_claim(Cache *cache, const CacheRequest *request, double waited,
                        CacheClaim **claim, CacheHit *hit) {
  *claim = NULL;
  for (size_t i = 0; i < cache->claims.count; i++)
    if (digest_equal(&cache->claims.items[i]->request, &request->digest))
      return CLAIM_BUSY;
  CacheClaim *attempt = mem_zeroed(sizeof *attempt);
  attempt->request = request->digest;
  *LIST_ADD(&cache->claims) = attempt;
  Lookup lookup = {.request = request};
  ClaimResult result = CLAIM_COMPILE;
  for (size_t i = 0; i < LEVEL_COUNT && result == CLAIM_COMPILE; i++) {
    if (levels[i]->claim)
      result = levels[i]->claim(cache, &lookup, waited, &attempt->held[i]);
    else
      levels[i]->find(cache, &lookup, 1);
    if (lookup.entry.artifact) {
      store_nearer(cache, levels[i]->found, &lookup.entry, 1);
      fill_hit(cache, hit, levels[i]->found, &lookup.entry);
      result = CLAIM_FOUND;
    }
  }
  readings_free(&cache->readings);
  if (result == CLAIM_COMPILE)
    *claim = attempt;
  else
    cache_release(cache, attempt);
  return result;
}

void cache_renew_claims(Cache *cache) {
  if (cache->claims.count == 0 || clock_seconds() - cache->renewed_at < RENEWAL_SECONDS)
    return;
  cache->renewed_at = clock_seconds();
  for (size_t level = 0; level < LEVEL_COUNT; level++) {
    LIST(Digest) held = {0};
    for (size_t i = 0; i < cache->claims.count; i++)
      if (cache->claims.items[i]->held[level])
        *LIST_ADD(&held) = cache->claims.items[i]->request;
    if (held.count > 0)
      levels[level]->renew(cache, held.items, held.count);
    free(held.items);
  }
}

void cache_release(Cache *cache, CacheClaim *claim) {
  for (size_t i = LEVEL_COUNT; claim && i-- > 0;)
    if (claim->held[i])
      levels[i]->release(cache, &claim->request);
  for (size_t i = 0; i < cache->claims.count; i++)
    if (cache->claims.items[i] == claim)
      cache->claims.items[i] = cache->claims.items[--cache->claims.count];
  free(claim);
}

void cache_store(Cache *cache, const CacheResult *results, size_t count) {
  Entry *entries = mem_zeroed(count * sizeof(Entry));
  for (size_t i = 0; i < count; i++) {
    entry_make(&entries[i], results[i].request, results[i].manifest, results[i].artifact);
    usage_count(cache, FOUND_NOWHERE, &entries[i]);
  }
  store_nearer(cache, FOUND_NOWHERE, entries, count);
  for (size_t i = 0; i < count; i++)
    entry_free(&entries[i]);
  free(entries);
}
