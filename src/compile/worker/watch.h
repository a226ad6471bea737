// Answers a compiler's questions about the user's files, and records them. The compiler reads only
// screened copies, so the bytes that were hashed and screened are the bytes that it compiles.
//
// Paths under UNIT_DIRECTORY exist only through the watch. An absolute path is watched while the
// compiler is between the files WATCH_BEGIN and WATCH_END, since at other times it is the
// toolchain's own.
#pragma once

#include "compile/source/manifest.h"
#include "compile/source/served.h"
#include "compile/worker/copies.h"
#include "compile/worker/standard.h"

#define WATCH_BEGIN SCREEN_MARKER "begin"
#define WATCH_END SCREEN_MARKER "end"

// Set the first group and zero the rest. One watch can span several compiles, and reads a file
// once.
typedef struct {
  const Unit *unit;
  Copies *copies;
  Manifest *manifest;
  Standard *standard; // NULL if no compiler will ask.
  bool is_of_program; // The compiler is one, so only watch_redirect_for is answered.

  bool began;  // The compiler asked for WATCH_BEGIN, so its reads do pass through here.
  Error error; // Why a file was not served. After that, none is.
  void *answers;
  size_t answer_count;
  Strings header_names; // Those of the unit, without dots for directories.
} Watch;

// From now on, this one answers. NULL for none.
void watch_activate(Watch *watch);
// The path to use in the place of `path`, or NULL if it is absent. Any thread may call it.
const char *watch_redirect(const char *path);
// The same for the process `asker`, as a Watcher. Only the one that asked for WATCH_BEGIN is
// between the markers.
const char *watch_redirect_for(pid_t asker, const char *path);
// Answers as if a compiler had asked for `name`, which is absolute or under UNIT_DIRECTORY, and
// says whether it exists. No watch may be active.
bool watch_look(Watch *watch, const char *name);
// Fills `files` and `links` with each relative name that was answered with a file.
void watch_list_files(const Watch *watch, Served *served);
void watch_free(Watch *watch);

// The compiler's name for a part. The caller frees it.
char *watch_part_name(const Unit *unit, size_t part);
