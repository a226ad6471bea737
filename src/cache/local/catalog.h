// The entries in the local database. Faults are left for database_take_fault.
#ifndef GPULUA_CACHE_LOCAL_CATALOG_H
#define GPULUA_CACHE_LOCAL_CATALOG_H

#include "cache/local/index.h"

// About what the index records of one entry take.
#define CATALOG_INDEX_BYTES 512

typedef struct {
  uint64_t entries, bytes;
} Amount;

// Each fills an empty entry, if there is one to find.
void catalog_find(Cache *cache, const CacheRequest *request, Entry *entry);
// The entry that was last stored under this name: for this device if there is one, else for any.
bool catalog_find_last(Cache *cache, const char *name, const char *device, Entry *entry);
// The same by number. It also replaces `bytes` with the encoding.
bool catalog_read(Cache *cache, uint64_t number, Text *bytes, Entry *entry);

// Reads every record, and returns how many entries are sound.
uint64_t catalog_check(Cache *cache);
// The summary is borrowed.
void catalog_each(Cache *cache, void (*visit)(const Summary *summary, void *context),
                  void *context);

typedef struct Writer Writer;

// Runs `change` under the write lock, and then keeps the size limit. After damage, `change` runs
// again, and this returns true.
bool catalog_write(Cache *cache, void (*change)(Writer *writer, void *context), void *context);

// Takes the entry with its encoding, and sets its number.
void catalog_add(Writer *writer, Entry *entry, Reader bytes);
// Removes the least recently used entries until at most `bytes` are left, and says what went.
Amount catalog_shrink(Writer *writer, uint64_t bytes);

#endif
