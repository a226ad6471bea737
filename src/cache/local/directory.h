// The cache's directory, and the locks on its files. Names lie within the subdirectory of this
// version of the format.
#pragma once

#include "cache/level.h"

#define FINDINGS_DIRECTORY "findings"

typedef enum {
  DIRECTORY_TRUSTED,
  DIRECTORY_ABSENT,
  DIRECTORY_REFUSED,
} DirectoryState;

// Every `error` here may be NULL, where the cause does not matter.

// Entries are code, so the directory must be one that nobody else can write.
DirectoryState directory_check(const Cache *cache, Error *error);
// The path of a file in it, which the caller frees. It is empty if there is no directory.
char *directory_path(const Cache *cache, const char *name);
// Fills the error that says why the directory cannot be used, and returns false.
bool directory_fail(const Cache *cache, const char *cause, Error *error);

// Opens a file for reading and writing, and makes it and the directory if need be; or gives -1.
int lock_file_open(const Cache *cache, const char *name, Error *error);
// Releases its locks, and sets it to -1.
void lock_file_close(int *descriptor);

typedef enum {
  LOCK_TAKEN,
  LOCK_BUSY,
  LOCK_BROKEN, // The cause is in errno.
} LockResult;

// The lock belongs to the open file, so it also excludes other caches in this process. It waits at
// most `seconds`, and no longer once an interrupt is pending.
LockResult lock_byte(int descriptor, int64_t offset, double seconds);
void unlock_byte(int descriptor, int64_t offset);
