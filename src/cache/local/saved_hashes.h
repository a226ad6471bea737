// The digests of headers, kept in the cache's directory for the next process, since hashing a large
// library such as CUB takes several times as long as the rest of a hit. Faults are silent.
#ifndef GPULUA_CACHE_LOCAL_SAVED_HASHES_H
#define GPULUA_CACHE_LOCAL_SAVED_HASHES_H

#include "cache/level.h"

// With fewer files than this, hashing them is as quick.
#define SAVED_HASHES_WORTHWHILE 64

// Only the first call does anything.
void saved_hashes_load(Cache *cache);
// Writes the file if enough has been learned since it was last written.
void saved_hashes_update(Cache *cache);

#endif
