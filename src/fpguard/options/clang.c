// The options that hiprtc and the OpenCL compilers have from Clang.
#include "fpguard/options/table.h"

const OptionRow clang_common_rows[] = {
    {"-D*", .kind = OPTION_DEFINE},
    {"--define-macro=*", .kind = OPTION_DEFINE},
    {"-U*", .kind = OPTION_UNDEFINE},
    {"--undefine-macro=*", .kind = OPTION_UNDEFINE},
    {"-I*", .kind = OPTION_INCLUDE_DIR},
    {"--include-directory=*", .kind = OPTION_INCLUDE_DIR},
    {"-iquote*", .kind = OPTION_INCLUDE_DIR},
    {"-isystem*", .kind = OPTION_SYSTEM_DIR},
    {"-idirafter*", .kind = OPTION_SYSTEM_DIR},
    {"-include-pch*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-include*", .kind = OPTION_FORCED_INCLUDE},
    {"--include=*", .kind = OPTION_FORCED_INCLUDE},

    // These hand their value to a later stage, unread.
    {"-Wp,*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-Wa,*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-Wl,*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-X*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-mllvm*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"--config*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"@*", .relaxes = RELAXES(KNOWN_OPTIONS)},

    ALLOW("-W*"),
    ALLOW("-w"),
    ALLOW("-g"),
    ALLOW("-O0"),
    ALLOW("-O1"),
    ALLOW("-O2"),
    ALLOW("-O3"),
    {0},
};

const OptionRow opencl_math_rows[] = {
    {"-cl-fast-relaxed-math", .relaxes = RELAXES_FAST_MATH},
    {"-cl-unsafe-math-optimizations", .relaxes = RELAXES_UNSAFE_MATH},
    {"-cl-mad-enable", .relaxes = RELAXES(CONTRACTION)},
    {"-cl-denorms-are-zero", .relaxes = RELAXES(DENORMALS)},
    {"-cl-finite-math-only", .relaxes = RELAXES(FINITE_MATH)},
    {"-cl-no-signed-zeros", .relaxes = RELAXES(SIGNED_ZEROS)},
    {"-cl-single-precision-constant", .relaxes = RELAXES(PRECISION)},
    {0},
};

const OptionRow clang_math_rows[] = {
    {"-ffast-math", .relaxes = RELAXES_FAST_MATH},
    {"-Ofast", .relaxes = RELAXES_FAST_MATH},
    {"-ffp-model=fast", .relaxes = RELAXES_FAST_MATH},
    {"-ffp-model=aggressive", .relaxes = RELAXES_FAST_MATH},
    {"-ffp-model=precise", .relaxes = RELAXES(CONTRACTION)},
    {"-funsafe-math-optimizations", .relaxes = RELAXES_UNSAFE_MATH},
    ALLOW("-ffp-contract=off"),
    {"-ffp-contract=*", .relaxes = RELAXES(CONTRACTION)},
    {"-fassociative-math", .relaxes = RELAXES(REASSOCIATION)},
    {"-freciprocal-math", .relaxes = RELAXES(REASSOCIATION) | RELAXES(DIV_SQRT)},
    {"-fapprox-func", .relaxes = RELAXES(APPROX_FUNCTIONS) | RELAXES(DIV_SQRT)},
    {"-fgpu-approx-transcendentals", .relaxes = RELAXES(APPROX_FUNCTIONS)},
    {"-fcuda-approx-transcendentals", .relaxes = RELAXES(APPROX_FUNCTIONS)},
    {"-ffinite-math-only", .relaxes = RELAXES(FINITE_MATH)},
    {"-fno-honor-nans", .relaxes = RELAXES(FINITE_MATH)},
    {"-fno-honor-infinities", .relaxes = RELAXES(FINITE_MATH)},
    {"-fno-honor-infinites", .relaxes = RELAXES(FINITE_MATH)},
    {"-mno-amdgpu-ieee", .relaxes = RELAXES(FINITE_MATH)},
    {"-fno-signed-zeros", .relaxes = RELAXES(SIGNED_ZEROS)},
    ALLOW("-fdenormal-fp-math=ieee"),
    ALLOW("-fdenormal-fp-math=ieee,ieee"),
    {"-fdenormal-fp-math=*", .relaxes = RELAXES(DENORMALS)},
    {"-fdenormal-fp-math-f32=*", .relaxes = RELAXES(DENORMALS)},
    {"-fcuda-flush-denormals-to-zero", .relaxes = RELAXES(DENORMALS)},
    ALLOW("-ffp-eval-method=source"),
    {"-ffp-eval-method=*", .relaxes = RELAXES(PRECISION)},
    {"-fexcess-precision=fast", .relaxes = RELAXES(PRECISION)},
    {0},
};

// What -Xclang and -mllvm may carry. Trusting the carrier does not let these through.
const OptionRow clang_inner_rows[] = {
    INNER("-menable-unsafe-fp-math", RELAXES_UNSAFE_MATH),
    INNER("-enable-unsafe-fp-math*", RELAXES_UNSAFE_MATH),
    INNER("-mreassociate", RELAXES(REASSOCIATION)),
    INNER("-menable-no-nans", RELAXES(FINITE_MATH)),
    INNER("-menable-no-infs", RELAXES(FINITE_MATH)),
    INNER("-enable-no-nans-fp-math*", RELAXES(FINITE_MATH)),
    INNER("-enable-no-infs-fp-math*", RELAXES(FINITE_MATH)),
    INNER("-enable-no-signed-zeros-fp-math*", RELAXES(SIGNED_ZEROS)),
    INNER("-enable-approx-func-fp-math*", RELAXES(APPROX_FUNCTIONS) | RELAXES(DIV_SQRT)),
    INNER("-fp-contract=fast", RELAXES(CONTRACTION)),
    {0},
};
