// A bundle: entries in one file, between a header and an index.
#pragma once

#include "base/save.h"
#include "cache/entry.h"

// The header is a record that holds the offset of the index, which is a record too.
#define BUNDLE_HEADER_MAGIC "GLcb"
#define BUNDLE_HEADER_BYTES (RECORD_OVERHEAD + sizeof(uint64_t))
#define BUNDLE_INDEX_MAGIC "GLbi"
// This index also has a signature for each entry.
#define BUNDLE_SIGNED_INDEX_MAGIC "GLbs"

typedef struct {
  Digest request, signature;
  uint64_t offset, size;
} BundleItem;

typedef struct {
  char *path;
  int descriptor;
  bool is_signed;
  const char *secret;     // Borrowed. Set only if others could change the file, so entries need it.
  LIST(BundleItem) items; // In the order of the file.
} Bundle;

// Checks all but the entries themselves. They are code, so a file that another user could change
// must be signed with `secret`, which may be NULL. After a failure there is nothing to close.
bool bundle_open(Bundle *bundle, const char *path, const char *secret, Error *error);
// Replaces `bytes`, and fills an empty entry from them.
bool bundle_read(const Bundle *bundle, const BundleItem *item, Text *bytes, Entry *entry,
                 Error *error);
void bundle_close(Bundle *bundle);

// A bundle on its way to `path`, which gets all of it or stays as it was.
typedef struct {
  const char *path, *secret; // Borrowed.
  Save save;
  Text items; // Those of the index.
  uint32_t count;
  uint64_t size;
} BundleWriter;

// The bundle is signed unless `secret` is NULL.
void bundle_begin(BundleWriter *writer, const char *path, const char *secret);
void bundle_add(BundleWriter *writer, const Digest *request, Reader entry);
bool bundle_finish(BundleWriter *writer, Error *error);
// Abandons a bundle that was not finished. Accepts all zeroes.
void bundle_writer_free(BundleWriter *writer);
