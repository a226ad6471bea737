#include "base/clock.h"

#include <stdatomic.h>
#include <time.h>

static atomic_bool interrupt_pending;

double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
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
