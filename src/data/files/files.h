// Loading and saving arrays. A file's bytes are never trusted.
#pragma once

#include "data/array.h"

// What lists the arrays of an archive: its JSON, or all of its .npy headers.
#define ARCHIVE_MAX_INDEX ((size_t)16 << 20)
// An archive with more data than this gives deferred arrays; see array_defer.
#define ARCHIVE_READ_AT_ONCE ((size_t)16 << 20)

typedef enum {
  FORMAT_NPY,
  FORMAT_NPZ,
  FORMAT_SAFETENSORS,
  FORMAT_CSV,
  FORMAT_RAW,
  FORMAT_UNSTATED,
} FileFormat;

// These are also the extensions. A NULL ends them.
extern const char *const file_format_names[];
// By its extension, in any case; FORMAT_NPY for any other.
FileFormat file_format_of(const char *path);

static inline bool file_format_has_names(FileFormat format) {
  return format == FORMAT_NPZ || format == FORMAT_SAFETENSORS;
}

typedef struct {
  char *name;
  Array *array;
} NamedArray;

// Owns all that it holds. A format without names has exactly one array.
typedef struct {
  FileFormat format;
  LIST(NamedArray) arrays;
  Pairs metadata; // Only safetensors has it.
} FileContents;

// Takes over the reference to the array.
void contents_add(FileContents *contents, const char *name, Array *array);
void contents_free(FileContents *contents);

// Borrows everything. An option that the format has no use for is a `usage` error.
typedef struct {
  FileFormat format;
  const Strings *names; // Of the arrays to take from an archive, or NULL for all.
  // For raw and CSV files:
  const Layout *type;  // Or NULL.
  const Layout *shape; // The same. Its type does not count.
  size_t skip;         // Bytes, or lines.
  char delimiter;      // 0 for a comma.
} LoadOptions;

// Fills empty contents, which the caller frees even after a failure. It needs little more memory
// than the arrays that it reads, and for CSV the text.
bool files_load(const char *path, const LoadOptions *options, FileContents *contents, Error *error);
// With the guarantees of base/save.h. No array is deferred. It sorts them.
bool files_save(const char *path, FileContents *contents, bool compress, Error *error);
