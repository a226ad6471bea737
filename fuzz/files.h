// What the targets for files of arrays share: whatever loads must save, and load again the same.
#pragma once

#include "fuzz.h"

#include "base/file.h"
#include "data/compare.h"
#include "data/files/files.h"

#include <sys/mman.h>
#include <unistd.h>

static inline bool load_all(const char *path, const LoadOptions *options, FileContents *contents,
                            Error *error) {
  bool ok = files_load(path, options, contents, error);
  for (size_t i = 0; ok && i < contents->arrays.count; i++)
    ok = array_fetch(contents->arrays.items[i].array, error);
  return ok;
}

static inline void require_same(const FileContents *first, const FileContents *second) {
  FUZZ_REQUIRE(first->arrays.count == second->arrays.count);
  FUZZ_REQUIRE(first->metadata.count == second->metadata.count);
  for (size_t i = 0; i < first->arrays.count; i++) {
    const NamedArray *named = &first->arrays.items[i];
    const Array *found = NULL;
    for (size_t k = 0; k < second->arrays.count; k++)
      if (strcmp(second->arrays.items[k].name, named->name) == 0)
        found = second->arrays.items[k].array;
    Comparison result;
    Error error = {0};
    FUZZ_REQUIRE(found &&
                 compare_arrays(named->array, found, first->format != FORMAT_CSV, &result, &error));
    FUZZ_REQUIRE(result.mismatches == 0);
  }
}

static inline void fuzz_file(const uint8_t *data, size_t size, LoadOptions options) {
  int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
  FUZZ_REQUIRE(file_write_all(descriptor, data, size));
  char *path = mem_format("/proc/self/fd/%d", descriptor);
  FileContents first = {0}, second = {0};
  Error error = {0};
  if (load_all(path, &options, &first, &error)) {
    options = (LoadOptions){.format = first.format, .type = options.type};
    FUZZ_REQUIRE(files_save(path, &first, first.format == FORMAT_NPZ && size % 2, &error));
    FUZZ_REQUIRE(load_all(path, &options, &second, &error));
    require_same(&first, &second);
  } else {
    FUZZ_REQUIRE(error.kind == ERROR_USAGE || error.kind == ERROR_LIMIT);
  }
  error_free(&error);
  contents_free(&first);
  contents_free(&second);
  free(path);
  close(descriptor);
}
