// LevelDB, for C. It takes no lock: the caller keeps writers apart, and tells readers of changes.
#pragma once

#include "base/digest.h"
#include "base/wire.h"

// A letter for the kind of record, then a digest, a number or nothing.
typedef struct {
  char bytes[1 + DIGEST_SIZE];
  size_t size;
} Key;

typedef enum {
  STORE_OK,
  STORE_ABSENT,      // There is no such key.
  STORE_DAMAGED,     // For a reader, a table that a writer has deleted looks the same.
  STORE_FAILED,      // As on a full disk. store_cause says why.
  STORE_INTERRUPTED, // A writer saw a pending interrupt, and changes no file until it is opened
                     // again.
} StoreResult;

typedef struct Store Store;

// Touches no file.
Store *store_new(const char *path);
void store_free(Store *store);
// For the child of a fork. Returns whether the parent had started the thread that writers need.
bool store_after_fork(Store *store);
const char *store_cause(const Store *store);
uint64_t store_disk_bytes(Store *store);

// A reader changes no file, starts no thread, and sees what has been flushed to tables.
StoreResult store_open(Store *store, bool writable);
bool store_is_open(const Store *store);
void store_close(Store *store);
// Lets a reader's tables stay open between reads, until this is called with false.
void store_keep_tables(Store *store, bool keep);
// Salvages what it can of a closed database, and moves the rest to a directory `lost` within it.
// It reads every table, and rewrites those that are damaged.
StoreResult store_repair(Store *store);

typedef enum {
  READ_OFTEN,
  READ_ONCE, // For a large value. It does not push others out of memory.
  READ_NEXT, // Moves the key to the next of its kind. One of size 0 moves to the first.
} ReadMode;

// `value` is borrowed until the next read.
StoreResult store_read(Store *store, ReadMode mode, Key *key, Reader *value);

// Puts and deletes wait for store_end_batch, which applies all of them or drops them.
void store_put(Store *store, Key key, Reader value);
void store_delete(Store *store, Key key);
StoreResult store_end_batch(Store *store, bool apply);
void store_compact(Store *store, Key first, Key last);
// Flushes all that was written to tables, and waits until LevelDB wants no more compactions.
StoreResult store_settle(Store *store);
