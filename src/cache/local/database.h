// LevelDB, shared by any number of caches. A reader takes no lock and writes nothing: it opens the
// tables as they are, and opens them again when a writer has changed them. A writer holds the write
// lock, and leaves its work flushed and compacted.
#ifndef GPULUA_CACHE_LOCAL_DATABASE_H
#define GPULUA_CACHE_LOCAL_DATABASE_H

#include "cache/level.h"
#include "cache/local/store.h"

void database_open(Cache *cache);
void database_close(Cache *cache);
void database_after_fork(Cache *cache);

// The first thing that went wrong since the last call, if anything did. After a fault, reads find
// nothing and writes do nothing until this is called.
bool database_take_fault(Cache *cache, Error *error);
// The same for a fault that is damage, which it forgets. Any other fault stays.
bool database_take_damage(Cache *cache);
// Returns `is_sound`. If it is false, records a fault, and has the next write mend the database.
bool database_expect(Cache *cache, bool is_sound);

// Call before a series of reads, to see what others have written.
void database_refresh(Cache *cache);
// Replaces `value`, and returns whether the key is there. See store_get for `once`.
bool database_get(Cache *cache, const Key *key, bool once, Text *value);
// Visits the records of one kind in order, until `visit` returns false. `value` is borrowed.
typedef bool Visitor(Cache *cache, const Key *key, Reader value, void *context);
void database_scan(Cache *cache, char kind, Visitor *visit, void *context);

// Runs `change` under the write lock. If the database proves damaged, it is mended and `change`
// runs again with `mended` set: some records may then be lost, or stale. Returns whether it was.
typedef void Change(bool mended, void *context);
bool database_write(Cache *cache, Change *change, void *context);

// These are for a Change. Puts and deletes take effect together, at database_apply.
void database_put(Cache *cache, const Key *key, Reader value);
void database_delete(Cache *cache, const Key *key);
void database_apply(Cache *cache);
// Gives back the disk space of what has been deleted between two keys.
void database_reclaim(Cache *cache, const Key *first, const Key *last);

// Removes every record.
void database_erase(Cache *cache);
// The size of its files.
uint64_t database_disk_bytes(Cache *cache);

#endif
