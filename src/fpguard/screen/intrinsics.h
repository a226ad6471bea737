// The functions with which an author asks for an approximate or fused result.
#ifndef GPULUA_FPGUARD_SCREEN_INTRINSICS_H
#define GPULUA_FPGUARD_SCREEN_INTRINSICS_H

#include "fpguard/options/options.h"

typedef enum {
  INTRINSIC_NONE,
  INTRINSIC_FUSED,
  INTRINSIC_APPROXIMATE,
} IntrinsicKind;

// What this name is in the language of the table's compiler.
IntrinsicKind intrinsic_kind(const OptionTable *table, const char *name);
// Appends macros that put `prefix` before the name of each approximate function of OpenCL.
void intrinsics_rename_opencl(const char *prefix, Text *out);

#endif
