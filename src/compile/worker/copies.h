// The screened copies of one job's files, in the scratch directory.
#pragma once

#include "compile/source/readings.h"
#include "compile/source/unit.h"
#include "fpguard/screen/source_screen.h"

typedef struct {
  char *name; // The compiler's.
  char *path; // Of the copy.
  Text text;
  bool system;
  // Of a file on disk; otherwise zero.
  Reading origin;
  Digest quick_digest;
  uint32_t number; // What copies_of_file was given with its first path.
  bool is_repeat;  // An earlier copy is of another file with the same bytes.
} Copy;

// Set the first group and zero the rest.
typedef struct {
  const Unit *unit;
  SourceScreen *screen;
  bool renames_limits; // See takeover_rename_limits.
  const Pairs *edited; // What the compiler reads instead of a copy's text, by name. May be NULL.

  bool located; // Each copy starts with a #line that gives the user's name for it.
  LIST(Copy *) all;
  size_t bytes_read;
} Copies;

// What these return lasts until copies_free. A name, or a file under any name, has one copy, which
// is what makes `#pragma once` work: the compilers go by the copy's inode. A file that is edited or
// replaced between the reading of two of its names counts as two files.
const Copy *copies_of_text(Copies *copies, const char *name, const char *text, Error *error);
const Copy *copies_of_file(Copies *copies, const char *name, const char *path, uint32_t number,
                           bool system, Error *error);
// Sets `edited`, and writes again the copies that this changes.
bool copies_edit(Copies *copies, const Pairs *edited, Error *error);
// Sets `located`, and writes again the copies that there are.
bool copies_locate(Copies *copies, Error *error);
// Appends the #line that says that the next line is this one of the file with the compiler's
// `name`.
void copies_add_line_directive(const Copies *copies, const char *name, uint32_t line, Text *out);
void copies_free(Copies *copies);

// Fills the error for a failed write to the scratch directory from errno, and returns false.
bool copies_cannot_write(Error *error);
