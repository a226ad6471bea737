// Saving a file that a user named. The bytes go to a draft beside it, which then takes its place in
// one step, so a failure leaves the old file whole. A symbolic link stays, and its target is
// replaced. An old file's permissions stay, with its owner and group where that is allowed, and a
// new file's follow the umask. A pipe, a device, /dev/stdout and a file in a directory that cannot
// be written are written in place, and keep their old bytes until the first write.
#pragma once

#include "base/memory.h"

#include <sys/types.h>

typedef struct {
  bool is_begun;
  bool replaces;      // There is an old file.
  bool has_old_bytes; // It is written in place, and has not been emptied yet.
  int descriptor;
  int failure;  // The errno of the first step that failed. Later steps then do nothing.
  char *draft;  // NULL when writing in place.
  char *target; // What the draft will replace.
} Save;

// Even if it fails, call save_finish or save_abandon.
void save_begin(Save *save, const char *path);
// The same, where a new file gets no more permissions than these.
void save_begin_with_mode(Save *save, const char *path, mode_t mode);
void save_write(Save *save, const void *bytes, size_t size);
// Replaces bytes that were written before. On a pipe it fails with ESPIPE.
void save_overwrite(Save *save, uint64_t offset, const void *bytes, size_t size);
// If any step failed, returns false and leaves the cause in errno.
bool save_finish(Save *save);
// Removes the draft. After save_finish, and for all zeroes, it does nothing.
void save_abandon(Save *save);

// The three steps in one.
bool save_file(const char *path, const void *bytes, size_t size);
