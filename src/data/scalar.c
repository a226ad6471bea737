#include "data/scalar.h"

#define SCALAR_ROW(id, ...) {__VA_ARGS__},
const ScalarRow scalar_rows[SCALAR_COUNT] = {{.name = "unknown"}, SCALAR_ROWS(SCALAR_ROW)};
