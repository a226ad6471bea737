#include "cache/local/write_lock.h"

#include "base/file.h"
#include "cache/local/lock.h"
#include "cache/settings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// A writer that changes nothing for this long is taken to have stopped.
#define STALL_SECONDS 2.0
#define MAX_WAITS 15
#define MAX_CURRENT_BYTES 4096

static int lock_file = -1;

// Every change appends to the manifest that CURRENT names, or starts another.
uint64_t turn_stamp(void) {
  Text path = {0};
  text_add(&path, cache_settings()->home);
  text_add(&path, "/" DATABASE_NAME "/");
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

static LockResult wait_for_lock(void) {
  static bool has_stalled;
  static uint64_t stalled_at;
  LockResult result = lock_byte(lock_file, 0, 0);
  for (int waits = 0; result == LOCK_BUSY && waits < MAX_WAITS; waits++) {
    uint64_t stamp = turn_stamp();
    if ((has_stalled && stamp == stalled_at) || interrupt_is_pending())
      break;
    result = lock_byte(lock_file, 0, STALL_SECONDS);
    has_stalled = result == LOCK_BUSY && !interrupt_is_pending();
    stalled_at = stamp;
  }
  return result;
}

bool turn_take(Error *error) {
  lock_file = home_open("lock", error);
  if (lock_file < 0)
    return false;
  LockResult result = wait_for_lock();
  if (result == LOCK_TAKEN)
    return true;
  home_fail(result == LOCK_BUSY ? "another process is holding it" : strerror(errno), error);
  turn_end();
  return false;
}

void turn_end(void) {
  close(lock_file);
  lock_file = -1;
}
