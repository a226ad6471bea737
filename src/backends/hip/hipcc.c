// hipcc: how a session identifies it, and how a worker runs it.
#include "backends/hip/hip.h"
#include "backends/offline/offline.h"
#include "backends/offline/step.h"
#include "base/file.h"
#include "base/limits.h"
#include "fpguard/repairs/amd.h"
#include "fpguard/repairs/halves.h"

#include <string.h>

#define VERSIONED_CLANG "/clang++-"
#define FIRST_LLVM_WITH_BF16 17
#define IR_FILE "gpulua.ll"
#define OUTPUT_FILE "gpulua.out"

// The number after the first `label` in the files that match, or 0.
static int number_after(const char *directory, const char *pattern, const char *label) {
  Strings paths = {0};
  Text text = {0};
  Error unreadable = {0};
  file_glob(directory, pattern, &paths);
  for (size_t i = 0; i < paths.count; i++)
    file_read(paths.items[i], LIMIT_SOURCE_BYTES, &text, NULL, &unreadable);
  const char *found = memmem(text_string(&text), text.size, label, strlen(label));
  int number = found ? (int)strtol(found + strlen(label), NULL, 10) : 0;
  error_free(&unreadable);
  text_free(&text);
  strings_free(&paths);
  return number;
}

// Debian's hipcc has the version of its Clang written into it.
static int clang_suffix(const char *program) {
  return number_after(program, "{.pl,}", VERSIONED_CLANG);
}

// A worker tells hipcc to use the one that is found here.
static char *find_clang(const char *program, const Strings *options, Error *error) {
  (void)options;
  int suffix = clang_suffix(program);
  char *name = suffix ? mem_format(VERSIONED_CLANG "%d", suffix) : mem_string("/clang++");
  char *bin = library_directory(program),
       *pattern = mem_format("/{../llvm/bin,../lib/llvm/bin,.}%s", name);
  const char *chosen = getenv("HIP_CLANG_PATH");
  Strings paths = {0};
  file_glob(chosen ? chosen : bin, chosen ? name : pattern, &paths);
  char *found = paths.count ? file_absolute_path(paths.items[0]) : NULL;
  if (!found)
    error_format(error, ERROR_UNAVAILABLE,
                 "%s needs %s, which was not found: %s, or set HIP_CLANG_PATH to its directory",
                 program, name + 1, hipcc_offline.advice);
  strings_free(&paths);
  free(pattern);
  free(bin);
  free(name);
  return found;
}

static bool identify(Installation *found, Hashes *hashes, Error *error) {
  static const char *const library_variables[] = {"HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH"};
  char *bin = library_directory(found->program), *llvm = library_directory(found->companion);
  found->major = number_after(bin, "/../include/hip/hip_version.h", "HIP_VERSION_MAJOR ");
  found->minor = number_after(bin, "/../include/hip/hip_version.h", "HIP_VERSION_MINOR ");
  found->llvm_version = clang_suffix(found->program);
  offline_identify(found, hashes, "compiler build", found->program, "{,.pl,.bin}");
  offline_identify(found, hashes, "compiler's front end", found->companion, "");
  offline_identify(found, hashes, "compiler's libraries", bin,
                   "/..{,/lib,/lib/*}/amdgcn/bitcode/oc[km]l.bc");
  offline_identify(found, hashes, "Clang's libraries", llvm,
                   "/../lib/clang/*{,/lib}/amdgcn/bitcode/oc[km]l.bc");
  for (size_t i = 0; i < COUNT_OF(library_variables); i++)
    if (getenv(library_variables[i]))
      offline_identify(found, hashes, library_variables[i], getenv(library_variables[i]),
                       "/oc[km]l.bc");
  offline_add_headers(found, bin, "/../include", "hip/hip_runtime.h");
  free(llvm);
  free(bin);
  return found->major > 0 ||
         FAIL(error, ERROR_UNAVAILABLE, "%s has no HIP headers under its prefix: %s",
              found->program, hipcc_offline.advice);
}

// What the operations of an AmdCompile work on.
typedef struct {
  const CompileInput *input;
  const Comgr *comgr;
  Artifact *artifact;
  Strings command; // Without what chooses the output.
  Text unread_log;
  Error ignored; // A repair says only that it failed.
} Compiled;

static bool run_hipcc(Compiled *compiled, const char *const *more, Text *output, Text *log,
                      Error *error) {
  Strings words = {0};
  strings_add_all(&words, &compiled->command);
  step_add_words(&words, more);
  STEP_ADD(&words, "--cuda-device-only", "--no-gpu-bundle-output",
           "-D__CLANG_HIP_RUNTIME_WRAPPER_H__", "-x", "hip", LOG_MAIN_FILE, "-o", OUTPUT_FILE);
  bool ok = step_run(&words, compiled->input->watch, OUTPUT_FILE, output, log, error);
  strings_free(&words);
  return ok;
}

