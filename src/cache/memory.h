// The memory level: the entries that this process used last, up to a fixed size.
#ifndef GPULUA_CACHE_MEMORY_H
#define GPULUA_CACHE_MEMORY_H

#include "cache/entry.h"

// Each gives NULL, or an entry that is borrowed until the level next changes. The first checks the
// manifest against the disk.
const Entry *recent_find(const CacheRequest *request);
const Entry *recent_find_last(const char *name);

// Takes over the entry, in place of any with its key, and leaves it empty.
void recent_add(Entry *entry);
void recent_clear(void);

#endif
