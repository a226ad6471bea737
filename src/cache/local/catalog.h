// The entries in the local database. Faults are left for database_take_fault.
#pragma once

#include "cache/local/index.h"

// About what the index records of one entry take.
#define CATALOG_INDEX_BYTES 512

// What users are told. The code of a launch adds to the bytes, but only builds count as entries.
typedef struct {
  uint64_t entries, bytes;
} Amount;

// Each fills an empty entry, if there is one to find.
void catalog_find(Cache *cache, const CacheRequest *request, Entry *entry);
// The entry that was last stored under this name: for this device if there is one, else for any.
bool catalog_find_last(Cache *cache, const char *name, const char *device, Entry *entry);
// The same by number. `bytes` is its encoding, borrowed until the next read.
bool catalog_read(Cache *cache, uint64_t number, Reader *bytes, Entry *entry);

// Of the whole cache. It reads every summary.
Amount catalog_amount(Cache *cache);
// Reads every record, and returns how many builds are sound.
uint64_t catalog_check(Cache *cache);

typedef struct {
  Digest key;
  double at; // When it was last stored or hit.
} LastUse;

typedef LIST(LastUse) LastUses;

// Every entry, with the least recently used first. The caller frees `items`.
LastUses catalog_by_use(Cache *cache);

// Set `cache` and zero the rest.
typedef struct {
  Cache *cache;
  Attempt attempt;
  Totals totals;
  uint64_t bytes_before;
  LIST(uint64_t) removed;
} Writer;

// As database_attempt, for the calls below. It keeps the size limit.
bool catalog_attempt(Writer *writer);
// Takes the entry with its encoding, and sets its number.
void catalog_add(Writer *writer, Entry *entry, Reader bytes);
// Removes the least recently used entries until at most `bytes` are left, and says what went.
Amount catalog_shrink(Writer *writer, uint64_t bytes);
