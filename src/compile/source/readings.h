// What one lookup has found on disk, so that it reads each path once, however many entries and
// programs name it. Nothing but a file's bytes shows every edit: a write through a shared mapping
// need not move any of its times. So readings must not outlast the call that made them.
#pragma once

#include "base/digest.h"
#include "base/error.h"

#include <sys/types.h>

// Cache entries store these numbers.
typedef enum {
  SEEN_ABSENT,
  SEEN_FILE,
  SEEN_DIRECTORY,
} SeenKind;

typedef struct {
  char *path;
  bool is_quick; // Its digest is of that sort.
  SeenKind kind;
  bool is_read; // It is a regular file, and these describe the handle that it was read from:
  Digest digest;
  dev_t device;
  ino_t inode;
} Reading;

// Reads the file at its `path` into `bytes`, which start empty, and sets the fields after `kind`.
bool reading_take(Reading *reading, Text *bytes, Error *error);

// All zeroes is empty, and readings_free leaves it so.
typedef struct {
  void *by_path;
} Readings;

// The result lasts until readings_free.
const Reading *readings_get(Readings *readings, const char *path, bool is_quick);
void readings_free(Readings *readings);

// Whether both paths lead to one file or directory now. Inode numbers from two moments cannot tell,
// since a new file may get the number of a deleted one.
bool paths_are_one_file(const char *a, const char *b);
// The steps of `path`, with dots resolved as text and no leading slash. The caller frees it.
char *path_without_dots(const char *path);
