#include "compile/compilation.h"

#include "base/embedded.h"
#include "compile/probing.h"

#include <string.h>

#define DEFAULT_TIMEOUT_SECONDS 600

void compile_request_free(CompileRequest *request) {
  strings_free(&request->options);
  strings_free(&request->kernels);
  source_free(&request->overrides);
}

Compilation *compilation_new(Session *session, const Device *device, CompileInputs *inputs,
                             bool is_instance) {
  Compilation *compilation = mem_zeroed(sizeof *compilation);
  *compilation = (Compilation){
      .session = session, .device = device, .inputs = inputs, .is_instance = is_instance};
  return compilation;
}

static bool screen(const CompileRequest *request, const Device *device, Screening *screening,
                   Error *error) {
  Pairs defines = {0};
  pairs_set_all(&defines, &request->source->defines);
  pairs_set_all(&defines, &request->overrides.defines);
  fpguard_screen(request->policy, &device->target.fp, &request->options, &defines, screening);
  pairs_free(&defines);
  return screening_passes(screening, request->ceiling, error);
}

// CuPy brings its own copy of the toolkit's CUB, Thrust and libcu++.
static void add_if_vendors(const char *directory, Strings *system_dirs) {
  if (strstr(directory, "/include/cupy/_cccl/"))
    strings_add(system_dirs, directory);
}

static SharedHeader portable;

static void describe_portable_header(void) {
  const EmbeddedFile *file = embedded_find(embedded_kernels, PORTABLE_HEADER);
  Digest digest = digest_of(file->bytes, strlen(file->bytes));
  portable = (SharedHeader){PORTABLE_HEADER, file->bytes, digest_hex(&digest)};
}

static const SharedHeader *portable_header(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, describe_portable_header);
  return &portable;
}

static void assemble(const CompileRequest *request, const Device *device,
                     const Screening *screening, Unit *unit) {
  Strings system_dirs = {0};
  strings_add_all(&system_dirs, &device->system_dirs);
  for (size_t i = 0; i < request->source->include_dirs.count; i++)
    add_if_vendors(request->source->include_dirs.items[i].value, &system_dirs);
  for (size_t i = 0; i < screening->include_dirs.count; i++)
    add_if_vendors(screening->include_dirs.items[i], &system_dirs);
  UnitExtras extras = {.overrides = &request->overrides,
                       .macros = text_string(&screening->macros),
                       .forced_includes = &screening->forced_includes,
                       .include_dirs = &screening->include_dirs,
                       .system_dirs = &system_dirs,
                       .system_headers = &device->system_headers,
                       .shared_header = portable_header()};
  unit_assemble(unit, request->source, &extras);
  strings_free(&system_dirs);
}

Compilation *compilation_draft(Session *session, const CompileRequest *request,
                               const Device *device, Error *error) {
  CompileInputs *inputs = mem_zeroed(sizeof *inputs);
  Compilation *compilation = compilation_new(session, device, inputs, false);
  if (!screen(request, device, &inputs->screening, error)) {
    compilation_free(compilation);
    return NULL;
  }
  inputs->name = mem_string(request->source->name);
  policy_copy(&inputs->policy, request->policy);
  ceiling_set(&inputs->ceiling, request->ceiling->file, &request->ceiling->policy);
  inputs->timeout = request->timeout > 0 ? request->timeout : DEFAULT_TIMEOUT_SECONDS;
  inputs->is_foreign = request->binary != NULL;
  inputs->use_cache = !request->skips_cache && !inputs->is_foreign;
  assemble(request, device, &inputs->screening, &inputs->unit);
  strings_add_all(&compilation->kernels, &request->kernels);
  return compilation;
}

Compilation *compilation_probe(Compilation *draft, Error *error) {
  CompileInputs *inputs = draft ? draft->inputs : NULL;
  if (!draft || inputs->is_foreign ||
      (probing_screen(draft->session, draft->device, &inputs->policy, &inputs->screening, error) &&
       screening_passes(&inputs->screening, &inputs->ceiling, error)))
    return draft;
  compilation_free(draft);
  return NULL;
}

