// The options and environment variables of OpenCL drivers.
#include "fpguard/options/table.h"

static const OptionRow rows[] = {
    ALLOW("-cl-std=*"),
    ALLOW("-cl-fp32-correctly-rounded-divide-sqrt"),
    ALLOW("-cl-kernel-arg-info"),
    ALLOW("-cl-opt-disable"),
    ALLOW("-cl-strict-aliasing"),
    ALLOW("-cl-uniform-work-group-size"),
    ALLOW("-cl-no-subgroup-ifp"),
    ALLOW("-Werror"),
    ALLOW("-cl-nv-verbose"),
    ALLOW("-cl-nv-maxrregcount=#"),
    ALLOW("-cl-nv-opt-level=#"),
    ALLOW("-nv-line-info"),
    ALLOW("-cl-intel-greater-than-4GB-buffer-required"),
    ALLOW("-cl-intel-128-GRF-per-thread"),
    ALLOW("-cl-intel-256-GRF-per-thread"),
    ALLOW("-cl-intel-enable-auto-large-GRF-mode"),
    ALLOW("-cl-intel-no-local-to-generic"),
    ALLOW("-cl-intel-debug-info"),
    ALLOW("-gline-tables-only"),
    UNLINKED("-create-library"),
    UNLINKED("-enable-link-options"),
    {0},
};

static const char *const valued[] = {CLANG_VALUED,
                                     "-cl-nv-maxrregcount=", "-cl-nv-opt-level=", NULL};

static const Requirement requirements[] = {
    {.words = {"-cl-kernel-arg-info"}},
    // No option stops contraction.
    {RELAXES(CONTRACTION), .prelude = "#pragma OPENCL FP_CONTRACT OFF\n"},
    // Before OpenCL C 1.2 a literal such as 0.1 is a float, until doubles are switched on.
    {RELAXES(PRECISION), .prelude = "#if defined(cl_khr_fp64) && __OPENCL_C_VERSION__ < 120\n"
                                    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                    "#endif\n"},
    {RELAXES(DIV_SQRT), .words = {"-cl-fp32-correctly-rounded-divide-sqrt"}},
    {0},
};

#define POCL "Portable Computing Language"
#define INTEL_GPU "Graphics"
// Intel's GPU runtime reads each of its keys under three names.
// clang-format off
#define NEO_KEY(name, how)                                                                         \
  {name, INTEL_GPU, .kind = (how)},                                                                \
  {"NEO_" name, INTEL_GPU, .kind = (how)},                                                         \
  {"NEO_OCL_" name, INTEL_GPU, .kind = (how)}
// clang-format on

