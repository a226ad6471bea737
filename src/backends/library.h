// Finds and reads shared libraries without loading them, and loads tables of functions from them.
#pragma once

#include "base/error.h"
#include "compile/source/hashes.h"

#include <elf.h>

// These give a path, which the caller frees, or NULL. A `name` that ends in a dot, such as
// "libnvrtc.so.", stands for the highest version. Libraries for another processor are passed over.
char *library_in(const char *directory, const char *name);
// `directories` are separated by colons, and may be NULL.
char *library_along(const char *directories, const char *name);
// Looks where the loader does: LD_LIBRARY_PATH, its cache, and the system's directories.
char *library_on_system(const char *name);
// The file that the loader would give the library at `path` for `name`.
char *library_find_dependency(const char *path, const char *name);

// Its first dynamic entry with this tag, such as DT_SONAME or DT_NEEDED, that begins with `prefix`.
// The caller frees it. NULL if there is none.
char *library_entry(const char *path, int64_t tag, const char *prefix);
// Text that identifies the library and the compiler libraries that it links (LLVM, Clang, comgr),
// and is the same wherever those files are. It holds each one's build ID, or else a hash of all its
// bytes. The caller frees it. NULL if the file is no library.
char *library_fingerprint(const char *path, Hashes *hashes);
// Whether this is among its string constants.
bool library_has_string(const char *path, const char *string);
// The string constant that has `start`, from there on, or NULL. The caller frees it.
char *library_text(const char *path, const char *start);
// The directory of the file that `path` leads to. The caller frees it.
char *library_directory(const char *path);

// Held while a driver is started, which sessions must not do at once. A thread may take it twice.
void library_lock(void);
void library_unlock(void);

// Where in a table of function pointers one symbol goes.
typedef struct {
  const char *name;
  size_t offset;
} LibrarySymbol;

// Loads a library for good, and fills `table`. Fails with `unavailable`.
bool library_load(const char *path, const LibrarySymbol *symbols, size_t count, void *table,
                  Error *error);
// The same for one that is loaded, leaving NULL for each symbol that it lacks.
void library_load_optional(const char *path, const LibrarySymbol *symbols, size_t count,
                           void *table);
