// The options and environment variables of nvcc, beyond those that it shares with NVRTC.
#include "fpguard/options/table.h"

// The host's compiler preprocesses device code too.
#define FOR_PREPROCESSOR(pattern, its_kind)                                                        \
  {"-Xcompiler=" pattern, .kind = (its_kind)}, {                                                   \
    "--compiler-options=" pattern, .kind = (its_kind)                                              \
  }
#define ALLOW_CUDAFE(pattern) ALLOW("-Xcudafe=" pattern), ALLOW("--cudafe-options=" pattern)

// clang-format off
static const OptionRow rows[] = {
    {"--output-file=*", .kind = OPTION_OUTPUT}, {"-o=*", .kind = OPTION_OUTPUT},
    {"-x=*", .kind = OPTION_LANGUAGE},
    {"--options-file=*", RELAXES(KNOWN_OPTIONS), .kind = OPTION_FILE},
    {"-optf=*", RELAXES(KNOWN_OPTIONS), .kind = OPTION_FILE},
    {"--generate-code=*", .kind = OPTION_ARCH}, {"-gencode=*", .kind = OPTION_ARCH},
    {"--gpu-code=*", .kind = OPTION_ARCH}, {"-code=*", .kind = OPTION_ARCH},
    {"--system-include=*", .kind = OPTION_SYSTEM_DIR},
    UNLINKED("-lto"), UNLINKED("-ltoir"), UNLINKED("-gen-opt-lto"),
    UNLINKED("--relocatable-ptx"), UNLINKED("-reloc-ptx"),
    {"--libdevice-directory=*", .relaxes = RELAXES(KNOWN_OPTIONS)},
    {"-ldir=*", .relaxes = RELAXES(KNOWN_OPTIONS)},

    ALLOW("-expt-relaxed-constexpr"), ALLOW("-extended-lambda"), ALLOW("-expt-extended-lambda"),
    ALLOW("--no-host-device-initializer-list"), ALLOW("-nohdinitlist"),
    ALLOW("--no-host-device-move-forward"), ALLOW("-nohdmoveforward"),
    ALLOW("-keep-device-functions"), ALLOW("--source-in-ptx"), ALLOW("-src-in-ptx"),
    ALLOW("--resource-usage"), ALLOW("-res-usage"), ALLOW("-Wdefault-stream-launch"),
    ALLOW("-Wmissing-launch-bounds"), ALLOW("-Wext-lambda-captures-this"),
    ALLOW("-Wno-deprecated-declarations"), ALLOW("-Wno-deprecated-gpu-targets"),
    ALLOW("-Werror=*"), ALLOW("-ftemplate-depth=*"), ALLOW("-ftemplate-backtrace-limit=*"),
    ALLOW("-static-global-template-stub=*"), ALLOW("-device-entity-has-hidden-visibility=*"),
    ALLOW("-split-compile-extended=*"),
    ALLOW("-default-stream=*"), ALLOW("-allow-unsupported-compiler"),
    ALLOW_CUDAFE("--diag_suppress=*"), ALLOW_CUDAFE("--diag_warning=*"),
    ALLOW_CUDAFE("--diag_error=*"), ALLOW_CUDAFE("--diag_remark=*"),
    ALLOW_CUDAFE("--display_error_number"), ALLOW_CUDAFE("--promote_warnings"),

    FOR_PREPROCESSOR("-D*", OPTION_DEFINE), FOR_PREPROCESSOR("-U*", OPTION_UNDEFINE),
    FOR_PREPROCESSOR("-I*", OPTION_INCLUDE_DIR),
    HOST("--compiler-options=*"), HOST("-Xcompiler=*"), HOST("-O#"), HOST("-t#"), HOST("-t=*"),
    HOST("-Xfatbin=-compress*"), HOST("--fatbin-options=-compress*"),
    HOST("-Xnvlink=-w"), HOST("-Xnvlink=--suppress-stack-size-warning"),
    HOST("--profile"), HOST("-pg"), HOST("--debug"),
    HOST("-g"), HOST("--no-exceptions"), HOST("-noeh"), HOST("-shared"), HOST("-no-align-double"),
    HOST("--augment-host-linker-script"), HOST("-aug-hls"),
    HOST("--dependency-output=*"), HOST("-MF=*"), HOST("--dependency-target-name=*"), HOST("-MT=*"),
    HOST("--output-directory=*"), HOST("-odir=*"), HOST("-keep-dir=*"), HOST("-time=*"),
    HOST("-run-args=*"), HOST("--compiler-bindir=*"), HOST("-ccbin=*"), HOST("--archiver-binary=*"),
    HOST("-arbin=*"), HOST("-cudart=*"), HOST("-cudadevrt=*"), HOST("--target-directory=*"),
    HOST("-target-dir=*"), HOST("-optimize=*"), HOST("-machine=*"), HOST("-threads=*"),
    HOST("-library=*"), HOST("-library-path=*"), HOST("--linker-options=*"), HOST("-Xlinker=*"),
    HOST("--archive-options=*"), HOST("-Xarchive=*"), HOST("--host-linker-script=*"),
    HOST("-hls=*"), HOST("-compress-mode=*"), HOST("-fdevice-time-trace=*"),

    // The steps to take.
    HOST("-cuda"), HOST("-cubin"), HOST("-fatbin"), HOST("-ptx"), HOST("--preprocess"), HOST("-E"),
    HOST("--compile"), HOST("-c"), HOST("--device-link"), HOST("-dlink"), HOST("-link"),
    HOST("-lib"), HOST("-run"), HOST("--generate-dependencies"), HOST("-M"),
    HOST("--generate-nonsystem-dependencies"), HOST("-MM"),
    HOST("--generate-dependencies-with-compile"), HOST("-MD"),
    HOST("--generate-nonsystem-dependencies-with-compile"), HOST("-MMD"),
    HOST("--generate-dependency-targets"), HOST("-MP"), HOST("--objdir-as-tempdir"),
    HOST("-objtemp"), HOST("-dryrun"), HOST("--verbose"), HOST("-v"), HOST("-keep"),
    HOST("-save-temps"), HOST("--clean-targets"), HOST("-clean"), HOST("--no-device-link"),
    HOST("-nodlink"), HOST("--relocatable-link"), HOST("-r"), HOST("-no-compress"),
    HOST("-jobserver"), HOST("--help"), HOST("-h"), HOST("--version"), HOST("-V"),
    HOST("--list-gpu-code"), HOST("-code-ls"), HOST("--list-gpu-arch"), HOST("-arch-ls"),
    {0},
};

