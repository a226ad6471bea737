// LevelDB, shared by any number of processes. A reader takes no lock and writes nothing: it opens
// the tables as they are, and opens them again when a writer has changed them. Writers take turns,
// and each leaves its work flushed and compacted.
#ifndef GPULUA_CACHE_LOCAL_DATABASE_H
#define GPULUA_CACHE_LOCAL_DATABASE_H

#include "base/digest.h"
#include "base/error.h"

// A letter for the kind of record, then a digest, a number or nothing.
typedef struct {
  char bytes[1 + DIGEST_SIZE];
  size_t size;
} Key;

// The first thing that went wrong since the last call, if anything did. After a fault, reads find
// nothing and writes do nothing until this is called.
bool database_take_fault(Error *error);
// The same for a fault that is damage, which it forgets. Any other fault stays.
bool database_take_damage(void);
// Records a fault, and has the next turn of writing mend the database.
void database_report_damage(void);

// Call before a series of reads, to see what other processes have written.
void database_refresh(void);
// Replaces `value`, and returns whether the key is there.
bool database_get(const Key *key, Text *value);
// The same for a large value that is read once. It does not push the indexes out of memory.
bool database_get_once(const Key *key, Text *value);
// Visits the records of one kind in order, until `visit` returns false. `value` is borrowed.
typedef bool Visitor(const Key *key, Reader value, void *context);
void database_scan(char kind, Visitor *visit, void *context);

// Takes a turn at writing, and runs `change` in it. If the database proves damaged, it is mended
// and `change` runs again with `mended` set: some records may then be lost, or stale.
typedef void Change(bool mended, void *context);
// Returns whether it was mended.
bool database_write(Change *change, void *context);

// These are for a Change. Puts and deletes take effect together, at database_apply.
void database_put(const Key *key, Reader value);
void database_delete(const Key *key);
void database_apply(void);
// Gives back the disk space of what has been deleted between two keys.
void database_reclaim(const Key *first, const Key *last);

// Removes every record.
void database_erase(void);
// The size of its files.
uint64_t database_disk_bytes(void);

#endif