void compilation_settle(Compilation *compilation, Artifact *artifact, Manifest *manifest,
                        CacheLevel level) {
  const Unit *unit = &compilation->inputs->unit;
  compilation->artifact = artifact;
  compilation->manifest = *manifest;
  *manifest = (Manifest){0};
  compilation->level = level;
  compilation->key = compilation->inputs->is_foreign
                         ? digest_of(text_string(&artifact->binary), artifact->binary.size)
                         : cache_entry_key(&compilation->request, &compilation->manifest);
  compilation->log = unit_translate(unit, text_string(&artifact->log));
  strings_add_all(&compilation->warnings, &compilation->inputs->screening.warnings);
  for (size_t i = 0; i < artifact->caveats.warnings.count; i++)
    strings_adopt(&compilation->warnings,
                  unit_translate(unit, artifact->caveats.warnings.items[i]));
}

void compilation_keep_compiler(Compilation *compilation) {
  if (compilation->fallback)
    compile_request_free(compilation->fallback);
  free(compilation->fallback);
  compilation->fallback = NULL;
}

void compilation_free(Compilation *compilation) {
  if (!compilation)
    return;
  for (size_t i = 0; i < compilation->instances.count; i++)
    compilation_free(compilation->instances.items[i]);
  free((void *)compilation->instances.items);
  CompileInputs *inputs = compilation->inputs;
  if (compilation->owns_unit) {
    unit_free(&inputs->unit);
    free(inputs);
  } else if (!compilation->is_instance) {
    free(inputs->name);
    free(inputs->replaced);
    policy_free(&inputs->policy);
    ceiling_free(&inputs->ceiling);
    screening_free(&inputs->screening);
    unit_free(&inputs->unit);
    free(inputs);
  }
  compilation_keep_compiler(compilation);
  artifact_release(compilation->artifact);
  artifact_release(compilation->typed);
  manifest_free(&compilation->manifest);
  strings_free(&compilation->kernels);
  strings_free(&compilation->warnings);
  strings_free(&compilation->miss_reasons);
  free(compilation->log);
  free(compilation);
}

Job compilation_job(const Compilation *compilation) {
  const CompileInputs *inputs = compilation->inputs;
  return (Job){.kind = JOB_COMPILE,
               .target = &compilation->device->target,
               .timeout = inputs->timeout,
               .policy = &inputs->policy,
               .unit = &inputs->unit,
               .options = &inputs->screening.passed,
               .kernels = &compilation->kernels,
               .prelude = text_string(&inputs->screening.prelude),
               .environment = &inputs->screening.environment};
}

RuleState compilation_rule_state(const Compilation *compilation, Rule rule) {
  const CompileInputs *inputs = compilation->inputs;
  FpTarget target = compilation->device->target.fp;
  target.unsupported |= inputs->screening.disproved;
  Caveats caveats = {compilation->artifact->caveats.unverified | inputs->screening.unprobed, {0}};
  for (size_t i = 0; i < compilation->instances.count; i++)
    caveats.unverified |= compilation->instances.items[i]->artifact->caveats.unverified;
  return verdict_on_rule(&inputs->policy, &target, inputs->is_foreign ? NULL : &caveats, rule);
}

bool compilation_is_conformant(const Compilation *compilation) {
  for (Rule rule = 0; rule < RULE_COUNT; rule++)
    if (compilation_rule_state(compilation, rule) != RULE_ENFORCED)
      return false;
  return true;
}

const char *compilation_cache_result(const Compilation *compilation) {
  static const char *const levels[] = {"miss", "memory", "disk", "remote"};
  return compilation->cached ? levels[compilation->level] : "off";
}

bool compilation_disassemble(const Compilation *compilation, Text *listing, Error *error) {
  const Artifact *artifact = compilation->artifact;
  const Target *target = &compilation->device->target;
  if (artifact->listing.size > 0) {
    text_add(listing, artifact->listing.data);
    return true;
  }
  if (!target_compiler(target)->disassemble)
    return FAIL(error, ERROR_UNAVAILABLE, "%s offers no machine code or PTX for this build",
                compilation->device->toolchain);
  Job job = {.kind = JOB_DISASSEMBLE,
             .target = target,
             .timeout = compilation->inputs->timeout,
             .binary = &artifact->binary};
  bool ok = session_run(compilation->session, &job, error);
  if (ok)
    text_add(listing, text_string(&job.artifact->listing));
  job_free(&job);
  return ok;
}
