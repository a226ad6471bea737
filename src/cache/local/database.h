// LevelDB, shared by any number of caches. A reader takes no lock and writes nothing: it opens the
// tables as they are, and opens them again when a writer has changed them. A writer holds the write
// lock, and leaves its work flushed and compacted.
#pragma once

#include "cache/level.h"
#include "cache/local/store.h"

void database_open(Cache *cache);
void database_close(Cache *cache);
void database_after_fork(Cache *cache);

// The first thing that went wrong since the last call, if anything did. After a fault, reads find
// nothing and writes do nothing until this is called. A pending interrupt ends long work as a
// fault, and this consumes it.
bool database_take_fault(Cache *cache, Error *error);
// Takes it, and makes it a warning. An interrupt stays pending instead.
void database_warn_of_fault(Cache *cache);
// Takes a fault that is damage, which it forgets. Any other fault stays.
bool database_take_damage(Cache *cache);
// Returns `is_sound`. If it is false, records a fault, and has the next write mend the database.
bool database_expect(Cache *cache, bool is_sound);

// Whether a repair is under way or was cut short. The next write does it again.
bool database_is_half_repaired(Cache *cache);

// A number that changes whenever the set of tables does, or 0 if there is no usable database.
uint64_t database_stamp(const Cache *cache);
// Call before a series of reads, to see what others have written.
void database_refresh(Cache *cache);
// store_read on the newest tables that can be had. Returns whether there is such a record.
bool database_read(Cache *cache, ReadMode mode, Key *key, Reader *value);

typedef enum {
  ATTEMPT_NONE,
  ATTEMPT_FIRST,
  ATTEMPT_REPAIRED, // Some records may be lost, or stale.
  ATTEMPT_EMPTIED,
} Attempt;

// The condition of a loop whose body changes the database, from ATTEMPT_NONE until it gives false.
// The body runs under the write lock, and runs again if the database proves damaged and is mended.
bool database_attempt(Cache *cache, Attempt *attempt);
// These are for that body. The first applies the store's puts and deletes together.
void database_apply(Cache *cache);
// Gives back the disk space of what has been deleted between two keys.
void database_reclaim(Cache *cache, Key first, Key last);

// Removes every record.
void database_erase(Cache *cache);
