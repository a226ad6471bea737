// The record of what one compile asked the file system, and the answers that it got. While the disk
// still gives those answers, the same request compiles to the same binary.
#pragma once

#include "compile/source/hashes.h"
#include "compile/source/unit.h"

// The root of a path that the source named in full.
#define MANIFEST_ABSOLUTE UINT32_MAX

// Cache entries store these numbers.
typedef enum {
  SEEN_ABSENT,
  SEEN_FILE,
  SEEN_DIRECTORY,
} SeenKind;

typedef struct {
  uint32_t root; // An index into the unit's roots, never the private one; or MANIFEST_ABSOLUTE.
  char *path;    // From that root, as the compiler spelt it.
  SeenKind kind;
  Digest digest; // Of a file's bytes as they were on disk.
} SeenPath;

// All zeroes is empty. Everything is owned.
typedef struct {
  LIST(SeenPath) paths;
  bool located;    // The source uses __FILE__, so the result holds only where
  Digest location; // unit_location still gives this.
} Manifest;

// Asks the disk again, under the roots of `unit`. With `changes` NULL it stops at the first
// difference; otherwise it appends a phrase for each, such as "a.h changed".
bool manifest_matches(const Manifest *manifest, const Unit *unit, Hashes *hashes, Strings *changes);

// Whether this file is one of the toolchain's own headers, by where it really is on disk.
bool manifest_is_system(const SeenPath *seen, const Unit *unit);

void manifest_copy(Manifest *to, const Manifest *from);
void manifest_encode(Text *out, const Manifest *manifest);
void manifest_decode(Reader *in, Manifest *manifest);
void manifest_free(Manifest *manifest);
