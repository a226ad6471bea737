#include "cache/local/database.h"

#include "base/clock.h"
#include "base/file.h"
#include "cache/local/directory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// How often a reader starts again because a writer has replaced the tables under it.
#define MAX_REOPENS 32
// A writer that changes nothing for this long is taken to have stopped.
#define STALL_SECONDS 2.0
#define MAX_WAITS 15
#define MAX_CURRENT_BYTES 4096

typedef struct Database {
  char *path;
  char *repair_mark; // A file that exists from before a repair until the indexes are whole again.
  uint64_t stamp;    // As it was before a reader opened the store.
  bool is_writer, is_forked;
  bool has_stalled; // The last wait for the write lock ran out, at this stamp.
  uint64_t stalled_at;
  sigset_t signals; // As they were before the write lock was taken.

  Error fault;
  bool fault_is_damage;
  bool damaged; // The next write is to mend it.
  Key suspect;  // A key that a reader could not get, which a writer tries before it mends anything.
} Database;

void database_open(Cache *cache) {
  Database *db = cache->database = mem_zeroed(sizeof *db);
  db->path = directory_path(cache, "db");
  db->repair_mark = directory_path(cache, "db/REPAIRING");
  cache->store = store_new(db->path);
}

void database_close(Cache *cache) {
  store_free(cache->store);
  error_free(&cache->database->fault);
  free(cache->database->path);
  free(cache->database->repair_mark);
  free(cache->database);
}

// The child of a process with threads may not safely start one, so it goes on as a reader.
void database_after_fork(Cache *cache) {
  cache->database->is_forked |= store_after_fork(cache->store);
}