// What no other row claims. nvcc has no more options that start so, and either forwards such a word
// to the host's tools or rejects it.
static const OptionRow last_rows[] = {
    HOST("-l*"), HOST("-L*"), HOST("-f*"), HOST("-m*"), HOST("-W*"), HOST("-O*"), HOST("-g#"),
    HOST("-ggdb*"), HOST("-gdwarf*"), HOST("-pthread"), HOST("-pedantic*"), HOST("-pipe"),
    HOST("-rdynamic"), HOST("--coverage"), HOST("-grecord-gcc-switches"), HOST("-gsplit-dwarf"),
    HOST("--param=*"),
    {0},
};

static const char *const valued[] = {
    CUDA_VALUED, "-l", "-L", "-O", "-m", "-t=",
    "--output-file=", "-o=", "-x=", "-system-include=", "--options-file=", "-optf=",
    "--generate-code=", "-gencode=", "--gpu-code=", "-code=", "--compiler-options=", "-Xcompiler=",
    "--cudafe-options=", "-Xcudafe=", "--fatbin-options=", "-Xfatbin=", "--nvlink-options=",
    "-Xnvlink=", "--cicc-options=", "-Xcicc=", "--libdevice-directory=", "-ldir=", "--entries=",
    "-e=", "-sanitize=", "-Werror=", "-ftemplate-depth=", "-ftemplate-backtrace-limit=",
    "-static-global-template-stub=", "-device-entity-has-hidden-visibility=",
    "-split-compile-extended=", "--optimization-info=", "-opt-info=", "-split-compile=",
    "--jump-table-density=", "-jtd=", "--brief-diagnostics=", "-brief-diag=",
    "-device-stack-protector=", "-frandom-seed=", "--dependency-output=", "-MF=",
    "--dependency-target-name=", "-MT=", "--output-directory=", "-odir=", "-keep-dir=", "-time=",
    "-run-args=", "--compiler-bindir=", "-ccbin=", "--archiver-binary=", "-arbin=", "-cudart=",
    "-cudadevrt=", "--target-directory=", "-target-dir=", "-optimize=", "-machine=", "-threads=",
    "-library=", "-library-path=", "--linker-options=", "-Xlinker=", "--archive-options=",
    "-Xarchive=", "--host-linker-script=", "-hls=", "-compress-mode=", "-fdevice-time-trace=",
    "-default-stream=", "--input-drive-prefix=", "-idp=", "--dependency-drive-prefix=", "-ddp=",
    "--drive-prefix=", "-dp=",
    NULL,
};

static const char *const listed[] = {
    "-D", "-U", "-I", "--define-macro=", "-D=", "--undefine-macro=", "-U=", "--include-path=",
    "-I=", "--system-include=", "-isystem=", "--pre-include=", "-include=", "--options-file=",
    "-optf=", "--compiler-options=", "-Xcompiler=", "--ptxas-options=", "-Xptxas=",
    "--cudafe-options=", "-Xcudafe=", "--nvlink-options=", "-Xnvlink=", "--fatbin-options=",
    "-Xfatbin=", "--cicc-options=", "-Xcicc=",
    NULL,
};
// clang-format on

// nvcc puts those from INCLUDES on into the command lines of its steps.
static const VariableRow variables[] = {
    {"NVCC_CCBIN", .kind = VARIABLE_KEYED},
    {"CPATH", .kind = VARIABLE_PATH},
    {"CPLUS_INCLUDE_PATH", .kind = VARIABLE_PATH},
    {"NVCC_PREPEND_FLAGS", .kind = VARIABLE_OPTIONS},
    {"NVCC_APPEND_FLAGS", .kind = VARIABLE_OPTIONS},
    {"INCLUDES", .kind = VARIABLE_OPTIONS},
    {"SYSTEM_INCLUDES", .kind = VARIABLE_OPTIONS},
    {"CUDAFE_FLAGS", .kind = VARIABLE_OPAQUE},
    {"NVVM_FLAGS", .kind = VARIABLE_OPAQUE},
    {"LLVMC_FLAGS", .kind = VARIABLE_OPAQUE},
    {"PTXAS_FLAGS", .kind = VARIABLE_OPAQUE},
    {"OCG_FLAGS", .kind = VARIABLE_OPAQUE},
    {"NVLINK_FLAGS", .kind = VARIABLE_OPAQUE},
    {0},
};

const OptionTable nvcc_option_table = {
    .own_rows = {rows, cuda_rows, last_rows},
    .foreign_rows = {cuda_inner_rows},
    .valued = valued,
    .listed = listed,
    .macros = cuda_macros,
    .requirements = cuda_requirements + 1,
    .variables = variables,
    .arch_option = "--gpu-architecture=",
    .any_dashes = true,
};
