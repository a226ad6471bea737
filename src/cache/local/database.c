#include "cache/local/database.h"

#include "base/clock.h"
#include "base/file.h"
#include "cache/local/leveldb_files.h"
#include "cache/local/leveldb_io.h"
#include "cache/local/write_lock.h"
#include "cache/settings.h"

#include <leveldb/c.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define TABLE_BYTES ((size_t)8 << 20)
#define WRITE_BUFFER_BYTES ((size_t)2 << 20)
#define BLOCK_CACHE_BYTES ((size_t)1 << 20)
#define CACHED_TABLES 74
// How often a reader starts again because a writer has replaced the tables under it.
#define MAX_REOPENS 32
// LevelDB compacts when level 0 has this many files, or level 1 this many bytes, and so on in tens.
#define LEVEL_0_FILES 4
#define LEVEL_1_BYTES ((uint64_t)10 << 20)
#define SETTLE_PAUSE 0.0003
#define SETTLE_SECONDS 60.0

static struct {
  leveldb_options_t *options;
  leveldb_readoptions_t *reading, *reading_once;
  leveldb_writeoptions_t *writing;
  leveldb_writebatch_t *batch;
  leveldb_cache_t *blocks;
  char *path;

  leveldb_t *handle; // NULL while closed.
  uint64_t stamp;    // As it was before a reader's handle was opened.
  bool is_writer;
  bool forked;

  Error fault;
  bool fault_is_damage;
  bool damaged; // The next turn is to mend it.
  Key suspect;  // A key that a reader could not get, which a writer tries before it mends anything.
} db;

// LevelDB's one thread does not survive a fork, and the child's copy would wait for it for ever.
static void abandon_after_fork(void) {
  db.forked = true;
  db.handle = NULL;
}

static void set_up(void) {
  if (db.options)
    return;
  leveldb_io_start();
  db.path = home_path(DATABASE_NAME);
  db.options = leveldb_options_create();
  leveldb_options_set_create_if_missing(db.options, true);
  leveldb_options_set_paranoid_checks(db.options, true);
  leveldb_options_set_compression(db.options, leveldb_no_compression);
  leveldb_options_set_max_file_size(db.options, TABLE_BYTES);
  leveldb_options_set_write_buffer_size(db.options, WRITE_BUFFER_BYTES);
  leveldb_options_set_max_open_files(db.options, CACHED_TABLES);
  db.blocks = leveldb_cache_create_lru(BLOCK_CACHE_BYTES);
  leveldb_options_set_cache(db.options, db.blocks);
  db.reading = leveldb_readoptions_create();
  leveldb_readoptions_set_verify_checksums(db.reading, true);
  db.reading_once = leveldb_readoptions_create();
  leveldb_readoptions_set_verify_checksums(db.reading_once, true);
  leveldb_readoptions_set_fill_cache(db.reading_once, false);
  db.writing = leveldb_writeoptions_create();
  db.batch = leveldb_writebatch_create();
  pthread_atfork(NULL, NULL, abandon_after_fork);
}

// Almost any call may start LevelDB's thread, which must not receive the program's signals.
static sigset_t block_signals(void) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

