// NumPy's format for one array: a magic string, a version, a Python dictionary and the elements.
#pragma once

#include "data/files/input.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct {
  Layout layout; // Holds a reference to its record, which the caller releases even after a failure.
  bool big_endian, fortran_order;
  size_t data_offset;
} NpyHeader;

// Reads up to the elements, and checks that they are all there.
bool npy_header_read(const ByteSource *source, NpyHeader *header, Error *error);
// Little-endian and row-major, in version 1.0 unless a field's name needs the UTF-8 of 3.0.
void npy_header_format(const Layout *layout, Text *out);

// `into` has the header's layout.
bool npy_read_elements(const ByteSource *source, const NpyHeader *header, Array *into,
                       Error *error);
