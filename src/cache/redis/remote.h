// The store that machines share: signed entries on a Redis server, and leases on the requests that
// are being compiled. Without a server and a secret, or after a fault, these find and do nothing.
#ifndef GPULUA_CACHE_REDIS_REMOTE_H
#define GPULUA_CACHE_REDIS_REMOTE_H

#include "cache/entry.h"

// Fails if GPULUA_REMOTE is malformed.
bool remote_configure(Error *error);
// "HOST:PORT", or NULL if none is set.
const char *remote_address(void);
bool remote_is_active(void);

// Asks in one round trip, and fills the empty entry of each request that has an answer.
void remote_find(const CacheRequest *const *requests, Entry *entries, size_t count);
void remote_store(const Digest *request, const Text *entry);

// After CLAIM_FOUND the entry is filled. `*leased` tells whether there is a lease to release.
ClaimResult remote_claim(const CacheRequest *request, double waited, bool *leased, Entry *entry);
void remote_renew(const Digest *requests, size_t count);
void remote_release(const Digest *request);

#endif
