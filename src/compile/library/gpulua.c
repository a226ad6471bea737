// The functions of the public header.
#include "compile/library/project.h"
#include "compile/library/result.h"
#include "compile/library/settings.h"
#include "compile/reproducible.h"
#include "compile/session.h"
#include "compile/unchecked.h"

#include <gpulua/gpulua.h>
#include <string.h>

struct GpuluaSession {
  Session *session;
  Project project;
};

// A result, and what it points to.
typedef struct {
  GpuluaResult visible;
  Error error;
  Compilation *compilation;
  Strings warnings, options, differences;
  LIST(GpuluaPair) kernels;
  GpuluaPair rules[RULE_COUNT + 1];
  DigestHex key;
  char *device, *load_options;
} Result;

const Compilation *result_compilation(const GpuluaResult *result) {
  return ((const Result *)result)->compilation;
}

GpuluaSession *gpulua_session_new(GpuluaWarn *warn, void *context) {
  GpuluaSession *session = mem_zeroed(sizeof *session);
  session->session = session_new(warn, context);
  session_lock(session->session);
  session_cache(session->session);
  session_unlock(session->session);
  project_load(&session->project);
  return session;
}

void gpulua_session_free(GpuluaSession *session) {
  if (!session)
    return;
  session_free(session->session);
  project_free(&session->project);
  free(session);
}

static void describe(Result *result) {
  const Compilation *compilation = result->compilation;
  const Artifact *artifact = compilation->artifact;
  const Device *device = compilation->device;
  GpuluaResult *visible = &result->visible;
  strings_add_all(&result->warnings, &compilation->warnings);
  strings_add_all(&result->options, &compilation->inputs->screening.effective);
  for (size_t i = 0; i < artifact->symbols.count; i++)
    *LIST_ADD(&result->kernels) =
        (GpuluaPair){artifact->symbols.items[i].name, artifact->symbols.items[i].lowered};
  for (Rule rule = 0; rule < RULE_COUNT; rule++)
    result->rules[rule] =
        (GpuluaPair){rule_name(rule), rule_state_name(compilation_rule_state(compilation, rule))};
  Differences differences = {0};
  reproducible_find_differences(compilation, &differences);
  for (size_t i = 0; i < differences.count; i++)
    strings_adopt(&result->differences, difference_describe(&differences.items[i]));
  visible->reproducible = differences.count == 0;
  differences_free(&differences);
  result->key = digest_hex(&compilation->key);
  visible->log = compilation->log;
  visible->binary = (const unsigned char *)artifact->binary.data;
  visible->binary_size = artifact->binary.size;
  visible->conformant = compilation_is_conformant(compilation);
  visible->cache = compilation_cache_result(compilation);
  visible->key = result->key.string;
  visible->device = result->device = mem_string(device->id);
  if (strcmp(device->target.backend->name, "opencl") == 0) {
    visible->opencl_device = device->native;
    visible->load_options = result->load_options =
        strings_join(&compilation->inputs->screening.passed, " ");
  }
}

// A caller cannot instantiate a template later, as a script can, so one that has no instance counts
// against the result.
static void conclude(Result *result) {
  const Compilation *compilation = result->compilation;
  Unchecked unchecked = {0};
  unchecked_find(compilation, &unchecked);
  if (unchecked.count > 0 && compilation->inputs->policy.warnings_are_errors) {
    error_format(&result->error, ERROR_FP_POLICY, "%s, and the policy says warnings = \"error\"",
                 unchecked.items[0].warning);
    result->error.file = mem_string(unchecked.items[0].file);
    result->error.line = (int)unchecked.items[0].line;
  } else {
    describe(result);
    for (size_t i = 0; i < unchecked.count; i++) {
      strings_add(&result->warnings, unchecked.items[i].warning);
      session_warn(compilation->session, unchecked.items[i].warning);
      result->visible.conformant = false;
    }
  }
  unchecked_free(&unchecked);
}

