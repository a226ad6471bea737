// The records of the local database, and their keys.
//
// Entries lie under ascending numbers, before all the other records. A new table then overlaps only
// the newest entries and the small indexes, so compaction seldom has to copy an old binary.
#pragma once

#include "cache/local/database.h"

enum {
  KIND_ENTRY = 'E',    // By number.
  KIND_NAME = 'N',     // By program name, with or without a device: the last entry's number.
  KIND_VARIANTS = 'R', // By request: its entries, one for each manifest.
  KIND_SUMMARY = 'S',  // By entry key.
  KIND_TOTALS = 'T',
};

#define MAX_VARIANTS 16

typedef struct {
  Digest key;
  uint64_t number;
} Variant;

// The newest comes first.
typedef struct {
  Variant items[MAX_VARIANTS];
  size_t count;
} Variants;

// What is known of an entry without reading it. The strings are owned.
typedef struct {
  Digest request, key;
  uint64_t number;
  uint64_t bytes; // With its share of the indexes.
  double stored_at, compile_seconds;
  double used_at; // Only upkeep_list sets it.
  char *name, *device;
} Summary;

typedef struct {
  uint64_t last_number, entries, bytes;
} Totals;

Key key_of_entry(uint64_t number);
uint64_t number_in_key(const Key *key);
Key key_of_digest(char kind, const Digest *digest);
// `device` may be NULL.
Key key_of_name(const char *name, const char *device);

// A record that is absent reads as false, 0 or empty. So does one that is damaged, and it is
// reported to the database.
uint64_t index_get_name(Cache *cache, Key key);
Variants index_get_variants(Cache *cache, const Digest *request);
bool index_get_summary(Cache *cache, const Digest *key, Summary *summary);
bool index_read_summary(Cache *cache, ReadMode mode, Key *key, Summary *summary);
bool index_get_totals(Cache *cache, Totals *totals);
// Reads every record of a kind, which is not KIND_ENTRY.
void index_check(Cache *cache, char kind);

void index_put_name(Cache *cache, Key key, uint64_t number);
// Deletes the record if there are none.
void index_put_variants(Cache *cache, const Digest *request, const Variants *variants);
void index_put_summary(Cache *cache, const Summary *summary);
void index_put_totals(Cache *cache, const Totals *totals);

void summary_free(Summary *summary);
