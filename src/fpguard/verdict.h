// The state of each rule for a build, and whether its warnings fail it. A rule is `unverified`
// until a row of the table in evidence.c names what keeps it on that kind of toolchain.
#pragma once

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
  TOOLCHAIN_HIPCC = 64,
  TOOLCHAIN_NVCC = 128,
} ToolchainKind;

#define TOOLCHAINS_HIP (TOOLCHAIN_HIPRTC | TOOLCHAIN_HIPCC)
#define TOOLCHAINS_CUDA (TOOLCHAIN_NVRTC | TOOLCHAIN_NVCC)
#define TOOLCHAINS_OFFLINE (TOOLCHAIN_HIPCC | TOOLCHAIN_NVCC)

// The compiler that a build is for. Strings are borrowed. Where no compiler in particular is meant,
// only `table` is set.
typedef struct {
  const OptionTable *table;
  const char *compiler; // OpenCL's platform name, "hiprtc", "hipcc", "NVRTC" or "nvcc".
  int version;          // The major version of one of those four, else 0.
  const char *arch;     // Such as "gfx90a" or "sm_90"; NULL for OpenCL.
  RuleSet unsupported;  // Rules that it cannot keep. Their required options are left out.
  ToolchainKind kind;
  int llvm_version; // The major version of PoCL's LLVM or of Debian's hipcc's, else 0.
  bool is_amd_gpu;  // Of an OpenCL device.
} FpTarget;

// Whether its compiles give code that the audit reads.
static inline bool fp_target_is_audited(const FpTarget *target) {
  return target->kind & (TOOLCHAIN_NVIDIA_OPENCL | TOOLCHAINS_HIP | TOOLCHAINS_CUDA);
}

// What keeps the rule on this toolchain, as a phrase; or NULL if no row says.
const char *evidence_mechanism(const FpTarget *target, Rule rule);

// Whether the rows have been tested on this version, named as in "PoCL 3.1+debian", and on this
// type of device. If not, they hold only where probes agree.
bool evidence_is_tested(const char *toolchain, const char *type);

// Raise this with a new probe, or with a fix that changes the code or the verdict of some builds.
// Toolchains are then probed again, and older cache entries are judged by compile/outdated.c.
#define CHECKS_REVISION 4

// What one compile found against itself. All zeroes is nothing, and everything is owned.
typedef struct {
  RuleSet unverified;
  Strings warnings;
} Caveats;

// Leaves `rules` unverified and says why, unless the set is empty.
void caveats_add(Caveats *caveats, RuleSet rules, const char *warning);

// What a device says of its f32 arithmetic, and whether it has f64.
typedef struct {
  bool rounds_div_sqrt, has_subnormals, has_inf_nan, has_f64;
} FpAbilities;

RuleSet verdict_unsupported(FpAbilities abilities);
// The rules that the target cannot keep under this policy.
RuleSet verdict_unkept(const Policy *policy, const FpTarget *target);
// `caveats` is NULL for a binary that gpulua did not compile.
RuleState verdict_on_rule(const Policy *policy, const FpTarget *target, const Caveats *caveats,
                          Rule rule);
// Fails if there are caveats and the policy says warnings = "error". The error quotes the last of
// `shown`, the build's warnings as the user gets them.
bool verdict_on_caveats(const Policy *policy, const Caveats *caveats, const Strings *shown,
                        Error *error);
