// The size of a launch: from the fields that a script gives, to a Range that its device can run.
#pragma once

#include "backends/runtime.h"

typedef enum {
  RANGE_GLOBAL,
  RANGE_GROUP,
  RANGE_GRID,
  RANGE_BLOCK,
  RANGE_SHARED,
  RANGE_OFFSET,
  RANGE_CLUSTER,
  RANGE_COOPERATIVE,
  RANGE_KEY_COUNT,
} RangeKey;

// Their names, and then NULL.
extern const char *const range_keys[];

// A number counts as one dimension, and a boolean as a number. Sizes are below 2^63.
typedef struct {
  size_t dimensions;
  size_t sizes[3];
} Extent;

typedef struct {
  unsigned given; // A bit for each key. The other extents mean nothing.
  Extent extents[RANGE_KEY_COUNT];
} RangeFields;

bool range_from_fields(const RangeFields *fields, Range *range, Error *error);
// `max_group` is that of the kernel.
bool range_check(const Range *range, const Device *device, const char *kernel, size_t max_group,
                 Error *error);
