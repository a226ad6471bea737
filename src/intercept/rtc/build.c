// nvrtcCompileProgram and hiprtcCompileProgram.
#include "compile/library/result.h"
#include "fpguard/nvidia/jit.h"
#include "fpguard/options/table.h"
#include "intercept/capture/capture.h"
#include "intercept/rtc/hooks.h"

#include <dlfcn.h>
#include <string.h>

// One call, with its options sorted.
typedef struct {
  const Call *call;
  Program *program;
  const char *api, *name; // As the journal has them.
  Strings options;        // For the policy to judge.
  Strings form;           // Those that choose the architecture, or leave the code unlinked.
  char *arch;
  bool is_unlinked, searches_own_directory;
} Build;

void program_clear_result(Program *program) {
  program->is_ours = program->is_built = false;
  text_free(&program->log);
  text_free(&program->binary);
  text_free(&program->ptx);
  pairs_free(&program->lowered);
}

// A malformed list stays whole, so that the screen says what is wrong with it.
static void sort_options(Build *build, const Strings *given) {
  const OptionTable *table = build->call->binding->is_hip ? &hip_option_table : &cuda_option_table;
  Options options = {0};
  Error malformed = {0};
  bool ok = options_parse(table, given, false, &options, &malformed);
  for (size_t i = 0; ok && i < options.count; i++) {
    const Option *option = &options.items[i];
    const char *value = strchr(option->attached, '=');
    bool is_arch = option_kind(option) == OPTION_ARCH && value;
    bool is_unlinked =
        option_kind(option) == OPTION_UNLINKED || strcmp(option->attached, "-fgpu-rdc") == 0;
    strings_add_all(is_arch || is_unlinked ? &build->form : &build->options, &option->words);
    build->is_unlinked |= is_unlinked;
    build->searches_own_directory &= !ends_with(option->attached, "-no-source-include");
    if (is_arch) {
      free(build->arch);
      build->arch = mem_string(value + 1);
    }
  }
  if (!ok)
    strings_add_all(&build->options, given);
  options_free(&options);
  error_free(&malformed);
}

// 0 if it does not say.
static int nvrtc_major(const char *library) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  int (*version)(int *, int *) =
      handle ? (int (*)(int *, int *))dlsym(handle, "nvrtcVersion") : NULL;
  int major = 0, minor = 0;
  if (version)
    version(&major, &minor);
  if (handle)
    dlclose(handle);
  return major;
}

// Without an architecture, hiprtc asks a GPU, and NVRTC makes PTX for one that its version chooses.
static char *device_of(const Build *build) {
  const Binding *binding = build->call->binding;
  if (binding->is_hip)
    return mem_format("hip:%s", build->arch ? build->arch : "0");
  if (!build->arch)
    return mem_string(nvrtc_major(binding->library) < 13 ? "cuda:sm_52" : "cuda:sm_75");
  return starts_with(build->arch, "compute_")
             ? mem_format("cuda:sm_%s", build->arch + strlen("compute_"))
             : mem_format("cuda:%s", build->arch);
}