static void compile(GpuluaSession *owner, const Pairs *pairs, LibrarySettings *settings,
                    Result *result) {
  Session *session = owner->session;
  Error *error = &result->error;
  if (settings->source.parts.count == 0) {
    error_format(error, ERROR_USAGE, "a request needs a source or a file");
    return;
  }
  const Device *device =
      settings->library ? device_of_library(session, settings->device, settings->library, error)
                        : device_find(session, settings->device, NULL, error);
  settings->request.device = device;
  result->compilation = device ? compilation_prepare(session, &settings->request, error) : NULL;
  if (result->compilation &&
      compilations_complete(session, &result->compilation, error, 1, 0, error) &&
      error->kind == ERROR_NONE &&
      (!owner->project.has_custom_rules ||
       project_check_rules(&owner->project, pairs, &result->compilation->key, error)))
    conclude(result);
}

static void check(GpuluaSession *owner, const Pairs *pairs, LibrarySettings *settings,
                  Result *result) {
  (void)pairs;
  const char *id = settings->device ? settings->device : "";
  char *name = mem_substring(id, strcspn(id, ":"));
  const Backend *backend = backend_named(name, &result->error);
  free(name);
  if (!backend)
    return;
  Screening screening = {0};
  fpguard_screen(&settings->policy, &(FpTarget){.table = backend->option_table},
                 &settings->request.options, &settings->source.defines, &screening);
  screening_passes(&screening, &owner->project.ceiling, &result->error);
  strings_add_all(&result->warnings, &screening.warnings);
  strings_add_all(&result->options, &screening.effective);
  screening_free(&screening);
}

static const GpuluaResult *publish(Result *result) {
  const Error *error = &result->error;
  GpuluaResult *visible = &result->visible;
  *LIST_ADD(&result->warnings) = NULL;
  *LIST_ADD(&result->options) = NULL;
  *LIST_ADD(&result->differences) = NULL;
  visible->differences = (const char *const *)result->differences.items;
  *LIST_ADD(&result->kernels) = (GpuluaPair){0};
  visible->warnings = (const char *const *)result->warnings.items;
  visible->options = (const char *const *)result->options.items;
  visible->kernels = result->kernels.items;
  visible->rules = result->rules;
  visible->error = error->kind == ERROR_NONE ? NULL : error_kind_name(error->kind);
  visible->message = error->message;
  visible->rule = error->rule;
  visible->option = error->option;
  visible->file = error->file;
  visible->line = error->line;
  if (!visible->log)
    visible->log = error->log ? error->log : "";
  return visible;
}

static const GpuluaResult *answer(GpuluaSession *session, const GpuluaPair *request,
                                  void (*act)(GpuluaSession *, const Pairs *, LibrarySettings *,
                                              Result *)) {
  int cancellation; // A cancelled thread would keep the session's lock.
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  Result *result = mem_zeroed(sizeof *result);
  error_copy(&result->error, &session->project.error);
  Pairs pairs = {0};
  for (; request && request->key; request++)
    if (request->value)
      library_settings_add(&pairs, request->key, request->value);
  LibrarySettings settings = {0};
  if (result->error.kind == ERROR_NONE &&
      library_settings_read(&pairs, &session->project.ceiling, &settings, &result->error))
    act(session, &pairs, &settings, result);
  library_settings_free(&settings);
  pairs_free(&pairs);
  pthread_setcancelstate(cancellation, NULL);
  return publish(result);
}

const GpuluaResult *gpulua_compile(GpuluaSession *session, const GpuluaPair *request) {
  return answer(session, request, compile);
}

const GpuluaResult *gpulua_check(GpuluaSession *session, const GpuluaPair *request) {
  return answer(session, request, check);
}

void gpulua_result_free(const GpuluaResult *visible) {
  Result *result = (Result *)visible;
  if (!result)
    return;
  error_free(&result->error);
  compilation_free(result->compilation);
  strings_free(&result->warnings);
  strings_free(&result->options);
  strings_free(&result->differences);
  free(result->kernels.items);
  free(result->device);
  free(result->load_options);
  free(result);
}
