// The options and environment variables of NVRTC.
#include "fpguard/options/table.h"

#define ALLOW_PTXAS(pattern) ALLOW("-Xptxas=" pattern), ALLOW("--ptxas-options=" pattern)

const OptionRow cuda_rows[] = {
    {"--use_fast_math", .relaxes = RELAXES(CONTRACTION) | RELAXES(DIV_SQRT) | RELAXES(DENORMALS) |
                                   RELAXES(APPROX_FUNCTIONS)},
    {"--fmad=true", .relaxes = RELAXES(CONTRACTION)},
    {"--fassociative-math", .relaxes = RELAXES(CONTRACTION) | RELAXES(REASSOCIATION)},
    {"--ftz=true", .relaxes = RELAXES(DENORMALS)},
    {"--prec-div=false", .relaxes = RELAXES(DIV_SQRT)},
    {"--prec-sqrt=false", .relaxes = RELAXES(DIV_SQRT)},
    ALLOW("--fmad=false"),
    ALLOW("--ftz=false"),
    ALLOW("--prec-div=true"),
    ALLOW("--prec-sqrt=true"),

    {"--gpu-architecture=*", .kind = OPTION_ARCH},
    {"-arch=*", .kind = OPTION_ARCH},
    {"--define-macro=*", .kind = OPTION_DEFINE},
    {"-D=*", .kind = OPTION_DEFINE},
    {"-D*", .kind = OPTION_DEFINE},
    {"--undefine-macro=*", .kind = OPTION_UNDEFINE},
    {"-U=*", .kind = OPTION_UNDEFINE},
    {"-U*", .kind = OPTION_UNDEFINE},
    {"--include-path=*", .kind = OPTION_INCLUDE_DIR},
    {"-I=*", .kind = OPTION_INCLUDE_DIR},
    {"-I*", .kind = OPTION_INCLUDE_DIR},
    {"-isystem=*", .kind = OPTION_SYSTEM_DIR},
    {"--pre-include=*", .kind = OPTION_FORCED_INCLUDE},
    {"-include=*", .kind = OPTION_FORCED_INCLUDE},

    UNLINKED("--relocatable-device-code=true"),
    UNLINKED("-rdc=true"),
    UNLINKED("--device-c"),
    UNLINKED("-dc"),
    UNLINKED("--dlink-time-opt"),
    UNLINKED("-dlto"),
    UNLINKED("--optix-ir"),

    // As under nvcc, these do nothing to device code.
    {"-O0", .kind = OPTION_IGNORED},
    {"-O1", .kind = OPTION_IGNORED},
    {"-O2", .kind = OPTION_IGNORED},
    {"-O3", .kind = OPTION_IGNORED},

    ALLOW("--std=*"),
    ALLOW("--device-debug"),
    ALLOW("-G"),
    ALLOW("--generate-line-info"),
    ALLOW("-lineinfo"),
    ALLOW("--dopt=on"),
    ALLOW("--Ofast-compile=*"),
    ALLOW("-Ofc=*"),
    ALLOW("--maxrregcount=#"),
    ALLOW("--extra-device-vectorization"),
    ALLOW("--jump-table-density=#"),
    ALLOW("-jtd=#"),
    ALLOW("--split-compile=#"),
    ALLOW("--restrict"),
    ALLOW("--minimal"),
    ALLOW("--no-cache"),
    ALLOW("--no-source-include"),
    ALLOW("--frandom-seed=*"),
    ALLOW("--device-as-default-execution-space"),
    ALLOW("-default-device"),
    ALLOW("--device-int128"),
    ALLOW("--device-float128"),
    ALLOW("--device-stack-protector=*"),
    ALLOW("--modify-stack-limit=*"),
    ALLOW("--builtin-move-forward=*"),
    ALLOW("--builtin-initializer-list=*"),
    ALLOW("--relocatable-device-code=false"),
    ALLOW("-rdc=false"),
    ALLOW("--extensible-whole-program"),
    ALLOW("-ewp"),
    ALLOW("--device-w"),
    ALLOW("-dw"),
    ALLOW("--disable-warnings"),
    ALLOW("-w"),
    ALLOW("--Wreorder"),
    ALLOW("--warning-as-error=*"),
    ALLOW("--optimization-info=*"),
    ALLOW("-opt-info=*"),
    ALLOW("--display-error-number"),
    ALLOW("-err-no"),
    ALLOW("--no-display-error-number"),
    ALLOW("-no-err-no"),
    ALLOW("--diag-error=*"),
    ALLOW("--diag-suppress=*"),
    ALLOW("--diag-warn=*"),
    ALLOW("--brief-diagnostics=*"),
    ALLOW("-brief-diag=*"),

    ALLOW_PTXAS("-v"),
    ALLOW_PTXAS("--verbose"),
    ALLOW_PTXAS("-O#"),
    ALLOW_PTXAS("--opt-level=#"),
    ALLOW_PTXAS("-w"),
    ALLOW_PTXAS("--disable-warnings"),
    ALLOW_PTXAS("-Werror"),
    ALLOW_PTXAS("--warning-as-error"),
    ALLOW_PTXAS("-warn-spills"),
    ALLOW_PTXAS("--warn-on-spills"),
    ALLOW_PTXAS("-warn-lmem-usage"),
    ALLOW_PTXAS("--warn-on-local-memory-usage"),
    ALLOW_PTXAS("-warn-double-usage"),
    ALLOW_PTXAS("--warn-on-double-precision-use"),
    ALLOW_PTXAS("-lineinfo"),
    ALLOW_PTXAS("--generate-line-info"),
    ALLOW_PTXAS("--maxrregcount=#"),
    ALLOW_PTXAS("--register-usage-level=#"),
    ALLOW_PTXAS("-dlcm=ca"),
    ALLOW_PTXAS("-dlcm=cg"),
    ALLOW_PTXAS("--def-load-cache=ca"),
    ALLOW_PTXAS("--def-load-cache=cg"),
    ALLOW_PTXAS("--allow-expensive-optimizations=true"),
    ALLOW_PTXAS("--allow-expensive-optimizations=false"),
    {"--ptxas-options=*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-X*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"@*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {0},
};

// What -Xnvvm and -Xptxas may carry.
const OptionRow cuda_inner_rows[] = {
    INNER("-fast-math", RELAXES(APPROX_FUNCTIONS)),
    INNER("-fma=1", RELAXES(CONTRACTION)),
    INNER("-fmad=1", RELAXES(CONTRACTION)),
    INNER("-ftz=1", RELAXES(DENORMALS)),
    INNER("-prec-div=0", RELAXES(DIV_SQRT)),
    INNER("-prec-sqrt=0", RELAXES(DIV_SQRT)),
    INNER("-prec_div=0", RELAXES(DIV_SQRT)),
    INNER("-prec_sqrt=0", RELAXES(DIV_SQRT)),
    {0},
};

static const char *const valued[] = {CUDA_VALUED, NULL};

const OptionRow cuda_macros[] = {
    {"__USE_FAST_MATH__", .relaxes = RELAXES(APPROX_FUNCTIONS)},
    {0},
};

const Requirement cuda_requirements[] = {
    // For a cache of its own NVRTC would start the driver in every worker, which
    // CUDA_CACHE_DISABLE does not prevent.
    {.words = {"--no-cache"}, .first_version = 13},
    // nvcc's list starts here.
    {RELAXES(CONTRACTION), .words = {"--fmad=false"}},
    {RELAXES(DENORMALS), .words = {"--ftz=false"}},
    {RELAXES(DIV_SQRT), .words = {"--prec-div=true", "--prec-sqrt=true"}},
    {0},
};

static const VariableRow variables[] = {
    {"NVRTC_APPEND_FLAGS", .kind = VARIABLE_OPTIONS},
    {0},
};

const OptionTable cuda_option_table = {
    .own_rows = {cuda_rows},
    .foreign_rows = {cuda_inner_rows},
    .valued = valued,
    .macros = cuda_macros,
    .requirements = cuda_requirements,
    .variables = variables,
    .arch_option = "--gpu-architecture=",
    .any_dashes = true,
};
