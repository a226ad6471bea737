// libzip, loaded at its first use. It brings OpenSSL, which would nearly double gpulua's start-up.
#pragma once

#include "base/error.h"

#include <zip.h>

// clang-format off
#define LIBZIP_FUNCTIONS(X) \
  X(close) X(discard) X(error_fini) X(error_set) X(error_strerror) X(error_to_data) X(fclose) \
  X(file_add) X(file_set_dostime) X(file_strerror) X(fopen_index) X(fread) X(get_num_entries) \
  X(open_from_source) X(set_file_compression) X(source_buffer_fragment) X(source_filep_create) \
  X(source_free) X(source_function_create) X(source_seek_compute_offset) X(stat_index) X(strerror)
// clang-format on

#define LIBZIP_MEMBER(name) __typeof__(zip_##name) *(name);
typedef struct {
  LIBZIP_FUNCTIONS(LIBZIP_MEMBER)
} Libzip;

// It may be used once libzip_load has succeeded.
extern Libzip libzip;

// Fails with `unavailable`. Any thread may call it.
bool libzip_load(Error *error);
