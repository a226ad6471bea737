// The entries in the local database. Faults are left for database_take_fault.
#ifndef GPULUA_CACHE_LOCAL_CATALOG_H
#define GPULUA_CACHE_LOCAL_CATALOG_H

#include "cache/entry.h"

// About what the index records of one entry take.
#define CATALOG_INDEX_BYTES 512

// What is known of an entry without reading it. The strings are owned.
typedef struct {
  Digest request, key;
  uint64_t number;
  uint64_t bytes; // With its share of the indexes.
  double stored_at, compile_seconds;
  double used_at; // Only catalog_each sets it.
  char *name, *device;
} Summary;

typedef struct {
  uint64_t last_number, entries, bytes;
} Totals;

// Each fills an empty entry, or returns false.
bool catalog_find(const CacheRequest *request, Entry *entry);
// The entry that was last stored under this name: for this device if there is one, else for any.
bool catalog_find_last(const char *name, const char *device, Entry *entry);
// The same by number. It also replaces `bytes` with the encoding.
bool catalog_read(uint64_t number, Text *bytes, Entry *entry);

Totals catalog_totals(void);
// The summary is borrowed.
void catalog_each(void (*visit)(const Summary *summary, void *context), void *context);

// Takes a turn at writing, runs `change` in it, and then keeps the size limit. After damage,
// `change` runs again, and this returns true.
bool catalog_write(void (*change)(void *context), void *context);

// The rest are for `change`. This one takes the entry with its encoding, and sets its number.
void catalog_add(Entry *entry, Reader bytes);
// Removes the least recently used entries until at most `bytes` are left.
void catalog_shrink(uint64_t bytes);
// Reads every record, and returns how many entries are sound.
uint64_t catalog_check(void);

#endif
