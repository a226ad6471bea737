// nvcc: how a session identifies it, and how a worker runs it.
#include "backends/cuda/cuda.h"
#include "backends/offline/offline.h"
#include "backends/offline/step.h"
#include "backends/rtc/compile.h"
#include "base/file.h"

#include <string.h>
#include <unistd.h>

#define RELEASE "Cuda compilation tools, release "
#define NAMING "gpulua_kernel_"
#define PTX_FILE "gpulua.ptx"
#define CUBIN_FILE "gpulua.cubin"

static bool is_real(const char *program) {
  char *profile = mem_format("%s.profile", program);
  bool found = access(profile, R_OK) == 0;
  free(profile);
  return found;
}

// The value of -ccbin, if the option at `index` is that.
static const char *host_compiler_at(const Strings *options, size_t index) {
  static const char *const spellings[] = {"-ccbin", "--compiler-bindir"};
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    if (!starts_with(options->items[index], spellings[i]))
      continue;
    const char *rest = options->items[index] + strlen(spellings[i]);
    if (*rest == '=')
      return rest + 1;
    if (!*rest && index + 1 < options->count)
      return options->items[index + 1];
  }
  return NULL;
}

// `name` is that of a program, or of its directory.
static char *locate_host_compiler(const char *name) {
  char *found = offline_find_program(name), *in_directory = mem_format("%s/g++", name);
  found = found ? found : offline_find_program(in_directory);
  free(in_directory);
  return found;
}

static char *find_host_compiler(const char *program, const Strings *options, Error *error) {
  (void)program;
  const char *chosen = NULL;
  for (size_t i = options->count; i > 0 && !chosen; i--)
    chosen = host_compiler_at(options, i - 1);
  chosen = chosen ? chosen : getenv("NVCC_CCBIN");
  chosen = chosen && *chosen ? chosen : "g++";
  char *found = locate_host_compiler(chosen);
  if (!found)
    error_format(error, ERROR_UNAVAILABLE,
                 "nvcc needs a C++ compiler for the host, and %s was not found: install g++, or "
                 "set NVCC_CCBIN to one",
                 chosen);
  return found;
}

static bool identify(Installation *found, Hashes *hashes, Error *error) {
  static const Pair parts[] = {
      {"assembler", "/ptxas"},
      {"compiler's front end", "/{../nvvm/bin,.}/cicc"},
      {"compiler's libraries", "/{../nvvm/libdevice,../libdevice}/libdevice*.bc"},
      {"compiler's profile", "/nvcc.profile"},
  };
  char *bin = library_directory(found->program), *release = library_text(found->program, RELEASE);
  const char *lacking = release ? NULL : "version";
  if (release) {
    char *rest = NULL;
    found->major = (int)strtol(release + strlen(RELEASE), &rest, 10);
    found->minor = *rest ? (int)strtol(rest + 1, NULL, 10) : 0;
  }
  offline_identify(found, hashes, "compiler build", found->program, "");
  offline_identify(found, hashes, "host compiler", found->companion, "");
  for (size_t i = 0; !lacking && i < COUNT_OF(parts); i++)
    if (!offline_identify(found, hashes, parts[i].name, bin, parts[i].value))
      lacking = parts[i].name;
  const char *headers =
      offline_add_headers(found, bin, "/{../targets/*,..}/include", "cuda_runtime.h");
  strings_adopt(&found->system_dirs, mem_format("%s/cccl", headers));
  free(release);
  free(bin);
  return !lacking || FAIL(error, ERROR_UNAVAILABLE, "%s has no %s: %s", found->program, lacking,
                          nvcc_offline.advice);
}

// Takes the variable that names kernel number `index` out of the PTX, so that the code is as it
// would be without it. The caller frees the lowered name, which may be NULL.
static char *take_lowered(Text *ptx, size_t index) {
  char *definition = mem_format(" " NAMING "%zu = ", index + 1);
  char *found = strstr(ptx->data, definition), *lowered = NULL;
  if (found) {
    const char *value = found + strlen(definition);
    lowered = mem_substring(value, strcspn(value, ";\n"));
    char *start = found, *end = strchrnul(found, '\n');
    while (start > ptx->data && start[-1] != '\n')
      start--;
    // Debugging information refers to it.
    if (!strstr(ptx->data, ".debug_info")) {
      memmove(start, end, strlen(end) + 1);
      text_truncate(ptx, strlen(ptx->data));
    }
  }
  free(definition);
  return lowered;
}

// nvcc puts the source's whole path between double quotes, in a command for a shell.
static bool check_directory(Error *error) {
  char *path = file_absolute_path(LOG_MAIN_FILE);
  bool ok =
      !strpbrk(path, "$`") ||
      FAIL(error, ERROR_UNAVAILABLE,
           "nvcc would let a shell expand the $ or ` in %s; set TMPDIR to another directory", path);
  free(path);
  return ok;
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  Strings to_ptx = {0}, to_cubin = {0}, lowered = {0};
  STEP_ADD(&to_ptx, input->target->program, "-ccbin", input->target->companion);
  bool ok = check_directory(error) && step_add_options(input, &to_ptx, error) &&
            step_write_source(input, NAMING, error);
  strings_add_all(&to_cubin, &to_ptx);
  STEP_ADD(&to_ptx, "-D__CUDA_RUNTIME_H__", "-ptx", "-x", "cu", LOG_MAIN_FILE, "-o", PTX_FILE);
  STEP_ADD(&to_cubin, "-cubin", PTX_FILE, "-o", CUBIN_FILE);
  ok = ok && step_run(&to_ptx, input->watch, PTX_FILE, &out->listing, &out->log, error);
  for (size_t i = 0; ok && i < input->kernels->count; i++)
    strings_adopt(&lowered, take_lowered(&out->listing, i));
  ok = ok && step_write(PTX_FILE, &out->listing, error) &&
       step_run(&to_cubin, NULL, CUBIN_FILE, &out->binary, &out->log, error) &&
       rtc_check_linked(out, error) && cubin_read_symbols(out, error);
  signatures_apply(out);
  for (size_t i = 0; ok && i < lowered.count; i++)
    ok = rtc_name_kernel(out, lowered.items[i], input->kernels->items[i], error);
  strings_free(&lowered);
  strings_free(&to_cubin);
  strings_free(&to_ptx);
  return ok;
}

static const Compiler compiler = {
    // The options of the last two are on the command line already.
    .variables = (const char *const[]){"CCACHE_DISABLE=1",
                                       "NVCC_PREPEND_FLAGS=", "NVCC_APPEND_FLAGS=", NULL},
    .compile = compile,
    .type_questions = &rtc_type_questions,
};

const OfflineCompiler nvcc_offline = {
    .name = "nvcc",
    .replaced = "nvrtc",
    .variable = "GPULUA_NVCC",
    .prefixes = (const char *const[]){"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "/usr/local/cuda",
                                      "/usr/lib/nvidia-cuda-toolkit", NULL},
    .advice = "install the CUDA toolkit, Debian's nvidia-cuda-toolkit or conda-forge's cuda-nvcc",
    .options_before = "NVCC_PREPEND_FLAGS",
    .options_after = "NVCC_APPEND_FLAGS",
    .stamp = "Build cuda_",
    .kind = TOOLCHAIN_NVCC,
    .option_table = &nvcc_option_table,
    .is_real = is_real,
    .find_companion = find_host_compiler,
    .identify = identify,
    .qualifiers = "#include <vector_types.h>\n",
    .built_ins = "#undef __CUDA_RUNTIME_H__\n#include <cuda_runtime.h>\n",
    .compiler = &compiler,
};
