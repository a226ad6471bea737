// The cache of compiled programs, as a build sees it: memory, then LevelDB, then bundles and the
// remote store. No call fails: a fault costs a warning and reads as a miss. One thread at a time
// may use a cache; other caches, in this process or others, may share its directory.
#pragma once

#include "base/warnings.h"
#include "compile/artifact/artifact.h"
#include "compile/source/hashes.h"
#include "compile/source/manifest.h"

typedef struct Cache Cache;

// Reads its settings from the environment, and touches no file. Both arguments outlive it.
Cache *cache_open(Hashes *hashes, Warnings *warnings);
// Saves the statistics that are waiting. cache_close does too.
void cache_flush(Cache *cache);
void cache_close(Cache *cache);
// For the child of a fork: lets go of the parent's claims, connection and statistics.
void cache_after_fork(Cache *cache);
// The same for a cache that was in use during the fork, and so must never be used again. It only
// closes the child's copies of the locks, which would otherwise outlive the parent.
void cache_disown_locks(Cache *cache);

typedef enum {
  CACHE_ON,
  CACHE_OFF,
  CACHE_READONLY,
  CACHE_REQUIRE, // The caller turns a miss into an error.
} CacheMode;

// Fails, with a `usage` error, only if one of the cache's variables has a malformed value.
bool cache_mode(Cache *cache, CacheMode *mode, Error *error);

// Call before looking for devices. It recalls the digests of compilers' libraries that earlier
// processes saved, which take tens of milliseconds to make.
void cache_recall_hashes(Cache *cache);

// What the probes found on a toolchain, under a name that covers all that it depends on.
bool cache_recall_findings(Cache *cache, const Digest *name, Pairs *findings);
void cache_keep_findings(Cache *cache, const Digest *name, const Pairs *findings);

// All that is known of a build before its compiler runs. The caller owns every field.
typedef struct {
  // Adds the facts that the key covers, labelled for people. They are the same at every call.
  void (*describe)(const void *owner, Facts *facts);
  Digest digest; // Set by cache_seal.
  // Outside the key, for listings and explanations.
  const char *name;
  const char *device; // Its id.
  const Unit *unit;   // Gives the roots under which manifests are checked.
  // Asked of an entry from before CHECKS_REVISION, which answers only if this is false. May be
  // NULL.
  bool (*is_outdated)(void *owner, const Artifact *artifact, const Manifest *manifest);
  void *owner;
} CacheRequest;

// Call before any of the calls below.
void cache_seal(CacheRequest *request);
// The name of the entry that this request and manifest lead to.
Digest cache_entry_key(const CacheRequest *request, const Manifest *manifest);

// The quicker comes first.
typedef enum {
  FOUND_NOWHERE,
  FOUND_IN_MEMORY,
  FOUND_ON_DISK, // In LevelDB or in a bundle.
  FOUND_REMOTELY,
} CacheLevel;

// The caller owns `artifact` and `manifest`, which are set unless the level is FOUND_NOWHERE.
typedef struct {
  CacheLevel level;
  Artifact *artifact;
  Manifest manifest;
} CacheHit;

// Says that the next cache_find will have this request, and up to `more` after it. If there are
// many, other threads read their entries meanwhile. It changes no result.
void cache_expect(Cache *cache, const CacheRequest *request, size_t more);
// Ends those threads, where that cache_find may not have come.
void cache_expect_nothing(Cache *cache);
// Fills one zeroed hit for each request. The remote store is asked for all of them at once.
void cache_find(Cache *cache, const CacheRequest *const *requests, CacheHit *hits, size_t count);

// Whether cache_find would find it. Nothing is counted or stored.
bool cache_has(Cache *cache, const CacheRequest *request);

// The right to compile one request, which keeps other processes from doing the same work.
typedef struct CacheClaim CacheClaim;

typedef enum {
  CLAIM_COMPILE, // Compile, then call cache_release.
  CLAIM_FOUND,   // Another has stored it since cache_find; `hit` is filled.
  CLAIM_BUSY,    // Another is compiling it; ask again shortly.
} ClaimResult;

// Never blocks for long. `waited` is the seconds since the caller first got CLAIM_BUSY for this
// request: a holder that is stopped or dead loses its right within a bounded time.
ClaimResult cache_claim(Cache *cache, const CacheRequest *request, double waited,
                        CacheClaim **claim, CacheHit *hit);
// Call often while holding claims, to show that their holder is alive.
void cache_renew_claims(Cache *cache);
// Call after cache_store, or after a failed compile. Accepts NULL.
void cache_release(Cache *cache, CacheClaim *claim);

typedef struct {
  const CacheRequest *request;
  const Manifest *manifest;
  Artifact *artifact;
} CacheResult;

// Counts misses and stores their results, replacing any entries with the same keys. Takes a
// reference to each artifact. Several cost little more than one.
void cache_store(Cache *cache, const CacheResult *results, size_t count);

// Appends phrases such as "a.h changed" that tell this request from the last one stored under its
// name, or say that there was none. Call it after a miss and before cache_store.
void cache_explain(Cache *cache, const CacheRequest *request, Strings *reasons);
