// What keeps each rule on each kind of toolchain.
#include "fpguard/verdict.h"

#include <ctype.h>
#include <string.h>

#define OPENCL                                                                                     \
  (TOOLCHAIN_POCL | TOOLCHAIN_INTEL_CPU | TOOLCHAIN_NVIDIA_OPENCL | TOOLCHAIN_OTHER_OPENCL)
#define EVERY (OPENCL | TOOLCHAINS_HIP | TOOLCHAINS_CUDA)
#define BY_DEFAULT "the compiler's default, and the screen of whatever would relax it"

// The first row that fits counts. A row also vouches for what is in caches already, so a new
// mechanism must change the key, or raise CHECKS_REVISION.
static const struct {
  Rule rule;
  unsigned toolchains;
  const char *mechanism;
} rows[] = {
    {RULE_CONTRACTION, TOOLCHAIN_NVIDIA_OPENCL, "FP_CONTRACT OFF, and a repair of the PTX"},
    {RULE_CONTRACTION, OPENCL, "FP_CONTRACT OFF"},
    {RULE_CONTRACTION, TOOLCHAINS_HIP, "-ffp-contract=off, and a repair of f16 narrowings"},
    {RULE_CONTRACTION, TOOLCHAINS_CUDA, "--fmad=false"},
    {RULE_REASSOCIATION, TOOLCHAIN_INTEL_CPU, "a variable that stops the loop vectoriser"},
    {RULE_REASSOCIATION, EVERY, BY_DEFAULT},
    {RULE_DIV_SQRT, OPENCL, "-cl-fp32-correctly-rounded-divide-sqrt"},
    {RULE_DIV_SQRT, TOOLCHAINS_HIP,
     "-fhip-fp32-correctly-rounded-divide-sqrt, a repair of f16 divides and roots, and before "
     "version 6 a root taken in f64"},
    {RULE_DIV_SQRT, TOOLCHAINS_CUDA, "--prec-div=true and --prec-sqrt=true"},
    {RULE_DENORMALS, TOOLCHAIN_INTEL_CPU,
     "a prelude that narrows to bf16, and a check of the code"},
    {RULE_DENORMALS, OPENCL, BY_DEFAULT},
    {RULE_DENORMALS, TOOLCHAINS_HIP, "-fno-gpu-flush-denormals-to-zero"},
    {RULE_DENORMALS, TOOLCHAINS_CUDA, "--ftz=false"},
    {RULE_FINITE_MATH, EVERY, "the compiler's default, and a repair of comparisons"},
    {RULE_SIGNED_ZEROS, TOOLCHAIN_INTEL_CPU,
     "the compiler's default, and repairs of comparisons and casts"},
    {RULE_SIGNED_ZEROS, EVERY, "the compiler's default, and a repair of comparisons"},
    {RULE_APPROX_FUNCTIONS, EVERY, BY_DEFAULT},
    {RULE_ATOMICS, TOOLCHAINS_HIP, "-mno-unsafe-fp-atomics"},
    {RULE_ATOMICS, OPENCL | TOOLCHAINS_CUDA, "the lack of any option that relaxes it"},
    {RULE_PRECISION, TOOLCHAIN_POCL,
     "a prelude that switches doubles on, a check of the log, and options against excess "
     "precision"},
    {RULE_PRECISION, OPENCL, "a prelude that switches doubles on, and a check of the log"},
    {RULE_PRECISION, TOOLCHAINS_HIP, "-fbfloat16-excess-precision=none"},
    {RULE_PRECISION, TOOLCHAINS_CUDA, BY_DEFAULT},
    {RULE_KNOWN_OPTIONS, EVERY, "the screen of options and variables"},
};

const char *evidence_mechanism(const FpTarget *target, Rule rule) {
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (rows[i].rule == rule && (rows[i].toolchains & target->kind))
      return rows[i].mechanism;
  return NULL;
}

// These have passed the specs and the doctor. A version covers all that add to it after a dot.
static const struct {
  const char *version;
  const char *type; // NULL for any.
} tested[] = {
#ifdef __x86_64__
    {"PoCL 3.1", "cpu"},         {"PoCL 7.1", "cpu"},  {"Intel(R) OpenCL 2026.22", "cpu"},
#endif
    {"NVIDIA OpenCL 580", NULL}, {"NVRTC 11.8", NULL}, {"NVRTC 12.0", NULL},
    {"NVRTC 12.4", NULL},        {"NVRTC 12.8", NULL}, {"NVRTC 12.9", NULL},
    {"NVRTC 13.0", NULL},        {"NVRTC 13.2", NULL}, {"NVRTC 13.4", NULL},
    {"hiprtc 5.2", NULL},        {"hiprtc 5.7", NULL}, {"hiprtc 6.3", NULL},
    {"nvcc 13.0", NULL},         {"hipcc 5.2", NULL},
};

bool evidence_is_tested(const char *toolchain, const char *type) {
  for (size_t i = 0; i < COUNT_OF(tested); i++)
    if (starts_with(toolchain, tested[i].version) &&
        !isdigit((unsigned char)toolchain[strlen(tested[i].version)]) &&
        (!tested[i].type || strcmp(tested[i].type, type) == 0))
      return true;
  return false;
}
