#include "cache/local/lock.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <time.h>

#define FIRST_PAUSE 0.0002
#define LONGEST_PAUSE 0.004

static int set_lock(int descriptor, int64_t offset, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  return fcntl(descriptor, F_SETLK, &range);
}

// It polls, since F_SETLKW has no time limit.
LockResult lock_byte(int descriptor, int64_t offset, double seconds) {
  double deadline = clock_seconds() + seconds;
  double pause = FIRST_PAUSE;
  while (set_lock(descriptor, offset, F_WRLCK) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
      return LOCK_BROKEN;
    if (clock_seconds() >= deadline || interrupt_is_pending())
      return LOCK_BUSY;
    clock_sleep(pause);
    pause = fmin(2 * pause, LONGEST_PAUSE);
  }
  return LOCK_TAKEN;
}

void unlock_byte(int descriptor, int64_t offset) {
  set_lock(descriptor, offset, F_UNLCK);
}

double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool interrupt_is_pending(void) {
  Error error = {0};
  bool pending = !interrupt_check(&error);
  if (pending)
    interrupt_request();
  error_free(&error);
  return pending;
}