static bool optimize(void *context, Text *ir) {
  Compiled *compiled = context;
  return run_hipcc(compiled, (const char *const[]){"-S", "-emit-llvm", NULL}, ir,
                   &compiled->unread_log, &compiled->ignored);
}

static bool generate(void *context, Text *code) {
  Compiled *compiled = context;
  const Target *target = compiled->input->target;
  Strings words = {0};
  STEP_ADD(&words, target->companion, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O3", "-Xclang",
           "-disable-llvm-passes", IR_FILE, "-o", OUTPUT_FILE);
  strings_adopt(&words, mem_format("-mcpu=%s", target->fp.arch));
  for (size_t i = 0; i < compiled->command.count; i++)
    if (starts_with(compiled->command.items[i], "-mcode-object-version="))
      strings_add(&words, compiled->command.items[i]);
  bool ok = step_write(IR_FILE, code, &compiled->ignored) &&
            step_run(&words, NULL, OUTPUT_FILE, code, &compiled->unread_log, &compiled->ignored);
  strings_free(&words);
  return ok;
}

static bool adopt(void *context, const Text *binary) {
  Compiled *compiled = context;
  return hip_adopt_binary(compiled->comgr, binary, compiled->artifact);
}

static bool disassemble(void *context, const Text *binary, Text *listing) {
  Compiled *compiled = context;
  return hip_disassemble(compiled->comgr, binary, listing, &compiled->ignored);
}

static void repair(Compiled *compiled) {
  const Policy *policy = compiled->input->policy;
  Artifact *out = compiled->artifact;
  if (halves_amd_may_round(&out->binary)) {
    Text bitcode = {0};
    run_hipcc(compiled,
              (const char *const[]){"-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", NULL},
              &bitcode, &compiled->unread_log, &compiled->ignored);
    halves_check_conversions(policy, &bitcode, &out->caveats);
    text_free(&bitcode);
  }
  amd_repair(policy, &(AmdCompile){compiled, disassemble, optimize, generate, adopt}, &out->binary,
             &out->caveats);
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  const Target *target = input->target;
  Compiled compiled = {input, hip_load_comgr(target, error), .artifact = out};
  char *directory = mem_substring(target->companion,
                                  (size_t)(strrchr(target->companion, '/') - target->companion));
  setenv("HIP_CLANG_PATH", directory, 1);
  free(directory);
  // As under hiprtc. Before version 6, hipcc would ask for C++11.
  STEP_ADD(&compiled.command, target->program, "-std=c++17");
  bool ok = compiled.comgr && step_add_options(input, &compiled.command, error) &&
            step_write_source(input, HIP_NAMING, error);
  if (target->fp.version >= 6 || target->fp.llvm_version >= FIRST_LLVM_WITH_BF16)
    halves_options(input->policy, &target->fp, &compiled.command);
  ok = ok &&
       run_hipcc(&compiled, (const char *const[]){"-c", NULL}, &out->binary, &out->log, error) &&
       rtc_check_linked(out, error) && code_object_read_symbols(compiled.comgr, out, error);
  signatures_apply(out);
  for (size_t i = 0; ok && i < input->kernels->count; i++) {
    char *lowered = code_object_find_lowered(&out->binary, i);
    ok = rtc_name_kernel(out, lowered, input->kernels->items[i], error);
    free(lowered);
  }
  if (ok)
    repair(&compiled);
  strings_free(&compiled.command);
  text_free(&compiled.unread_log);
  error_free(&compiled.ignored);
  return ok;
}

static const Compiler compiler = {
    .variables = (const char *const[]){"HIP_PLATFORM=amd", "HIPCC_VERBOSE=0", NULL},
    .compile = compile,
    .type_questions = &rtc_type_questions,
    .disassemble = hip_disassemble_for,
};

const OfflineCompiler hipcc_offline = {
    .name = "hipcc",
    .replaced = "hiprtc",
    .variable = "GPULUA_HIPCC",
    .prefixes = (const char *const[]){"ROCM_PATH", "CONDA_PREFIX", "/opt/rocm", NULL},
    .advice = "install ROCm, or Debian's hipcc",
    // hipcc reads it too, since some installations name their parts there.
    .options_after = "HIPCC_COMPILE_FLAGS_APPEND",
    .kind = TOOLCHAIN_HIPCC,
    .option_table = &hipcc_option_table,
    .find_companion = find_clang,
    .identify = identify,
    .qualifiers = "#define __host__ __attribute__((host))\n"
                  "#define __device__ __attribute__((device))\n",
    // hiprtc has the second built in, and <gpulua.h> counts on it. The repair of square roots
    // renames two built-in functions, which host code may call too.
    .built_ins = "#undef __CLANG_HIP_RUNTIME_WRAPPER_H__\n"
                 "#include <__clang_hip_runtime_wrapper.h>\n#include <hip/hip_runtime.h>\n"
                 "__host__ float __ocml_sqrt_f32(float);\n"
                 "__host__ double __ocml_sqrt_f64(double);\n",
    .compiler = &compiler,
};
