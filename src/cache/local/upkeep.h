// What people do to the local cache. Unlike a build's calls, these report their faults.
#pragma once

#include "cache/local/catalog.h"

typedef struct {
  Amount stored;
  uint64_t disk_bytes;
  Counts own, all; // See usage_counts.
} Statistics;

bool upkeep_statistics(Cache *cache, Statistics *statistics, Error *error);

typedef LIST(Summary) Summaries;

// Fills an empty list with the builds, the most recently used first. Each one's bytes include the
// code of its launches.
bool upkeep_list(Cache *cache, Summaries *summaries, Error *error);
void summaries_free(Summaries *summaries);

// Removes the least recently used entries until at most `bytes` are left.
bool upkeep_prune(Cache *cache, uint64_t bytes, Amount *removed, Error *error);
// Removes all entries, from memory too, and resets the statistics.
bool upkeep_clear(Cache *cache, Amount *removed, Error *error);

typedef struct {
  uint64_t entries; // The sound ones. Where damage is not mended, those before it.
  bool damaged, mended;
} Verdict;

// Reads every record, and mends any damage unless the mode forbids writing.
bool upkeep_verify(Cache *cache, Verdict *verdict, Error *error);

// Writes the entries that any item of `selection` names: by program, by device, or by key or eight
// or more of its first digits. An item that names none is an error. NULL selects all.
bool upkeep_export(Cache *cache, const char *path, const Strings *selection, Amount *written,
                   Error *error);
// Checks the whole bundle before it changes anything.
bool upkeep_import(Cache *cache, const char *path, Amount *added, Error *error);
