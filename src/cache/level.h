// What the parts of a cache share: its state, and the operations of the levels that hold entries.
#pragma once

#include "cache/bundle.h"
#include "cache/local/usage.h"
#include "cache/settings.h"

struct Cache {
  Settings settings;
  Hashes *hashes;
  Readings readings; // Empty between the calls of cache.h.
  Warnings *warnings;
  LIST(CacheClaim *) claims;
  double renewed_at;

  // Each belongs to the file of its name.
  struct Memory *memory;
  struct Store *store;
  struct Database *database;
  struct ReadAhead *read_ahead; // NULL but between cache_expect and the next lookup on disk.
  Usage usage;
  LIST(Bundle) bundles; // Those of the settings that a lookup has got to.
  struct Remote *remote;

  // The directory's lock files, or -1. They are open only while in use, since it may be removed.
  int write_lock, claims_lock, usage_lock;
  size_t local_claims; // How many use `claims_lock`.
  bool has_loaded_hashes;
  bool is_child; // Of a fork, so it may not be safe to start a thread.
};

// A request, and the entry that answers it. The entry is empty until a level fills it.
typedef struct {
  const CacheRequest *request;
  Entry entry;
} Lookup;

// No operation fails: a fault costs a warning. All but `close` and `find` may be NULL.
typedef struct {
  CacheLevel found; // What its hits count as.
  void (*open)(Cache *cache);
  void (*close)(Cache *cache);
  void (*after_fork)(Cache *cache);

  void (*find)(Cache *cache, Lookup *lookups, size_t count);
  // Copies the entries. It may set their numbers. Memory, which is last, takes their facts.
  void (*store)(Cache *cache, Entry *entries, size_t count);

  // Tries for the right to compile, and then looks again: a holder stores before it releases. If
  // it sets `*held`, whatever it returns, the request is renewed until it is released.
  ClaimResult (*claim)(Cache *cache, Lookup *lookup, double waited, bool *held);
  void (*renew)(Cache *cache, const Digest *requests, size_t count);
  void (*release)(Cache *cache, const Digest *request);
} Level;

extern const Level memory_level, local_level, bundle_level, remote_level;

// The entry of that name that was used last, or NULL. It is borrowed until the level next changes.
const Entry *memory_find_last(Cache *cache, const char *name);
// Whether it has an entry for the request, which may no longer answer.
bool memory_may_have(Cache *cache, const Digest *request);
void memory_clear(Cache *cache);

// Saves the digests of libraries for later processes, if one has been learned since it last did.
void saved_hashes_update(Cache *cache);
