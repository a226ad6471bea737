// Which process, of those that share the cache's directory, is compiling which request. A claim is
// a lock, so it ends with its holder; a heartbeat shows that the holder has not been stopped.
#ifndef GPULUA_CACHE_LOCAL_CLAIMS_H
#define GPULUA_CACHE_LOCAL_CLAIMS_H

#include "base/digest.h"

// Returns false if another process is at work on the request, and worth waiting for. Each success
// is matched by one claims_drop.
bool claims_take(const Digest *request, double waited);
void claims_beat(const Digest *request);
void claims_drop(const Digest *request);

#endif
