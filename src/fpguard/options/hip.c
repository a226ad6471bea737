// The options and environment variables of hiprtc.
#include "fpguard/options/table.h"

const OptionRow hip_rows[] = {
    ALLOW("-ffp-contract=off"),
    {"-ffp-contract=on", RELAXES(CONTRACTION), .kind = OPTION_CANCELLED},
    {"-ffp-contract=fast", RELAXES(CONTRACTION), .kind = OPTION_CANCELLED},
    {"-ffp-contract=fast-honor-pragmas", RELAXES(CONTRACTION), .kind = OPTION_CANCELLED},
    {"-fgpu-flush-denormals-to-zero", RELAXES(DENORMALS), .kind = OPTION_CANCELLED},
    {"-fno-hip-fp32-correctly-rounded-divide-sqrt", RELAXES(DIV_SQRT), .kind = OPTION_CANCELLED},
    {"-munsafe-fp-atomics", RELAXES(ATOMICS), .kind = OPTION_CANCELLED},
    {"-fatomic-ignore-denormal-mode", .relaxes = RELAXES(ATOMICS)},

    {"--offload-arch=*", .kind = OPTION_ARCH},
    {"--gpu-architecture=*", .kind = OPTION_ARCH},
    {"--cuda-gpu-arch=*", .kind = OPTION_ARCH},
    {"--amdgpu-target=*", .kind = OPTION_ARCH},
    {"-mcpu=*", .kind = OPTION_ARCH},

    ALLOW("-fno-gpu-flush-denormals-to-zero"),
    ALLOW("-fno-cuda-flush-denormals-to-zero"),
    ALLOW("-fhip-fp32-correctly-rounded-divide-sqrt"),
    ALLOW("-mno-unsafe-fp-atomics"),
    ALLOW("-fno-fast-math"),
    ALLOW("-fno-unsafe-math-optimizations"),
    ALLOW("-fno-associative-math"),
    ALLOW("-fno-reciprocal-math"),
    ALLOW("-fno-approx-func"),
    ALLOW("-fno-finite-math-only"),
    ALLOW("-fhonor-nans"),
    ALLOW("-fhonor-infinities"),
    ALLOW("-fsigned-zeros"),
    ALLOW("-fno-math-errno"),
    ALLOW("-fno-trapping-math"),
    ALLOW("-fno-rounding-math"),
    ALLOW("-fno-cuda-approx-transcendentals"),
    {"-fno-gpu-approx-transcendentals", .first_version = 6},
    {"-fno-cx-limited-range", .first_version = 6},
    ALLOW("-mamdgpu-ieee"),
    // Clang warns that an AMD GPU has neither rounding modes nor traps, and makes the same code.
    ALLOW("-ffp-model=strict"),
    ALLOW("-frounding-math"),
    ALLOW("-ftrapping-math"),
    ALLOW("-fsignaling-nans"),
    ALLOW("-ffp-exception-behavior=*"),

    ALLOW("-std=*"),
    ALLOW("--std=*"),
    ALLOW("-O"),
    ALLOW("-Os"),
    ALLOW("-Oz"),
    ALLOW("-Og"),
    ALLOW("-g#"),
    ALLOW("-ggdb"),
    ALLOW("-gdwarf-#"),
    ALLOW("-gline-tables-only"),
    ALLOW("-Wall"),
    ALLOW("-Wextra"),
    ALLOW("-Werror"),
    ALLOW("-pedantic"),
    ALLOW("-pedantic-errors"),
    ALLOW("-Rpass*"),
    ALLOW("-ferror-limit=#"),
    ALLOW("-ftemplate-depth=#"),
    ALLOW("-ftemplate-backtrace-limit=#"),
    ALLOW("-fmacro-backtrace-limit=#"),
    ALLOW("-fconstexpr-depth=#"),
    ALLOW("-fconstexpr-steps=#"),
    ALLOW("-fbracket-depth=#"),
    ALLOW("-fno-caret-diagnostics"),
    ALLOW("-fno-color-diagnostics"),
    ALLOW("-funroll-loops"),
    ALLOW("-fno-unroll-loops"),
    ALLOW("-fvectorize"),
    ALLOW("-fno-vectorize"),
    ALLOW("-fslp-vectorize"),
    ALLOW("-fno-slp-vectorize"),
    ALLOW("-finline-functions"),
    ALLOW("-fno-inline-functions"),
    ALLOW("-fno-inline"),
    ALLOW("-fstrict-aliasing"),
    ALLOW("-fno-strict-aliasing"),
    ALLOW("-fwrapv"),
    ALLOW("-fno-exceptions"),
    ALLOW("-fno-rtti"),
    ALLOW("-fno-builtin"),
    ALLOW("-fno-threadsafe-statics"),
    ALLOW("-fomit-frame-pointer"),
    ALLOW("-fno-omit-frame-pointer"),
    ALLOW("-fPIC"),
    ALLOW("-fvisibility=hidden"),
    ALLOW("-fgpu-defer-diag"),
    ALLOW("-fgpu-inline-threshold=#"),
    ALLOW("-fno-gpu-rdc"),
    ALLOW("-fuse-cuid=none"),
    ALLOW("--gpu-max-threads-per-block=#"),
    ALLOW("-mcumode"),
    ALLOW("-mno-cumode"),
    ALLOW("-mtgsplit"),
    ALLOW("-mno-tgsplit"),
    ALLOW("-mwavefrontsize64"),
    ALLOW("-mno-wavefrontsize64"),
    ALLOW("-mcode-object-version=#"),
    {0},
};

