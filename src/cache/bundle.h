// A bundle: entries in one file, between a header and an index.
#pragma once

#include "base/save.h"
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
  LIST(BundleItem) items; // In the order of the file.
} Bundle;

// Checks all but the entries themselves. After a failure there is nothing to close.
bool bundle_open(Bundle *bundle, const char *path, Error *error);
// Replaces `bytes`, and fills an empty entry from them.
bool bundle_read(const Bundle *bundle, const BundleItem *item, Text *bytes, Entry *entry,
                 Error *error);
void bundle_close(Bundle *bundle);

// A bundle on its way to `path`, which gets all of it or stays as it was.
typedef struct {
  const char *path; // Borrowed.
  Save save;
  Text items; // Those of the index.
  uint32_t count;
  uint64_t size;
} BundleWriter;

void bundle_begin(BundleWriter *writer, const char *path);
void bundle_add(BundleWriter *writer, const Digest *request, Reader entry);
bool bundle_finish(BundleWriter *writer, Error *error);
// Abandons a bundle that was not finished. Accepts all zeroes.
void bundle_writer_free(BundleWriter *writer);