static void add_options(const Build *build, Pairs *request) {
  Text line = {0};
  for (size_t i = 0; i < build->options.count; i++) {
    text_add(&line, " '");
    for (const char *at = build->options.items[i]; *at; at++)
      text_add_bytes(&line, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    text_add(&line, "'");
  }
  pairs_add(request, "options", text_string(&line));
  text_free(&line);
}

static void describe(const Build *build, Pairs *request) {
  const Program *program = build->program;
  const char *name = program->name ? program->name : "default_program";
  *LIST_ADD(request) = (Pair){mem_string("device"), device_of(build)};
  pairs_add(request, "library", build->call->binding->library);
  pairs_add(request, "compiler", build->api);
  pairs_add(request, "name", name);
  pairs_add(request, "source", program->source);
  for (size_t i = 0; i < program->headers.count; i++) {
    const Pair *header = &program->headers.items[i];
    *LIST_ADD(request) = (Pair){mem_format("header:%s", header->name), mem_string(header->value)};
  }
  for (size_t i = 0; i < program->expressions.count; i++)
    pairs_add(request, "kernel", program->expressions.items[i]);
  if (build->searches_own_directory)
    pairs_add(request, "path", name);
  add_options(build, request);
}

static int fail(const Build *build, const GpuluaResult *result) {
  build->program->is_ours = true;
  intercept_log(result, &build->program->log);
  intercept_record(build->api, build->name, result);
  return result->option && !result->file ? STATUS_INVALID_OPTION : STATUS_COMPILATION;
}

// The policy judges the options, and the application's compiler does the rest unwatched.
static int pass_on(const Build *build, const char *reason) {
  Pairs request = {0};
  pairs_add(&request, "device", build->call->binding->is_hip ? "hip" : "cuda");
  add_options(build, &request);
  const GpuluaResult *checked = intercept_check(&request);
  int status = checked->error ? fail(build, checked) : STATUS_OK;
  if (status == STATUS_OK) {
    Strings words = {0};
    strings_add_all(&words, &build->form);
    // Before version 13, NVRTC refuses an option that comes twice, and may lack --no-cache.
    for (const char *const *word = checked->options; *word; word++)
      if (strcmp(*word, "--no-cache") != 0 &&
          !(starts_with(*word, "--") && strchr(*word, '=') && strings_contain(&words, *word)))
        strings_add(&words, *word);
    for (const char *const *warning = checked->warnings; *warning; warning++)
      intercept_complain("warning: ", *warning);
    Call call = *build->call;
    call.words[1] = (Word)words.count; // NOLINT(performance-no-int-to-ptr)
    call.words[2] = (Word)words.items;
    status = (int)call_forward(&call);
    if (status == STATUS_OK)
      intercept_record_unverified(build->api, build->name, reason);
    strings_free(&words);
  }
  gpulua_result_free(checked);
  pairs_free(&request);
  return status;
}

// False if two expressions name one kernel, since a build keeps one name for each.
static bool find_lowered(Program *program, const Artifact *artifact) {
  for (size_t i = 0; i < program->expressions.count; i++) {
    const Symbol *symbol = artifact_find_symbol(artifact, program->expressions.items[i]);
    if (!symbol)
      return false;
    pairs_add(&program->lowered, program->expressions.items[i], symbol->lowered);
  }
  return true;
}

static void remember(const Build *build, const GpuluaResult *result, bool with_ptx, Pairs *kept) {
  const Program *program = build->program;
  Digest digest = digest_of(result->binary, result->binary_size);
  pairs_add(kept, KEPT_DIGEST, digest_hex(&digest).string);
  for (const GpuluaPair *kernel = result->kernels; kernel->key; kernel++)
    *LIST_ADD(kept) = (Pair){mem_format(KEPT_KERNEL "%s", kernel->value), mem_string(kernel->key)};
  // Every fat binary has the size 0, and would get this verdict.
  size_t size = image_size(text_string(&program->binary));
  if (size)
    intercept_remember(program->binary.data, size, build->name, result, kept);
  if (with_ptx && program->ptx.size)
    intercept_remember(program->ptx.data, program->ptx.size, build->name, result, kept);
}

static int succeed(const Build *build, const GpuluaResult *result, Pairs *request) {
  const Compilation *compilation = result_compilation(result);
  Program *program = build->program;
  program->is_ours = program->is_built = true;
  intercept_log(result, &program->log);
  if (build->call->binding->is_hip || (build->arch && starts_with(build->arch, "sm_")))
    text_add_bytes(&program->binary, result->binary, result->binary_size);
  // Whoever assembles the PTX has no --fmad=false.
  Caveats caveats = {0};
  text_add(&program->ptx, text_string(&compilation->artifact->listing));
  if (program->ptx.size)
    jit_forbid_contraction(&compilation->inputs->policy, &program->ptx, &caveats);
  if (caveats.unverified && !program->binary.size) {
    intercept_record_unverified(build->api, build->name, caveats.warnings.items[0]);
  } else {
    intercept_record(build->api, build->name, result);
    remember(build, result, !caveats.unverified, request);
  }
  strings_free(&caveats.warnings);
  return STATUS_OK;
}

// What gpulua cannot build, the compiler may: PTX that calls a function of another module, for one.
static int fall_back(const Build *build, const GpuluaResult *result) {
  bool was_tried = strcmp(result->error, "compile") == 0;
  char *reason = mem_format("only its options were checked, since %s%.*s",
                            was_tried ? "gpulua's own build failed: " : "",
                            (int)strcspn(result->message, "\n"), result->message);
  int status = pass_on(build, reason);
  if (status != STATUS_OK && was_tried && !build->program->is_ours)
    fail(build, result);
  free(reason);
  return status;
}

// For `#include "b.h"` in the header d/a.h, NVRTC takes the header b.h, and gpulua d/b.h.
static bool has_ambiguous_header(const Pairs *headers) {
  bool found = false;
  for (const Pair *from = headers->items; from && from < headers->items + headers->count; from++) {
    size_t size = (size_t)(basename(from->name) - from->name);
    for (size_t i = 0; size && !found && i < headers->count; i++) {
      const Pair *near = &headers->items[i];
      const char *plain =
          strncmp(near->name, from->name, size) == 0 ? pairs_get(headers, near->name + size) : NULL;
      char *quoted = plain ? mem_format("\"%s\"", near->name + size) : NULL;
      found = plain && strcmp(plain, near->value) != 0 && strstr(from->value, quoted);
      free(quoted);
    }
  }
  return found;
}

static int compile(const Build *build) {
  if (!build->call->binding->is_hip && has_ambiguous_header(&build->program->headers))
    return pass_on(build, "only its options were checked, since an #include fits two headers");
  Pairs request = {0};
  describe(build, &request);
  const GpuluaResult *result = intercept_compile(&request);
  int status;
  const char *error = result->error ? result->error : "";
  if (!strcmp(error, "usage") || !strcmp(error, "compile") || !strcmp(error, "unavailable")) {
    status = fall_back(build, result);
  } else if (result->error) {
    status = fail(build, result);
  } else if (find_lowered(build->program, result_compilation(result)->artifact)) {
    status = succeed(build, result, &request);
  } else {
    status = pass_on(build, "only its options were checked, since it has two names for a kernel");
  }
  gpulua_result_free(result);
  pairs_free(&request);
  return status;
}

int answer_compile(const Call *call, Program *program) {
  const char *const *words = call->words[2];
  int count = call_int(call, 1);
  if (count < 0 || (count > 0 && !words))
    return STATUS_INVALID_INPUT;
  Strings given = {0};
  for (int i = 0; i < count; i++)
    if (words[i] && *words[i])
      strings_add(&given, words[i]);
  bool is_hip = call->binding->is_hip;
  Build build = {call, program, is_hip ? "hiprtc" : "nvrtc",
                 program->name ? basename(program->name) : NULL, .searches_own_directory = !is_hip};
  sort_options(&build, &given);
  program_clear_result(program);
  if (is_hip && capture_is_on())
    intercept_record_note(build.api, "Launches on HIP are not captured.");
  int status = build.is_unlinked
                   ? pass_on(&build, "it is code for a linker, so only its options were checked")
                   : compile(&build);
  strings_free(&given);
  strings_free(&build.options);
  strings_free(&build.form);
  free(build.arch);
  return status;
}
