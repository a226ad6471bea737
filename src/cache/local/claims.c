#include "cache/local/claims.h"

#include "cache/local/lock.h"
#include "cache/record.h"
#include "cache/settings.h"

#include <endian.h>
#include <math.h>
#include <unistd.h>

// A holder that is silent for this long has lost its right.
#define SILENCE_SECONDS 4.0
// The file holds heartbeats, in milliseconds. Requests that share a slot at worst wait for longer.
#define BEAT_SLOTS 1024

// Open only while it is needed, since the directory may be removed and made again.
static int file = -1;
static size_t users;

// Far past the end of the file, where every request has a byte of its own.
static int64_t lock_offset(const Digest *request) {
  return (int64_t)(digest_bits(request) >> 2);
}

static off_t beat_offset(const Digest *request) {
  return (off_t)(digest_bits(request) % BEAT_SLOTS * sizeof(uint64_t));
}

void claims_beat(const Digest *request) {
  uint64_t millis = htole64((uint64_t)(wall_seconds() * 1e3));
  // Without heartbeats, as on a full disk, others compile for themselves a little sooner.
  ssize_t written = pwrite(file, &millis, sizeof millis, beat_offset(request));
  (void)written;
}

static bool is_beating(const Digest *request) {
  uint64_t millis;
  return pread(file, &millis, sizeof millis, beat_offset(request)) == sizeof millis &&
         fabs(wall_seconds() - (double)le64toh(millis) * 1e-3) < SILENCE_SECONDS;
}

bool claims_take(const Digest *request, double waited) {
  if (users++ == 0) {
    // Storing the result will report the same fault.
    Error error = {0};
    file = home_open("claims", &error);
    error_free(&error);
  }
  LockResult result = lock_byte(file, lock_offset(request), 0);
  if (result == LOCK_BUSY && (waited < SILENCE_SECONDS || is_beating(request))) {
    claims_drop(request);
    return false;
  }
  if (result == LOCK_TAKEN)
    claims_beat(request);
  return true;
}

void claims_drop(const Digest *request) {
  unlock_byte(file, lock_offset(request));
  if (--users == 0 && file >= 0) {
    close(file);
    file = -1;
  }
}
