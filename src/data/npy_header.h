// The start of a .npy file: a magic string, a version, and a Python dictionary.
#pragma once

#include "data/layout.h"

// NumPy itself refuses more than 10,000 bytes by default.
#define NPY_MAX_HEADER ((size_t)65536 + 12)

typedef struct {
  Layout layout;
  bool big_endian, fortran_order;
  size_t data_offset;
} NpyHeader;

// `bytes` are the first NPY_MAX_HEADER of the file, or all of it. They are not trusted.
bool npy_header_parse(const char *bytes, size_t size, NpyHeader *header, Error *error);
// Version 1.0, little-endian and row-major.
void npy_header_format(const Layout *layout, Text *out);
