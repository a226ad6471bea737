// Statistics and last-use times. They lie in a plain file beside the database, so that a hit never
// has to write to LevelDB. Nothing depends on them being right, and their faults are silent.
#pragma once

#include "cache/entry.h"

typedef struct {
  uint64_t builds[FOUND_REMOTELY + 1]; // By CacheLevel; those found nowhere are the misses.
  double saved_seconds, compile_seconds;
} Counts;

#define USAGE_BATCH 256

typedef struct {
  uint64_t number;
  double at;
} Use;

// All zeroes is empty.
typedef struct {
  Counts own;
  double flushed_at;
  // What the file has not been told yet.
  bool has_pending;
  Counts pending;
  Use uses[USAGE_BATCH];
  size_t use_count;
} Usage;

// Counts a build. In the mode `on` the file gets it within a second's batch, or at cache_flush.
void usage_count(Cache *cache, CacheLevel level, const Entry *entry);
void usage_forget_pending(Cache *cache);
// The counts of this cache, and of all that have used the directory since it was last cleared.
void usage_counts(Cache *cache, Counts *own, Counts *all);
void usage_erase(Cache *cache);

// A descriptor for usage_last_hit, which the caller closes. It may be -1.
int usage_open(Cache *cache);
// In seconds since 1970; 0 if the entry with this number has had no hit.
double usage_last_hit(int descriptor, uint64_t number);
