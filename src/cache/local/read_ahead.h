// Threads that read the entries of a large batch from LevelDB, while the caller is still preparing
// its later requests. They only save time: what they cannot read is looked up as usual, and only
// that lookup reports a fault.
#pragma once

#include "cache/level.h"

// As cache_expect, for a request that is not in memory.
void read_ahead_ask(Cache *cache, const CacheRequest *request, size_t more);
// Ends the threads. Each lookup whose entry they have read gets it, if it answers.
void read_ahead_finish(Cache *cache, Lookup *lookups, size_t count);
