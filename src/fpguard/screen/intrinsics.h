// The functions with which an author asks for an approximate or fused result.
#pragma once

#include "base/text.h"

// Bits, so that a name can belong to several.
typedef enum {
  LANGUAGE_OPENCL = 1,
  LANGUAGE_HIP = 2,
  LANGUAGE_CUDA = 4,
} Language;

typedef enum {
  INTRINSIC_NONE,
  INTRINSIC_FUSED,
  INTRINSIC_APPROXIMATE,
} IntrinsicKind;

// The name of inline assembly whose instructions the screen cannot tell.
#define INTRINSIC_UNREADABLE "asm"

// A call of an explicitly approximate or fused function in the user's source, or such an
// instruction in its inline assembly.
typedef struct {
  char *name, *file;
  uint32_t line;
  bool approximate; // False for fma().
} Intrinsic;

typedef LIST(Intrinsic) Intrinsics;

void intrinsics_free(Intrinsics *intrinsics);
IntrinsicKind intrinsic_kind(Language language, const char *name);
// Appends macros that put `prefix` before each approximate function that only this language has.
void intrinsics_rename(Language language, const char *prefix, Text *out);
