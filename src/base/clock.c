#include "base/clock.h"

#include <stdatomic.h>
#include <time.h>

static atomic_bool interrupt_pending;

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_seconds(void) {
  return read_clock(CLOCK_MONOTONIC);
}

double clock_wall_seconds(void) {
  return read_clock(CLOCK_REALTIME);
}

void clock_sleep(double seconds) {
  struct timespec span = {.tv_sec = (time_t)seconds};
  span.tv_nsec = (long)((seconds - (double)span.tv_sec) * 1e9);
  nanosleep(&span, NULL);
}

void interrupt_request(void) {
  atomic_store(&interrupt_pending, true);
}

bool interrupt_check(Error *error) {
  return !atomic_exchange(&interrupt_pending, false) ||
         FAIL(error, ERROR_INTERRUPTED, "interrupted");
}

bool interrupt_is_pending(void) {
  return atomic_load(&interrupt_pending);
}
