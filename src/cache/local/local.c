// The level in LevelDB, and its claims: which of the caches that share the directory is compiling
// which request. A claim is a lock, so it ends with its holder; a heartbeat shows that the holder
// has not been stopped.
#include "base/clock.h"
#include "base/file.h"
#include "cache/local/catalog.h"
#include "cache/local/directory.h"
#include "cache/local/read_ahead.h"

#include <endian.h>
#include <math.h>
#include <unistd.h>

// A holder that is silent for this long has lost its right.
#define SILENCE_SECONDS 4.0
// The file holds heartbeats, in milliseconds. Requests that share a slot at worst wait for longer.
#define BEAT_SLOTS 1024

static void find(Cache *cache, Lookup *lookups, size_t count) {
  read_ahead_finish(cache, lookups, count);
  database_refresh(cache);
  store_keep_tables(cache->store, true);
  for (size_t i = 0; i < count; i++) {
    if (!lookups[i].entry.artifact)
      catalog_find(cache, lookups[i].request, &lookups[i].entry);
    database_warn_of_fault(cache);
  }
  store_keep_tables(cache->store, false);
}

static void store(Cache *cache, Entry *entries, size_t count) {
  if (cache->settings.mode != CACHE_ON)
    return;
  for (Writer writer = {.cache = cache}; catalog_attempt(&writer);)
    for (size_t i = 0; i < count; i++) {
      Text bytes = {0};
      entry_encode(&bytes, &entries[i]);
      catalog_add(&writer, &entries[i], text_reader(&bytes));
      text_free(&bytes);
    }
  database_warn_of_fault(cache);
}

// Far past the end of the file, where every request has a byte of its own.
static int64_t lock_offset(const Digest *request) {
  return (int64_t)(digest_bits(request) >> 2);
}

static off_t beat_offset(const Digest *request) {
  return (off_t)(digest_bits(request) % BEAT_SLOTS * sizeof(uint64_t));
}

// Without heartbeats, as on a full disk, others compile for themselves a little sooner.
static void beat(Cache *cache, const Digest *requests, size_t count) {
  uint64_t millis = htole64((uint64_t)(clock_wall_seconds() * 1e3));
  for (size_t i = 0; i < count; i++)
    if (!file_write_at(cache->claims_lock, &millis, sizeof millis, beat_offset(&requests[i])))
      break;
}

static bool is_beating(const Cache *cache, const Digest *request) {
  uint64_t millis;
  return pread(cache->claims_lock, &millis, sizeof millis, beat_offset(request)) == sizeof millis &&
         fabs(clock_wall_seconds() - (double)le64toh(millis) * 1e-3) < SILENCE_SECONDS;
}

static void release(Cache *cache, const Digest *request) {
  unlock_byte(cache->claims_lock, lock_offset(request));
  if (--cache->local_claims == 0)
    lock_file_close(&cache->claims_lock);
}

// Returns false if another is at work on the request, and worth waiting for.
static bool take(Cache *cache, const Digest *request, double waited) {
  // If this fails, storing the result will report the same fault.
  if (cache->local_claims++ == 0)
    cache->claims_lock = lock_file_open(cache, "claims", NULL);
  LockResult result = lock_byte(cache->claims_lock, lock_offset(request), 0);
  if (result == LOCK_BUSY && (waited < SILENCE_SECONDS || is_beating(cache, request))) {
    release(cache, request);
    return false;
  }
  if (result == LOCK_TAKEN)
    beat(cache, request, 1);
  return true;
}

static ClaimResult claim(Cache *cache, Lookup *lookup, double waited, bool *held) {
  bool may_write = cache->settings.mode == CACHE_ON;
  *held = may_write && take(cache, &lookup->request->digest, waited);
  find(cache, lookup, 1);
  return may_write && !*held ? CLAIM_BUSY : CLAIM_COMPILE;
}

// The threads that were reading ahead are not in the child, so their memory is left as it is.
static void after_fork(Cache *cache) {
  cache->read_ahead = NULL;
  cache->is_child = true;
  database_after_fork(cache);
}

const Level local_level = {.found = FOUND_ON_DISK,
                           .open = database_open,
                           .close = database_close,
                           .after_fork = after_fork,
                           .find = find,
                           .store = store,
                           .claim = claim,
                           .renew = beat,
                           .release = release};
