// Everything that one compile may read, named so that it does not depend on where the project is.
//
// A compiler never sees the user's directories. It sees root N as the relative directory
// ".gpulua/N", and part K as the file "gpulua-source-K" in that part's root. So keys, manifests and
// stored logs hold no path of the project, no path needs quoting, and each part keeps its own line
// numbers without #line, which some compilers ignore.
#pragma once

#include "base/digest.h"
#include "compile/source/source.h"

#define UNIT_DIRECTORY ".gpulua"
#define UNIT_PART_PREFIX "gpulua-source-"
// Root 0 is no directory of the user's. It holds the header map and the parts that came from no
// file, and it is searched first.
#define UNIT_PRIVATE_ROOT 0

typedef struct {
  char *label;     // What diagnostics put before a file's name: "" or a path that ends in a slash.
  char *directory; // Absolute, or NULL for the private root. It need not exist.
  bool searched;   // On the include path, in the order of the roots. Otherwise it holds a part.
  bool system;     // The toolchain's own headers.
} UnitRoot;

typedef struct {
  char *label;
  uint32_t root;
  char *text;
} UnitPart;

// A header that never changes and outlives every unit, so it is neither copied nor hashed again.
typedef struct {
  const char *name, *text;
  DigestHex digest;
} SharedHeader;

// The compiler reads the parts in order. The first holds the defines, as #define lines, and an
// #include for each forced header. A name in `headers` hides a file of that name beside a part.
typedef struct {
  LIST(UnitRoot) roots;
  LIST(UnitPart) parts;
  Pairs headers;              // Sorted by name.
  const SharedHeader *shared; // If not NULL, one of `headers` borrows its text.
} Unit;

// What a build adds to its program's source. Each pointer is borrowed, and none is NULL.
typedef struct {
  const Source *overrides; // Its defines and headers replace the program's.
  const char *macros;      // #define and #undef lines that came from options.
  const Strings *forced_includes, *include_dirs;
  const Strings *system_dirs;
  const Pairs *system_headers;       // The user's header map overrides these,
  const SharedHeader *shared_header; // and either overrides this.
} UnitExtras;

// Fills an empty unit.
void unit_assemble(Unit *unit, const Source *source, const UnitExtras *extras);
// Appends what a cache key must cover, as labelled facts.
void unit_describe(const Unit *unit, Facts *facts);
// Covers every label and directory, for a compile whose result depends on them.
Digest unit_location(const Unit *unit);
// `text` with each of the compiler's names for a file replaced by the user's. The caller frees it.
char *unit_translate(const Unit *unit, const char *text);

// What a compiler's name for a file stands for. Everything is borrowed.
typedef struct {
  const UnitRoot *root; // NULL if the name is in none.
  const char *path;     // Within the root, or NULL for a part.
  const char *text;     // NULL if it is on disk.
} UnitFile;

UnitFile unit_find_file(const Unit *unit, const char *name);

void unit_encode(Text *out, const Unit *unit);
void unit_decode(Reader *in, Unit *unit);
void unit_free(Unit *unit);
