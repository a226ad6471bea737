// Why a rule holds for a build. Every rule is `unverified` until a row of the table in evidence.c
// names what keeps it on that kind of toolchain.
#ifndef GPULUA_FPGUARD_EVIDENCE_H
#define GPULUA_FPGUARD_EVIDENCE_H

#include "fpguard/policy.h"

// What gpulua knows of one compiler's options.
typedef struct OptionTable OptionTable;

// Bits, so that a row can name several.
typedef enum {
  TOOLCHAIN_POCL = 1,
  TOOLCHAIN_INTEL_CPU = 2,
  TOOLCHAIN_NVIDIA_OPENCL = 4,
  TOOLCHAIN_OTHER_OPENCL = 8,
  TOOLCHAIN_HIPRTC = 16,
  TOOLCHAIN_NVRTC = 32,
} ToolchainKind;

// The compiler that a build is for. Strings are borrowed. Where no compiler in particular is meant,
// only `table` is set.
typedef struct {
  const OptionTable *table;
  const char *compiler; // OpenCL's platform name, "hiprtc" or "NVRTC".
  int version;          // The major version of hiprtc or NVRTC, else 0.
  const char *arch;     // Such as "gfx90a" or "sm_90"; NULL for OpenCL.
  RuleSet unsupported;  // Rules that it cannot keep. Their required options are left out.
  ToolchainKind kind;
} FpTarget;

// What keeps the rule on this toolchain, as a phrase; or NULL if no row says.
const char *evidence_mechanism(const FpTarget *target, Rule rule);

#endif