static const char *const valued[] = {CLANG_VALUED, "--offload-arch=", "--gpu-architecture=", NULL};

const OptionRow hip_macros[] = {
    {"__AMDGCN_UNSAFE_FP_ATOMICS__", .relaxes = RELAXES(ATOMICS)},
    {"__CLANG_GPU_APPROX_TRANSCENDENTALS__", .relaxes = RELAXES(APPROX_FUNCTIONS)},
    {0},
};

// Before version 6 the library's f32 root is one approximate instruction. Every spelling of it
// calls __ocml_sqrt_f32, so this definition replaces them all. The library's f64 root is refined to
// far more than the 50 bits that make the narrowed result correctly rounded. The f64 built-in is
// redirected too, because LLVM shrinks (float)__builtin_sqrt(x) to the f32 instruction.
static const char exact_square_root[] =
    "extern \"C\" __device__ inline __attribute__((always_inline)) "
    "float __ocml_sqrt_f32(float __x) { return (float)__ocml_sqrt_f64(__x); }\n"
    "#define __builtin_sqrtf __ocml_sqrt_f32\n"
    "#define __builtin_sqrt __ocml_sqrt_f64\n";

const Requirement hip_requirements[] = {
    // A fatal "too many errors" would hide the pragmas that the source screen is looking for.
    {.words = {"-ferror-limit=0"}},
    // Otherwise the binary has a random identifier.
    {.words = {"-fuse-cuid=none"}},
    // These versions call the divide-sqrt option unused, which -Werror would make fatal.
    {RELAXES(DIV_SQRT),
     {"-Wno-unused-command-line-argument"},
     exact_square_root,
     1,
     .last_version = 5},
    // From version 6 a product fuses into an f16 narrowing even with contraction off. From gfx10
    // this feature is part of the generation, and without it LLVM silently drops every kernel;
    // there repairs/amd.c does the work.
    {RELAXES(CONTRACTION),
     {"-Xclang", "-target-feature", "-Xclang", "-fma-mix-insts"},
     .first_version = 6,
     .arch_prefix = "gfx9"},
    {RELAXES(ATOMICS), .words = {"-mno-unsafe-fp-atomics"}},
    {RELAXES(CONTRACTION), .words = {"-ffp-contract=off"}},
    {RELAXES(DIV_SQRT), .words = {"-fhip-fp32-correctly-rounded-divide-sqrt"}},
    {RELAXES(DENORMALS), .words = {"-fno-gpu-flush-denormals-to-zero"}},
    {0},
};

static const VariableRow variables[] = {
    {"HIPRTC_COMPILE_OPTIONS_APPEND", .kind = VARIABLE_OPTIONS},
    {"HIPRTC_LINK_OPTIONS_APPEND", .kind = VARIABLE_OPTIONS},
    {"HIPRTC_USE_RUNTIME_UNBUNDLER", .kind = VARIABLE_KEYED},
    COMGR_VARIABLES(NULL),
    {"ROCM_PATH", .kind = VARIABLE_KEYED},
    {"HIP_PATH", .kind = VARIABLE_KEYED},
    {"LLVM_PATH", .kind = VARIABLE_KEYED},
    {"HIP_DEVICE_LIB_PATH", .kind = VARIABLE_KEYED},
    {"CPATH", .kind = VARIABLE_PATH},
    {"CPLUS_INCLUDE_PATH", .kind = VARIABLE_PATH},
    {0},
};

const OptionTable hip_option_table = {
    .own_rows = {hip_rows, clang_math_rows, clang_common_rows},
    .foreign_rows = {opencl_math_rows, clang_inner_rows},
    .valued = valued,
    .macros = hip_macros,
    .requirements = hip_requirements,
    .variables = variables,
    .arch_option = "--offload-arch=",
};
