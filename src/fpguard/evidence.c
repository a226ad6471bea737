// What keeps each rule on each kind of toolchain.
#include "fpguard/verdict.h"

#define OPENCL                                                                                     \
  (TOOLCHAIN_POCL | TOOLCHAIN_INTEL_CPU | TOOLCHAIN_NVIDIA_OPENCL | TOOLCHAIN_OTHER_OPENCL)
#define EVERY (OPENCL | TOOLCHAIN_HIPRTC | TOOLCHAIN_NVRTC)
#define BY_DEFAULT "the compiler's default, and the screen of whatever would relax it"

// The first row that fits counts. A row also vouches for what is in caches already, so a new
// mechanism must change the key: through a required option, the prelude, or KEY_REVISION.
static const struct {
  Rule rule;
  unsigned toolchains;
  const char *mechanism;
} rows[] = {
    {RULE_CONTRACTION, TOOLCHAIN_NVIDIA_OPENCL, "FP_CONTRACT OFF, and a repair of the PTX"},
    {RULE_CONTRACTION, OPENCL, "FP_CONTRACT OFF"},
    {RULE_CONTRACTION, TOOLCHAIN_HIPRTC, "-ffp-contract=off, and a repair of f16 narrowings"},
    {RULE_CONTRACTION, TOOLCHAIN_NVRTC, "--fmad=false"},
    {RULE_REASSOCIATION, TOOLCHAIN_INTEL_CPU, "a variable that stops the loop vectoriser"},
    {RULE_REASSOCIATION, EVERY, BY_DEFAULT},
    {RULE_DIV_SQRT, OPENCL, "-cl-fp32-correctly-rounded-divide-sqrt"},
    {RULE_DIV_SQRT, TOOLCHAIN_HIPRTC,
     "-fhip-fp32-correctly-rounded-divide-sqrt, and before version 6 a root taken in f64"},
    {RULE_DIV_SQRT, TOOLCHAIN_NVRTC, "--prec-div=true and --prec-sqrt=true"},
    {RULE_DENORMALS, OPENCL, BY_DEFAULT},
    {RULE_DENORMALS, TOOLCHAIN_HIPRTC, "-fno-gpu-flush-denormals-to-zero"},
    {RULE_DENORMALS, TOOLCHAIN_NVRTC, "--ftz=false"},
    {RULE_FINITE_MATH, EVERY, BY_DEFAULT},
    {RULE_SIGNED_ZEROS, EVERY, BY_DEFAULT},
    {RULE_APPROX_FUNCTIONS, EVERY, BY_DEFAULT},
    {RULE_ATOMICS, TOOLCHAIN_HIPRTC, "-mno-unsafe-fp-atomics"},
    {RULE_ATOMICS, OPENCL | TOOLCHAIN_NVRTC, "the lack of any option that relaxes it"},
    {RULE_PRECISION, OPENCL, "a prelude that switches doubles on, and a check of the log"},
    {RULE_PRECISION, TOOLCHAIN_HIPRTC | TOOLCHAIN_NVRTC, BY_DEFAULT},
    {RULE_KNOWN_OPTIONS, EVERY, "the screen of options and variables"},
};

const char *evidence_mechanism(const FpTarget *target, Rule rule) {
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (rows[i].rule == rule && (rows[i].toolchains & target->kind))
      return rows[i].mechanism;
  return NULL;
}
