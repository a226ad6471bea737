#include "base/clock.h"

#include <math.h>
#include <stdatomic.h>
#include <time.h>

#define LONGEST_STEP_SECONDS 0.2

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

Countdown countdown_start(double seconds) {
  return (Countdown){seconds, clock_seconds()};
}

double countdown_left(Countdown *countdown) {
  double now = clock_seconds();
  countdown->left -= fmin(now - countdown->asked_at, LONGEST_STEP_SECONDS);
  countdown->asked_at = now;
  return countdown->left;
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