static void restore_signals(const sigset_t *before) {
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

static bool has_fault(void) {
  return db.fault.kind != ERROR_NONE;
}

bool database_take_fault(Error *error) {
  bool had = has_fault();
  if (had)
    error_move(error, &db.fault);
  db.fault_is_damage = false;
  return had;
}

bool database_take_damage(void) {
  bool was = db.fault_is_damage;
  if (was)
    error_free(&db.fault);
  db.damaged = db.fault_is_damage = false;
  return was;
}

static void fail_as_damaged(void) {
  if (has_fault())
    return;
  db.fault_is_damage = true;
  error_format(&db.fault, ERROR_UNAVAILABLE,
               "the cache in %s is damaged, so some programs may be compiled again",
               cache_settings()->directory);
}

void database_report_damage(void) {
  fail_as_damaged();
  db.damaged = true;
}

// Takes over LevelDB's message, which is NULL after success. A full disk or a lack of permission is
// no reason to mend anything. A writer finds a reader's damage again, if it is still there.
static bool succeeded(char *message) {
  if (!message)
    return true;
  if (!starts_with(message, "IO error: ") || ends_with(message, strerror(LEVELDB_IO_DAMAGED))) {
    fail_as_damaged();
    db.damaged |= db.is_writer;
  } else if (!has_fault()) {
    home_fail(strrchr(message, ':') + 2, &db.fault);
  }
  leveldb_free(message);
  return false;
}

static void close_handle(void) {
  if (db.handle)
    leveldb_close(db.handle);
  db.handle = NULL;
}

static bool is_usable(void) {
  return !has_fault() &&
         (!db.forked || home_fail("this process is a fork of one that had it open", &db.fault));
}

// Each of these reads gives LevelDB's message, or NULL.
typedef char *Read(void *context);

static char *open_for_reading(void) {
  char *message = NULL;
  if (home_check(&db.fault) == HOME_TRUSTED && (db.stamp = turn_stamp()) != 0) {
    set_up();
    leveldb_io_prepare(false);
    db.handle = leveldb_open(db.options, db.path, &message);
  }
  return message;
}

// A table that a writer has deleted shows as an error or as a missing key. So unless `read` sets
// `*is_sure`, its outcome stands only if the tables are still those that were opened.
static bool read_steadily(Read *read, void *context, const bool *is_sure) {
  if (!is_usable())
    return false;
  if (db.is_writer)
    return succeeded(read(context));
  sigset_t signals = block_signals();
  char *message = NULL;
  for (int reopens = 0; reopens < MAX_REOPENS; reopens++) {
    if (!db.handle)
      message = open_for_reading();
    if (db.handle)
      message = read(context);
    if (message ? turn_stamp() == db.stamp : !db.handle || *is_sure || turn_stamp() == db.stamp)
      break;
    leveldb_free(message);
    message = NULL;
    close_handle();
  }
  restore_signals(&signals);
  return succeeded(message);
}

void database_refresh(void) {
  if (db.handle && !db.is_writer && turn_stamp() != db.stamp)
    close_handle();
}

typedef struct {
  const Key *key;
  Text *value;
  bool once, found;
} Get;

static char *read_one(void *context) {
  Get *get = context;
  char *message = NULL;
  size_t size = 0;
  char *bytes = leveldb_get(db.handle, get->once ? db.reading_once : db.reading, get->key->bytes,
                            get->key->size, &size, &message);
  get->found = bytes != NULL;
  text_add_bytes(get->value, bytes, size);
  leveldb_free(bytes);
  if (message && !db.is_writer)
    db.suspect = *get->key;
  return message;
}

static bool get_value(Get get) {
  text_truncate(get.value, 0);
  return read_steadily(read_one, &get, &get.found) && get.found;
}

bool database_get(const Key *key, Text *value) {
  return get_value((Get){.key = key, .value = value});
}

bool database_get_once(const Key *key, Text *value) {
  return get_value((Get){.key = key, .value = value, .once = true});
}

typedef struct {
  Key last; // The last one visited, or just the kind.
  bool started, finished;
  Visitor *visit;
  void *context;
} Scan;

// Visits the record under the iterator, unless it was visited before the database was reopened.
static bool scan_step(Scan *scan, const leveldb_iterator_t *at) {
  size_t key_size = 0, size = 0;
  const char *key = leveldb_iter_valid(at) ? leveldb_iter_key(at, &key_size) : NULL;
  if (key_size == 0 || key_size > sizeof scan->last.bytes || key[0] != scan->last.bytes[0])
    return false;
  if (scan->started && key_size == scan->last.size && memcmp(key, scan->last.bytes, key_size) == 0)
    return true;
  scan->started = true;
  scan->last.size = key_size;
  memcpy(scan->last.bytes, key, key_size);
  const char *value = leveldb_iter_value(at, &size);
  return scan->visit(&scan->last, wire_reader(value, size), scan->context) && !has_fault();
}

static char *read_many(void *context) {
  Scan *scan = context;
  char *message = NULL;
  leveldb_iterator_t *at = leveldb_create_iterator(db.handle, db.reading);
  leveldb_iter_seek(at, scan->last.bytes, scan->last.size);
  for (;; leveldb_iter_next(at)) {
    // An iterator steps over what it cannot read, so it is asked after every step.
    leveldb_iter_get_error(at, &message);
    if (message || !scan_step(scan, at))
      break;
  }
  leveldb_iter_destroy(at);
  scan->finished = !message;
  return message;
}

void database_scan(char kind, Visitor *visit, void *context) {
  Scan scan = {.last = {{kind}, 1}, .visit = visit, .context = context};
  read_steadily(read_many, &scan, &scan.finished);
}

void database_put(const Key *key, Reader value) {
  leveldb_writebatch_put(db.batch, key->bytes, key->size, value.next, value.left);
}

void database_delete(const Key *key) {
  leveldb_writebatch_delete(db.batch, key->bytes, key->size);
}

// An empty batch brings out any error that LevelDB's thread has met.
void database_apply(void) {
  char *message = NULL;
  if (!has_fault())
    leveldb_write(db.handle, db.writing, db.batch, &message);
  leveldb_writebatch_clear(db.batch);
  succeeded(message);
}

void database_reclaim(const Key *first, const Key *last) {
  if (!has_fault())
    leveldb_compact_range(db.handle, first->bytes, first->size, last->bytes, last->size);
}

// The property lists "--- level N ---" before each level's tables, which are " NUMBER:SIZE[...]".
static bool wants_compaction(void) {
  char *listing = leveldb_property_value(db.handle, "leveldb.sstables");
  uint64_t used = 0, allowed = 0;
  for (char *rest = listing; rest && *rest && (allowed == 0 || used < allowed);) {
    const char *line = strsep(&rest, "\n");
    if (line[0] == '-') {
      used = 0;
      allowed = allowed == 0               ? LEVEL_0_FILES
                : allowed == LEVEL_0_FILES ? LEVEL_1_BYTES
                                           : 10 * allowed;
    } else {
      used += allowed == LEVEL_0_FILES ? 1 : strtoull(strchr(line, ':') + 1, NULL, 10);
    }
  }
  leveldb_free(listing);
  return used >= allowed;
}

// Readers see only tables. And closing abandons a compaction, so without the wait, a database that
// is written by short-lived processes would never get one finished.
static void settle(void) {
  const Key before_all = {{0}, 1};
  database_reclaim(&before_all, &before_all);
  database_apply();
  double deadline = clock_seconds() + SETTLE_SECONDS;
  while (!has_fault() && wants_compaction() && clock_seconds() < deadline) {
    clock_sleep(SETTLE_PAUSE);
    database_apply();
  }
}

// It vanishes at once for readers, even if this process is killed halfway.
static void remove_files(void) {
  char *doomed = home_path(DATABASE_NAME ".old");
  if (!file_remove_tree(doomed) ||
      (rename(db.path, doomed) == 0 ? !file_remove_tree(doomed) : !file_remove_tree(db.path)))
    home_fail(strerror(errno), &db.fault);
  free(doomed);
}

static void repair_files(void) {
  char *message = NULL;
  leveldb_repair_db(db.options, db.path, &message);
  succeeded(message);
  char *lost = home_path(DATABASE_NAME "/lost");
  file_remove_tree(lost);
  free(lost);
}

static void open_and_change(Change *change, bool mended, void *context) {
  char *message = NULL;
  if (!has_fault())
    db.handle = leveldb_open(db.options, db.path, &message);
  if (!succeeded(message) || !db.handle)
    return;
  if (mended) {
    // A repair leaves every table in level 0, where an old record can hide a new one.
    leveldb_compact_range(db.handle, NULL, 0, NULL, 0);
  } else if (db.suspect.size) {
    Text unwanted = {0};
    database_get(&db.suspect, &unwanted);
    text_free(&unwanted);
  }
  db.suspect.size = 0;
  change(mended, context);
  settle();
  close_handle();
}

static bool begin_turn(sigset_t *signals) {
  if (!is_usable() || !turn_take(&db.fault))
    return false;
  *signals = block_signals();
  set_up();
  close_handle();
  leveldb_io_prepare(true);
  db.is_writer = true;
  return true;
}

static void end_turn(const sigset_t *signals) {
  if (has_fault())
    leveldb_files_sweep(db.path);
  db.is_writer = db.damaged = false;
  turn_end();
  restore_signals(signals);
}

bool database_write(Change *change, void *context) {
  static void (*const remedies[])(void) = {repair_files, remove_files};
  sigset_t signals;
  if (!begin_turn(&signals))
    return false;
  if (!db.damaged)
    open_and_change(change, false, context);
  bool mends = db.damaged;
  for (size_t i = 0; i < COUNT_OF(remedies) && db.damaged; i++) {
    if (has_fault())
      warn_once(cache_of_process()->warnings, "%s", db.fault.message);
    error_free(&db.fault);
    db.damaged = db.fault_is_damage = false;
    remedies[i]();
    open_and_change(change, true, context);
  }
  end_turn(&signals);
  return mends;
}

void database_erase(void) {
  sigset_t signals;
  if (!begin_turn(&signals))
    return;
  remove_files();
  end_turn(&signals);
}

uint64_t database_disk_bytes(void) {
  set_up();
  return leveldb_files_size(db.path);
}