static const VariableRow variables[] = {
    {"POCL_EXTRA_BUILD_FLAGS", POCL, .kind = VARIABLE_OPTIONS},
    {"POCL_ARGS_*", POCL, .kind = VARIABLE_OPAQUE},
    {"POCL_BITCODE_FINALIZER", POCL, .kind = VARIABLE_OPAQUE},
    // LLVM takes a forced width as leave to reorder sums.
    {"POCL_VECTORIZER_FORCE_VECTOR_WIDTH", POCL, VARIABLE_SWITCH, RELAXES(REASSOCIATION)},
    // Under another name, PoCL would not be held to these rows.
    {"POCL_PLATFORM_NAME_OVERRIDE", .kind = VARIABLE_OPAQUE},
    {"POCL_CACHE_DIR", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_KERNEL_CACHE", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_DEBUG*", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_DUMP_*", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_TRACING*", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_SIG*", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_STARTUP_DELAY", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_DEVICES", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_MEMORY_LIMIT", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_AFFINITY", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_MAX_PTHREAD_COUNT", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_PTHREAD_MIN_THREADS", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_MAX_COMPUTE_UNITS", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_CPU_MAX_CU_COUNT", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_CPU_MIN_CU_COUNT", POCL, .kind = VARIABLE_IGNORED},
    {"POCL_*", POCL, .kind = VARIABLE_KEYED},

    {"OCLGRIND_BUILD_OPTIONS", "Oclgrind", .kind = VARIABLE_OPTIONS},
    {"OCLGRIND_DISABLE_PCH", "Oclgrind", .kind = VARIABLE_KEYED},
    {"OCLGRIND_PCH_DIR", "Oclgrind", .kind = VARIABLE_KEYED},
    {"OCLGRIND_INTERACTIVE", "Oclgrind", .kind = VARIABLE_KEYED},

    {"OPENCL_PROGRAM_COMPILE_OPTIONS", "Intel", .kind = VARIABLE_OPTIONS},
    {"CL_CONFIG_USE_FAST_RELAXED_MATH", "Intel", VARIABLE_SWITCH, RELAXES_FAST_MATH},
    {"CL_CONFIG_LLVM_OPTIONS", "Intel", .kind = VARIABLE_OPAQUE},
    {"CL_CONFIG_REPLACE_IR_*", "Intel", .kind = VARIABLE_OPAQUE},
    {"CL_CONFIG_DUMP_*", "Intel", .kind = VARIABLE_IGNORED},
    {"CL_CONFIG_LOG_FILE", "Intel", .kind = VARIABLE_IGNORED},
    {"CL_CONFIG_USER_LOGGER", "Intel", .kind = VARIABLE_IGNORED},
    {"CL_CONFIG_CPU_TBB_NUM_WORKERS", "Intel", .kind = VARIABLE_IGNORED},
    {"CL_CONFIG_*", "Intel", .kind = VARIABLE_KEYED},

    // The GPU compiler has hundreds of flags, and many change arithmetic, so few pass.
    {"IGC_ExtraOCLOptions", "Intel", .kind = VARIABLE_OPTIONS},
    {"IGC_ShaderDump*", "Intel", .kind = VARIABLE_KEYED},
    {"IGC_Dump*", "Intel", .kind = VARIABLE_KEYED},
    {"IGC_Print*", "Intel", .kind = VARIABLE_KEYED},
    {"IGC_EnableDPEmulation", "Intel", .kind = VARIABLE_KEYED},
    {"IGC_ForceOCLSIMDWidth", "Intel", .kind = VARIABLE_KEYED},
    {"IGC_*", INTEL_GPU, .kind = VARIABLE_OPAQUE},
    {"IGC_*", "Intel", .kind = VARIABLE_KEYED},
    NEO_KEY("InjectApiBuildOptions", VARIABLE_OPTIONS),
    NEO_KEY("InjectInternalBuildOptions", VARIABLE_OPAQUE),

    {"AMD_OCL_BUILD_OPTIONS_APPEND", "AMD", .kind = VARIABLE_OPTIONS},
    {"AMD_OCL_LINK_OPTIONS_APPEND", "AMD", .kind = VARIABLE_OPTIONS},
    // These take the place of the options that gpulua passes, the required ones too.
    {"AMD_OCL_BUILD_OPTIONS", "AMD", VARIABLE_OPAQUE, RELAXES(DIV_SQRT)},
    {"AMD_OCL_LINK_OPTIONS", "AMD", .kind = VARIABLE_OPAQUE},
    {"AMD_OCL_SUBST_OBJFILE", "AMD", .kind = VARIABLE_OPAQUE},
    {"AMD_GPU_FORCE_SINGLE_FP_DENORM", "AMD", VARIABLE_GUARD, RELAXES(DENORMALS)},
    COMGR_VARIABLES("AMD"),
    {"CPATH", "AMD", .kind = VARIABLE_PATH},
    {"C_INCLUDE_PATH", "AMD", .kind = VARIABLE_PATH},

    {"CLOVER_EXTRA_*", "Clover", .kind = VARIABLE_OPTIONS},
    // With these, Mesa's drivers run code from files in the place of what they compiled.
    {"RADEON_REPLACE_SHADERS", "rusticl", .kind = VARIABLE_OPAQUE},
    {"INTEL_SHADER_ASM_READ_PATH", "rusticl", .kind = VARIABLE_OPAQUE},
    {"IR3_SHADER_OVERRIDE_PATH", "rusticl", .kind = VARIABLE_OPAQUE},

    {"CLVK_CLSPV_OPTIONS", "clvk", .kind = VARIABLE_OPAQUE},
    {"CLVK_CLSPV_NATIVE_BUILTINS", "clvk", .kind = VARIABLE_OPAQUE},
    {0},
};

const OptionTable opencl_option_table = {
    .own_rows = {rows, opencl_math_rows, clang_common_rows},
    .foreign_rows = {clang_math_rows, clang_inner_rows},
    .valued = valued,
    .requirements = requirements,
    .variables = variables,
    .joins_options = true,
};
