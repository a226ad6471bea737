// The options and environment variables of hipcc, and of the Clang that it runs, beyond those that
// they share with hiprtc.
#include "fpguard/options/table.h"

// clang-format off
static const OptionRow rows[] = {
    {"-o=*", .kind = OPTION_OUTPUT}, {"-o*", .kind = OPTION_OUTPUT},
    {"--output=*", .kind = OPTION_OUTPUT},
    {"-x*", .kind = OPTION_LANGUAGE}, {"--language=*", .kind = OPTION_LANGUAGE},
    {"@*", RELAXES(KNOWN_OPTIONS), .kind = OPTION_FILE},
    UNLINKED("-fgpu-rdc"),
    // hipcc defines HIP_FAST_MATH for it.
    {"-use_fast_math", .relaxes = RELAXES(APPROX_FUNCTIONS)},

    ALLOW("-mllvm=-amdgpu-early-inline-all=*"), ALLOW("-mllvm=-amdgpu-function-calls=*"),
    ALLOW("-mllvm=-amdgpu-kernarg-preload-count=#"), ALLOW("--hipcc-func-supp"),
    ALLOW("--hipcc-no-func-supp"), ALLOW("-fgpu-default-stream=*"),
    ALLOW("-fgpu-allow-device-init"), ALLOW("-fhip-new-launch-api"),
    ALLOW("-fno-offload-uniform-block"), ALLOW("-fsigned-char"), ALLOW("-funsigned-char"),
    ALLOW("-fms-extensions"), ALLOW("-fpermissive"), ALLOW("-fexceptions"), ALLOW("-frtti"),

    // The steps to take, and where the toolchain is.
    HOST("-c"), HOST("-S"), HOST("-E"), HOST("-M*"), HOST("-v"), HOST("-pipe"), HOST("--genco"),
    HOST("-fsyntax-only"), HOST("-emit-llvm"), HOST("-save-temps*"), HOST("--save-temps*"),
    HOST("--cuda-device-only"), HOST("--cuda-host-only"), HOST("--offload-device-only"),
    HOST("--offload-host-only"), HOST("--gpu-bundle-output"), HOST("--no-gpu-bundle-output"),
    HOST("--offload-compress"), HOST("-parallel-jobs=#"), HOST("--offload-jobs=*"),
    HOST("--version"), HOST("--short-version"), HOST("--cxxflags"), HOST("--ldflags"),
    HOST("--help"), HOST("--driver-mode=*"), HOST("--rocm-path=*"), HOST("--hip-path=*"),
    HOST("--hip-version=*"), HOST("--hip-device-lib-path=*"), HOST("--rocm-device-lib-path=*"),
    HOST("--gcc-toolchain=*"), HOST("--gcc-install-dir=*"), HOST("--sysroot=*"), HOST("--target=*"),
    HOST("-stdlib=*"), HOST("-nogpuinc"), HOST("-nogpulib"),

    // Host code, messages and the linker.
    HOST("-Xarch_host=*"), HOST("-march=*"), HOST("-mtune=*"), HOST("-m64"), HOST("-mavx*"),
    HOST("-msse*"), HOST("-mfma"), HOST("-mf16c"), HOST("-fpic"), HOST("-fPIE"), HOST("-fpie"),
    HOST("-pthread"), HOST("-fopenmp"), HOST("-fopenmp=*"), HOST("-fstack-protector*"),
    HOST("-fno-stack-protector"), HOST("-fstack-clash-protection"), HOST("-fcf-protection*"),
    HOST("-fvisibility=*"), HOST("-fvisibility-inlines-hidden"), HOST("-ffunction-sections"),
    HOST("-fdata-sections"), HOST("-ffile-prefix-map=*"), HOST("-fdebug-prefix-map=*"),
    HOST("-fdiagnostics-*"), HOST("-fcolor-diagnostics"), HOST("-fmessage-length=#"),
    HOST("-Qunused-arguments"), HOST("-l*"), HOST("-L*"), HOST("-Wl,*"), HOST("-Xlinker=*"),
    HOST("-shared"), HOST("-static*"), HOST("-rdynamic"), HOST("-pie"), HOST("-no-pie"),
    HOST("-fuse-ld=*"), HOST("--hip-link"), HOST("--rtlib=*"), HOST("-unwindlib=*"),
    HOST("--unwindlib=*"), HOST("-use-staticlib"), HOST("-use-sharedlib"),
    HOST("-fno-plt"), HOST("-fno-common"), HOST("-funwind-tables"), HOST("-mcmodel=*"),
    HOST("-fasynchronous-unwind-tables"), HOST("-mno-omit-leaf-frame-pointer"), HOST("-flto"),
    HOST("-flto=*"), HOST("-grecord-gcc-switches"), HOST("-gsplit-dwarf"), HOST("--coverage"),
    HOST("-fmacro-prefix-map=*"), HOST("-Wp,-D_FORTIFY_SOURCE=#"), HOST("-Wp,-U_FORTIFY_SOURCE"),
    HOST("-Wp,-D_GLIBCXX_ASSERTIONS"),
    {0},
};

static const char *const valued[] = {
    CLANG_VALUED, "--offload-arch=", "-o=", "--output=", "-x", "-MF", "-MT", "-MQ", "-MJ", "-l",
    "-L", "--sysroot=", "--language=", "-Xoffload-linker=", NULL,
};
// clang-format on

static const VariableRow variables[] = {
    {"HIPCC_COMPILE_FLAGS_APPEND", .kind = VARIABLE_OPTIONS},
    // These reach the compiler too, when one command compiles and links.
    {"HIPCC_LINK_FLAGS_APPEND", .kind = VARIABLE_OPTIONS},
    // With it, Clang edits its own command line.
    {"CCC_OVERRIDE_OPTIONS", .kind = VARIABLE_OPAQUE},
    {"HIP_PLATFORM", .kind = VARIABLE_KEYED},
    {"HIP_COMPILER", .kind = VARIABLE_KEYED},
    {"HIP_RUNTIME", .kind = VARIABLE_KEYED},
    {"HIP_CLANG_PATH", .kind = VARIABLE_KEYED},
    {"HIP_CLANG_HCC_COMPAT_MODE", .kind = VARIABLE_KEYED},
    {"HIP_ROCCLR_HOME", .kind = VARIABLE_KEYED},
    {"HIP_PATH", .kind = VARIABLE_KEYED},
    {"HSA_PATH", .kind = VARIABLE_KEYED},
    {"ROCM_PATH", .kind = VARIABLE_KEYED},
    {"DEVICE_LIB_PATH", .kind = VARIABLE_KEYED},
    {"HIP_DEVICE_LIB_PATH", .kind = VARIABLE_KEYED},
    {"CPATH", .kind = VARIABLE_PATH},
    {"CPLUS_INCLUDE_PATH", .kind = VARIABLE_PATH},
    {0},
};

const OptionTable hipcc_option_table = {
    .own_rows = {rows, hip_rows, clang_math_rows, clang_common_rows},
    .foreign_rows = {opencl_math_rows, clang_inner_rows},
    .valued = valued,
    .macros = hip_macros,
    .requirements = hip_requirements,
    .variables = variables,
    .arch_option = "--offload-arch=",
};
