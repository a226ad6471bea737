// Time, and the request to stop waiting.
#pragma once

#include "base/error.h"

// Seconds on the monotonic clock.
double clock_seconds(void);
// Seconds since 1970, for times that processes and machines compare.
double clock_wall_seconds(void);
// Returns early when a signal arrives.
void clock_sleep(double seconds);

// A time limit that stands still while the process is suspended, as by Ctrl-Z or a batch system.
// Ask at least five times a second: of a longer gap, only a fifth of a second counts.
typedef struct {
  double left, asked_at;
} Countdown;

Countdown countdown_start(double seconds);
// The seconds that remain; 0 or less once it has run out.
double countdown_left(Countdown *countdown);

// The host's SIGINT handler calls interrupt_request, which is async-signal-safe. Every long wait
// calls interrupt_check at least ten times a second: it consumes a pending request, fills an
// `interrupted` error and returns false.
void interrupt_request(void);
bool interrupt_check(Error *error);
// For a wait that cannot report it. The request stays pending.
bool interrupt_is_pending(void);
