// Exclusive locks on single bytes of a file. They end with their process, and a child does not
// inherit them. Closing any descriptor of the file releases all of this process's locks on it.
#ifndef GPULUA_CACHE_LOCAL_LOCK_H
#define GPULUA_CACHE_LOCAL_LOCK_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  LOCK_TAKEN,
  LOCK_BUSY,
  LOCK_BROKEN, // The cause is in errno.
} LockResult;

// Waits at most `seconds`, and no longer once an interrupt is pending, which it leaves pending.
LockResult lock_byte(int descriptor, int64_t offset, double seconds);
void unlock_byte(int descriptor, int64_t offset);

// Seconds since 1970. Processes and machines compare these, so the monotonic clock will not do.
double wall_seconds(void);
// Whether an interrupt is pending. It stays so, for the caller of the cache to see.
bool interrupt_is_pending(void);

#endif