// Every change appends to the manifest that CURRENT names, or starts another.
static uint64_t read_stamp(const Database *db) {
  Text path = {0};
  text_format(&path, "%s/", db->path);
  char *current = mem_format("%sCURRENT", path.data);
  Error error = {0};
  struct stat status = {0};
  uint64_t stamp = 0;
  if (file_read(current, MAX_CURRENT_BYTES, &path, &status, &error)) {
    text_truncate(&path, path.size - 1);
    stat(path.data, &status);
    int64_t marks[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    stamp = XXH3_64bits_withSeed(marks, sizeof marks, XXH3_64bits(path.data, path.size)) | 1;
  } else if (access(current, F_OK) == 0 || errno != ENOENT) {
    // Opening the database will say what is wrong.
    stamp = 1;
  }
  error_free(&error);
  free(current);
  text_free(&path);
  return stamp;
}

uint64_t database_stamp(const Cache *cache) {
  return directory_check(cache, NULL) == DIRECTORY_TRUSTED ? read_stamp(cache->database) : 0;
}

static bool has_fault(const Database *db) {
  return db->fault.kind != ERROR_NONE;
}

bool database_take_fault(Cache *cache, Error *error) {
  Database *db = cache->database;
  bool had = has_fault(db);
  if (db->fault.kind == ERROR_INTERRUPTED)
    interrupt_check(&db->fault);
  if (had)
    error_move(error, &db->fault);
  db->fault_is_damage = false;
  return had;
}

void database_warn_of_fault(Cache *cache) {
  Database *db = cache->database;
  if (has_fault(db) && db->fault.kind != ERROR_INTERRUPTED)
    warn_once(cache->warnings, "%s", db->fault.message);
  error_free(&db->fault);
  db->fault_is_damage = false;
}

bool database_take_damage(Cache *cache) {
  Database *db = cache->database;
  bool was = db->fault_is_damage;
  if (was)
    error_free(&db->fault);
  db->damaged = db->fault_is_damage = false;
  return was;
}

// A full disk or a lack of permission is no reason to mend anything. A writer finds a reader's
// damage again, if it is still there.
static bool succeeded(Cache *cache, StoreResult result) {
  Database *db = cache->database;
  db->damaged |= result == STORE_DAMAGED && db->is_writer;
  if (result == STORE_INTERRUPTED && !has_fault(db)) {
    error_format(&db->fault, ERROR_INTERRUPTED, "interrupted");
  } else if (result == STORE_FAILED && !has_fault(db)) {
    directory_fail(cache, store_cause(cache->store), &db->fault);
  } else if (result == STORE_DAMAGED && !has_fault(db)) {
    db->fault_is_damage = true;
    error_format(&db->fault, ERROR_UNAVAILABLE,
                 "the cache in %s is damaged, so some programs may be compiled again",
                 cache->settings.directory);
  }
  return result == STORE_OK;
}

bool database_expect(Cache *cache, bool is_sound) {
  cache->database->damaged |= !is_sound;
  return succeeded(cache, is_sound ? STORE_OK : STORE_DAMAGED);
}

bool database_is_half_repaired(Cache *cache) {
  return access(cache->database->repair_mark, F_OK) == 0;
}

void database_refresh(Cache *cache) {
  Database *db = cache->database;
  if (store_is_open(cache->store) && read_stamp(db) != db->stamp)
    store_close(cache->store);
}

// A read that fails is a fault only if the tables are still those that were opened.
bool database_read(Cache *cache, ReadMode mode, Key *key, Reader *value) {
  Database *db = cache->database;
  if (mode == READ_NEXT && interrupt_is_pending())
    return succeeded(cache, STORE_INTERRUPTED);
  for (int reopens = 0; reopens < MAX_REOPENS && !has_fault(db); reopens++) {
    StoreResult result = STORE_OK;
    if (!store_is_open(cache->store)) {
      if (directory_check(cache, &db->fault) != DIRECTORY_TRUSTED || !(db->stamp = read_stamp(db)))
        return false;
      result = store_open(cache->store, false);
    }
    if (result == STORE_OK)
      result = store_read(cache->store, mode, key, value);
    if (result == STORE_OK || result == STORE_ABSENT || db->is_writer)
      return succeeded(cache, result);
    if (mode != READ_NEXT)
      db->suspect = *key;
    if (read_stamp(db) == db->stamp)
      return succeeded(cache, result);
    store_close(cache->store);
  }
  return false;
}

void database_apply(Cache *cache) {
  succeeded(cache, store_end_batch(cache->store, !has_fault(cache->database)));
}

void database_reclaim(Cache *cache, Key first, Key last) {
  if (!has_fault(cache->database))
    store_compact(cache->store, first, last);
}

// It vanishes at once for readers, even if this process is killed halfway.
static void remove_files(Cache *cache) {
  const char *path = cache->database->path;
  char *doomed = directory_path(cache, "db.old");
  if (!file_remove_tree(doomed) || !file_remove_tree(rename(path, doomed) == 0 ? doomed : path))
    directory_fail(cache, strerror(errno), &cache->database->fault);
  free(doomed);
}

static void repair_files(Cache *cache) {
  file_write(cache->database->repair_mark, "", 0);
  succeeded(cache, store_repair(cache->store));
  char *lost = directory_path(cache, "db/lost");
  file_remove_tree(lost);
  free(lost);
}

static bool begin_attempt(Cache *cache, Attempt attempt) {
  Database *db = cache->database;
  if (has_fault(db) || !succeeded(cache, store_open(cache->store, true)))
    return false;
  if (attempt == ATTEMPT_FIRST && db->suspect.size)
    database_read(cache, READ_ONCE, &db->suspect, &(Reader){0});
  db->suspect.size = 0;
  return true;
}

// Readers see only tables. And closing abandons a compaction, so without the wait, a database that
// is written by short-lived processes would never get one finished.
static void end_attempt(Cache *cache) {
  database_apply(cache);
  if (!has_fault(cache->database))
    succeeded(cache, store_settle(cache->store));
  store_close(cache->store);
}

// Waits while other writers get on with their work, but only briefly for one that has stopped.
static LockResult wait_for_lock(Database *db, int file) {
  LockResult result = lock_byte(file, 0, 0);
  for (int waits = 0; result == LOCK_BUSY && waits < MAX_WAITS; waits++) {
    uint64_t stamp = read_stamp(db);
    if ((db->has_stalled && stamp == db->stalled_at) || interrupt_is_pending())
      break;
    result = lock_byte(file, 0, STALL_SECONDS);
    db->has_stalled = result == LOCK_BUSY && !interrupt_is_pending();
    db->stalled_at = stamp;
  }
  return result;
}

static bool begin_writing(Cache *cache) {
  Database *db = cache->database;
  if (db->is_forked)
    directory_fail(cache, "this process is a fork of one that has written to it", &db->fault);
  if (has_fault(db) || (cache->write_lock = lock_file_open(cache, "lock", &db->fault)) < 0)
    return false;
  LockResult result = wait_for_lock(db, cache->write_lock);
  if (result != LOCK_TAKEN) {
    directory_fail(cache, result == LOCK_BUSY ? "another process is holding it" : strerror(errno),
                   &db->fault);
    lock_file_close(&cache->write_lock);
    return false;
  }
  store_close(cache->store);
  db->is_writer = true;
  db->signals = file_hold_signals();
  return true;
}

static void end_writing(Cache *cache) {
  cache->database->is_writer = cache->database->damaged = false;
  lock_file_close(&cache->write_lock);
  file_release_signals(&cache->database->signals);
}

bool database_attempt(Cache *cache, Attempt *attempt) {
  Database *db = cache->database;
  if (*attempt == ATTEMPT_NONE) {
    if (!begin_writing(cache))
      return false;
    *attempt = ATTEMPT_FIRST;
    db->damaged |= database_is_half_repaired(cache);
    if (!db->damaged && begin_attempt(cache, *attempt))
      return true;
  } else {
    end_attempt(cache);
    if (*attempt == ATTEMPT_REPAIRED && !has_fault(db))
      unlink(db->repair_mark);
  }
  while (db->damaged && *attempt != ATTEMPT_EMPTIED && !interrupt_is_pending()) {
    database_warn_of_fault(cache);
    db->damaged = false;
    if (++*attempt == ATTEMPT_REPAIRED)
      repair_files(cache);
    else
      remove_files(cache);
    if (begin_attempt(cache, *attempt))
      return true;
  }
  if (db->damaged && interrupt_is_pending())
    succeeded(cache, STORE_INTERRUPTED);
  end_writing(cache);
  return false;
}

void database_erase(Cache *cache) {
  if (begin_writing(cache)) {
    remove_files(cache);
    end_writing(cache);
  }
}
