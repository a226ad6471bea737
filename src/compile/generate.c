#include "compile/generate.h"

#include "cache/code_name.h"

#include <string.h>

// Raise it when a back end's `generate` gives another form, or other code.
#define CODE_FORMAT "1"

// A new worker would read today's variables, and its code would be kept under the build's.
static bool variables_unchanged(const Compilation *compilation, Error *error) {
  const CompileInputs *inputs = compilation->inputs;
  Screening now = {0};
  fpguard_screen(&inputs->policy, &compilation->device->target.fp, &(Strings){0}, NULL, &now);
  const Pairs *before = &inputs->screening.environment;
  bool same = now.environment.count == before->count;
  for (size_t i = 0; same && i < before->count; i++) {
    const char *value = pairs_get(&now.environment, before->items[i].name);
    same = value && strcmp(value, before->items[i].value) == 0;
  }
  screening_free(&now);
  return same ||
         FAIL(error, ERROR_UNAVAILABLE,
              "a variable that the compiler reads has changed since %s was built", inputs->name);
}

static Artifact *ask_worker(const Compilation *compilation, const CodeRequest *request,
                            Error *error) {
  Job job = compilation_job(compilation);
  job.kind = JOB_GENERATE;
  job.binary = request->binary;
  job.kernel = request->kernel;
  job.variant = request->variant;
  bool ok =
      variables_unchanged(compilation, error) && session_run(compilation->session, &job, error);
  Artifact *code = ok ? artifact_retain(job.artifact) : NULL;
  job_free(&job);
  return code;
}

static Artifact *find(Session *session, const CacheRequest *entry) {
  CacheHit hit = {0};
  session_lock(session);
  cache_find(session_cache(session), &entry, &hit, 1);
  session_unlock(session);
  manifest_free(&hit.manifest);
  return hit.artifact;
}

static void store(Session *session, const CacheRequest *entry, Artifact *code) {
  session_lock(session);
  const Manifest none = {0};
  cache_store(session_cache(session), &(CacheResult){entry, &none, code}, 1);
  session_unlock(session);
}

typedef struct {
  const Digest *build;
  const CodeRequest *code;
} Wanted;

static void describe(const void *owner, Facts *facts) {
  const Wanted *wanted = owner;
  facts_add(facts, "code of build", digest_hex(wanted->build).string);
  facts_add(facts, "code format", CODE_FORMAT);
  facts_add(facts, "program", digest_hex(&wanted->code->program).string);
  facts_add(facts, "kernel", wanted->code->kernel);
  facts_add(facts, "variant", wanted->code->variant);
}

static Artifact *obtain(const Compilation *compilation, const CodeRequest *request, Error *error) {
  if (!compilation->cached)
    return ask_worker(compilation, request, error);
  char *name =
      code_name(compilation->inputs->name, request->kernel, request->variant, &compilation->key);
  Wanted wanted = {&compilation->key, request};
  CacheRequest entry = {.describe = describe,
                        .owner = &wanted,
                        .name = name,
                        .device = compilation->device->id,
                        .unit = &compilation->inputs->unit};
  cache_seal(&entry);
  Artifact *code = find(compilation->session, &entry);
  if (!code && (code = ask_worker(compilation, request, error)))
    store(compilation->session, &entry, code);
  free(name);
  return code;
}

bool generate_for_launch(const void *owner, const CodeRequest *request, Text *code, Error *error) {
  const Compilation *compilation = owner;
  Artifact *artifact = obtain(compilation, request, error);
  if (artifact) {
    text_add_bytes(code, artifact->binary.data, artifact->binary.size);
    artifact_release(artifact);
    return true;
  }
  if (error->kind != ERROR_UNAVAILABLE && error->kind != ERROR_DRIVER)
    return false;
  // A machine that only runs what others built need not be able to start a worker, and one that
  // cannot open this driver says nothing against the kernel.
  error_prefix(error, "%s generates code in this process, where a fault would end it: ",
               compilation->device->toolchain);
  session_warn(compilation->session, error->message);
  error_free(error);
  return true;
}
