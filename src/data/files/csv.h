// What reading and writing CSV share. A line holds one record, or the last dimension of an array.
#pragma once

#include "data/files/formats.h"

#include <locale.h>

// Wider lines would be too much for the programs that read CSV.
#define CSV_MAX_RECORD_COLUMNS ((size_t)16384)

typedef struct {
  char *title; // Such as "v[2]" or "inner.x". NULL unless it is of a record.
  ScalarType type;
  size_t offset;
} CsvColumn;

// The scalars of one element, in order.
typedef LIST(CsvColumn) CsvColumns;

// The caller frees them even after a failure.
bool csv_columns(const Layout *layout, CsvColumns *columns, Error *error);
void csv_columns_free(CsvColumns *columns);

// Between these, this thread's numbers have a decimal point, whatever the script's locale.
locale_t csv_begin_numbers(void);
void csv_end_numbers(locale_t before);
