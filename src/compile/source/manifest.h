// The record of what one compile asked the file system, and the answers that it got. While the disk
// still gives those answers, the same request compiles to the same binary.
#pragma once

#include "compile/source/readings.h"
#include "compile/source/unit.h"

// The root of a path that the source named in full.
#define MANIFEST_ABSOLUTE UINT32_MAX

typedef struct {
  uint32_t root; // An index into the unit's roots, never the private one; or MANIFEST_ABSOLUTE.
  char *path;    // From that root, as the compiler spelt it.
  SeenKind kind;
  Digest digest; // Of a file's bytes as they were on disk.
  // `#pragma once` tells a link from a copy. So if an earlier path had the same bytes, this is the
  // number, from 1, of the first path that was this very file, perhaps its own. Otherwise it is 0,
  // as it always is in the entries of the first release.
  uint32_t same_as;
  bool leads_to_system; // It was a header of the toolchain's, though its name does not say so.
} SeenPath;

// All zeroes is empty. Everything is owned.
typedef struct {
  LIST(SeenPath) paths;
  bool located;    // The source uses __FILE__, so the result holds only where
  Digest location; // unit_location still gives this.
  bool uses_math;  // gpulua's math functions, accumulators or standard headers were compiled in,
  Digest math;     // and their text had this digest.
} Manifest;

// Records that the result holds only with today's kernels/math/, plain/ and std/.
void manifest_note_math(Manifest *manifest);

// Asks the disk again, under the roots of `unit`. With `changes` NULL it stops at the first
// difference; otherwise it appends a phrase for each, such as "a.h changed".
bool manifest_matches(const Manifest *manifest, const Unit *unit, Readings *readings,
                      Strings *changes);

// Where it is on disk. The caller frees it.
char *manifest_real_path(const SeenPath *seen, const Unit *unit);

// Whether this file is one of the toolchain's own headers, by where it really is on disk.
bool manifest_is_system(const SeenPath *seen, const Unit *unit);

// Whether it has a quick digest, as the hundreds of nvcc's and hipcc's own headers have.
bool manifest_is_quick(const SeenPath *seen);

// Whether its name alone says so.
bool manifest_names_system(const SeenPath *seen, const Unit *unit);

void manifest_copy(Manifest *to, const Manifest *from);
void manifest_encode(Text *out, const Manifest *manifest);
void manifest_decode(Reader *in, Manifest *manifest);
void manifest_free(Manifest *manifest);
