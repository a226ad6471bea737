// One compile's result with all that is needed to check it. LevelDB, bundles and the remote store
// hold the same bytes, and nothing comes out of them but through entry_decode.
#pragma once

#include "base/limits.h"
#include "cache/cache.h"
#include "cache/record.h"

#define ENTRY_MAGIC "GLce"
#define ENTRY_MAX_BYTES LIMIT_BINARY_BYTES

// All zeroes is empty. Everything is owned.
typedef struct {
  Digest request, key;
  char *name, *device;
  Text facts; // What facts_abridge gave, for explanations; and then `checks`, unless that is 1.
  uint32_t checks; // The CHECKS_REVISION that it was compiled under, or has passed.
  Manifest manifest;
  Artifact *artifact;
  uint64_t number; // Its place in the local database, or 0. It is no part of the encoding.
} Entry;

// Appends its facts, sorted, with each long value replaced by its digest.
void facts_abridge(const CacheRequest *request, Pairs *out);

// Each fills an empty entry.
void entry_make(Entry *entry, const CacheRequest *request, const Manifest *manifest,
                Artifact *artifact);
// Returns false, and leaves the entry empty, if the bytes are damaged.
bool entry_decode(Reader bytes, Entry *entry);

// Whether its manifest matches the disk, and no fix has outdated it.
bool entry_answers(Cache *cache, const Entry *entry, const CacheRequest *request);

// For one that has answered: records that it has passed today's checks. False if it says so
// already.
bool entry_renew(Entry *entry);

// `out` starts empty.
void entry_encode(Text *out, const Entry *entry);
void entry_free(Entry *entry);
