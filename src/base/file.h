// Whole-file reads and writes, and directory trees.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <sys/stat.h>

// Appends a regular file to `out`. A device, pipe or directory is a `usage` error and is never
// read; a file over `limit` bytes is a `limit` error. `status`, if not NULL, describes the file as
// it was before the read.
bool file_read(const char *path, size_t limit, Text *out, struct stat *status, Error *error);

// Between these two, a write to a pipe with no reader, or past the limit on the size of files,
// fails in this thread without a fatal signal. The process's own handlers are left alone, and so is
// errno.
sigset_t file_hold_signals(void);
void file_release_signals(const sigset_t *before);

// These return false and leave the cause in errno, and raise no signal. What they create is private
// to its owner.
bool file_write_all(int descriptor, const void *bytes, size_t size);
bool file_write_at(int descriptor, const void *bytes, size_t size, off_t offset);
bool file_write(const char *path, const void *bytes, size_t size);
// Makes the directories that lead to it too.
bool file_write_new(const char *path, const void *bytes, size_t size);
bool file_make_directories(const char *path);
// Does not follow symbolic links.
bool file_remove_tree(const char *path);

// Appends the paths that exist and are `start`, as plain text, and then a match of `pattern`, which
// may have braces.
void file_glob(const char *start, const char *pattern, Strings *paths);

// Who else could change a file or directory, as a phrase such as "others can write to it"; or NULL
// for nobody but this user and root. `status` is that of `path`.
const char *file_exposure(const char *path, const struct stat *status);

// TMPDIR, or /tmp.
const char *file_temporary_root(void);
// The real path of a new private directory there, which the caller frees; or NULL and errno. A
// missing TMPDIR is made.
char *file_make_temporary_directory(void);
// `path` from the current directory, with links and dots left as they are. The caller frees it.
char *file_absolute_path(const char *path);
