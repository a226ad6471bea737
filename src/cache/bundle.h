// A bundle: entries in one file, between a header and an index.
#ifndef GPULUA_CACHE_BUNDLE_H
#define GPULUA_CACHE_BUNDLE_H

#include "cache/entry.h"

// The header is a record that holds the offset of the index, which is a record too.
#define BUNDLE_HEADER_MAGIC "GLcb"
#define BUNDLE_HEADER_BYTES (RECORD_OVERHEAD + sizeof(uint64_t))
#define BUNDLE_INDEX_MAGIC "GLbi"

typedef struct {
  Digest request;
  uint64_t offset, size;
} BundleItem;

typedef struct {
  char *path;
  int descriptor;
  LIST(BundleItem) items; // Sorted by request, once read.
} Bundle;

// Checks all but the entries themselves. After a failure there is nothing to close.
bool bundle_open(Bundle *bundle, const char *path, Error *error);
// Replaces `bytes`, and fills an empty entry from them.
bool bundle_read(const Bundle *bundle, const BundleItem *item, Text *bytes, Entry *entry,
                 Error *error);
void bundle_close(Bundle *bundle);

// Looks in the bundles that GPULUA_BUNDLES names, and warns of any that cannot be used.
bool bundles_find(const CacheRequest *request, Entry *entry);

// A bundle on its way to `path`, which gets all of it or stays as it was.
typedef struct {
  Bundle bundle;
  char *temporary;
  uint64_t size;
  int failure; // The first errno.
} BundleWriter;

void bundle_begin(BundleWriter *writer, const char *path);
void bundle_add(BundleWriter *writer, const Digest *request, const Text *entry);
// One of these releases the writer.
bool bundle_finish(BundleWriter *writer, Error *error);
void bundle_abandon(BundleWriter *writer);

#endif
