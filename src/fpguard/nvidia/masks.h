// The negative constants that a program's own files choose against zero, as in
// `i < n && kept[i] ? 0 : -INFINITY`.
#pragma once

#include "fpguard/repairs/comparisons.h"

// Set `program`, which it borrows, and zero the rest. The files are read at the first question.
typedef struct {
  const CompiledProgram *program;
  bool is_read;
  LIST(double) constants;
} Masks;

// Whether one of them is `value`, as a double or as a float.
bool masks_have(Masks *masks, double value);
void masks_free(Masks *masks);
