// Time, and the request to stop waiting.
#pragma once

#include "base/error.h"

// Seconds on the monotonic clock.
double clock_seconds(void);
// Seconds since 1970, for times that processes and machines compare.
double clock_wall_seconds(void);
// Returns early when a signal arrives.
void clock_sleep(double seconds);

// The host's SIGINT handler calls interrupt_request, which is async-signal-safe. Every long wait
// calls interrupt_check at least ten times a second: it consumes a pending request, fills an
// `interrupted` error and returns false.
void interrupt_request(void);
bool interrupt_check(Error *error);
// For a wait that cannot report it. The request stays pending.
bool interrupt_is_pending(void);
