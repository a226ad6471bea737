// Statistics and last-use times. They lie in a plain file beside the database, so that a hit never
// has to write to LevelDB. Nothing depends on them being right, and their faults are silent.
#ifndef GPULUA_CACHE_LOCAL_USAGE_H
#define GPULUA_CACHE_LOCAL_USAGE_H

#include "cache/entry.h"

typedef struct {
  uint64_t builds[FOUND_REMOTELY + 1]; // By CacheLevel; those found nowhere are the misses.
  double saved_seconds, compile_seconds;
} Counts;

// Counts a build. In the mode `on` the file gets it within a second's batch, or at exit.
void usage_count(CacheLevel level, const Entry *entry);
const Counts *usage_of_process(void);
// The counts of all processes, since the cache was last cleared.
Counts usage_of_cache(void);
void usage_erase(void);

typedef struct {
  int descriptor;
} UseTimes;

UseTimes use_times_open(void);
// In seconds since 1970; 0 if the entry with this number has had no hit.
double use_times_get(const UseTimes *times, uint64_t number);
void use_times_close(UseTimes *times);

#endif
