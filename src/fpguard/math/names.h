// The vendors' functions whose results can differ between devices, and what takes the place of
// each.
#pragma once

#include "fpguard/screen/intrinsics.h"
#include "fpguard/verdict.h"

// Under `reproducible`, a macro puts this before each of the names.
#define MATH_TAKEN "gpulua_taken_"
// <gpulua.h> has the library's functions with this before their names.
#define MATH_PORTABLE "gpu_"
// Its types of accumulators start with this. As parameters they count as u64, so that a launch
// refuses the buffer of floats that an atomicAdd had.
#define MATH_ACCUMULATORS "gpu_accumulators_"

typedef struct {
  char name[40];
  unsigned languages;
  const char *form; // Its GPULUA_FORM_ macro in kernels/plain/, or NULL.
  char scalar[40];  // What that macro builds on, such as "gpulua_exp".
  char needs[24];   // The functions of kernels/math/ that it calls, which spaces separate.
  const char *why;  // Why it can differ, as a predicate; or NULL if gpulua has one of its own.
  const char *file; // The file of kernels/ that defines it outright, with no form; or NULL.
  bool is_portable; // It starts with MATH_PORTABLE, and is there under any policy.
  // CUDA's headers define or call it, so no macro may rename it there. The screen does that, in the
  // user's files only.
  bool in_cuda_headers;
} MathName;

// Whether gpulua's functions take the place of the vendor's. They need f64.
static inline bool math_takes_names(const Policy *policy, const FpTarget *target) {
  return policy->reproducible && !(target->unsupported & RULE_BIT(RULE_PRECISION));
}

// All of them, of every language, in static memory.
const MathName *math_names(size_t *count);
// NULL if there is none.
const MathName *math_name_find(Language language, const char *name);
// Why a name that is not among those can differ, if it belongs to a compiler's built-ins; or NULL.
const char *math_built_in_differs(const char *name);
// Why the name can differ even under `reproducible`, or NULL.
const char *math_name_differs(Language language, const char *name);
