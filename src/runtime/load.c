// Finds a build's kernels, and hands its binary to the driver when the first is needed.
#include "compile/schedule.h"

#include <string.h>

#define LISTED_KERNELS 20

static void no_such_kernel(const Build *build, const char *name, Error *error) {
  const Artifact *artifact = build->artifact;
  Text known = {0};
  for (size_t i = 0; i < artifact->symbols.count && i < LISTED_KERNELS; i++)
    text_format(&known, "%s%s", i ? ", " : "", artifact->symbols.items[i].name);
  error_format(error, ERROR_USAGE, "%s has no kernel named '%s'; it has %s%s",
               build->program->source.name, name, known.size ? known.data : "none",
               artifact->symbols.count > LISTED_KERNELS ? " and more" : "");
  text_free(&known);
}

// A build never changes, so a later compile for it must read the same files.
static bool inputs_unchanged(const Build *build, const char *purpose, Error *error) {
  Strings changes = {0};
  bool same = manifest_matches(&build->manifest, &build->inputs->unit, &changes);
  if (!same) {
    char *list = strings_join(&changes, "; ");
    error_format(error, ERROR_DRIVER,
                 "%s needs another compile %s, but %s since it was built; build it again",
                 build->program->source.name, purpose, list);
    free(list);
  }
  strings_free(&changes);
  return same;
}

static Build *instantiate(Build *build, const char *expression, Error *error) {
  Build *instance = build_new(build->program, build->lane, build->inputs, true);
  strings_add(&instance->kernels, expression);
  build_seal(instance);
  const char *purpose = "to instantiate a kernel";
  Error failure = {0};
  bool ok = inputs_unchanged(build, purpose, error) &&
            builds_complete(&instance, &failure, 1, 1, error) && failure.kind == ERROR_NONE &&
            inputs_unchanged(build, purpose, error);
  if (failure.kind != ERROR_NONE) {
    error_move(error, &failure);
    error_prefix(error, "cannot instantiate %s: ", expression);
  }
  if (!ok) {
    build_release(instance);
    return NULL;
  }
  *LIST_ADD(&build->instances) = instance;
  return instance;
}

const Symbol *build_find_symbol(Build *build, const char *name, Build **owner, Error *error) {
  *owner = build;
  const Symbol *symbol = artifact_find_symbol(build->artifact, name);
  for (size_t i = 0; !symbol && i < build->instances.count; i++) {
    *owner = build->instances.items[i];
    symbol = artifact_find_symbol((*owner)->artifact, name);
  }
  if (!symbol && strchr(name, '<') && !build->program->binaries &&
      build->device->target.backend->compiler->instantiates) {
    *owner = instantiate(build, name, error);
    if (!*owner)
      return NULL;
    symbol = artifact_find_symbol((*owner)->artifact, name);
  }
  if (!symbol)
    no_such_kernel(build, name, error);
  return symbol;
}

static bool load_input(Build *build, LoadInput input, Error *error) {
  const Lane *lane = &build->program->context->lanes[build->lane];
  input.policy = &build->inputs->policy;
  error_free(error);
  build->module = lane->runtime->load(lane->queue, &input, error);
  return build->module != NULL;
}

static bool load_binary(Build *build, const Artifact *artifact, Error *error) {
  if (artifact->binary.size == 0)
    return FAIL(error, ERROR_DRIVER, "%s gives no binary", build->device->toolchain);
  return load_input(
      build, (LoadInput){.artifact = artifact, .options = &build->inputs->screening.passed}, error);
}

typedef struct {
  Build *build;
  const Served *served;
} SourceLoad;

static bool load_source(void *argument, Error *error) {
  const SourceLoad *load = argument;
  LoadInput input = {.artifact = load->build->artifact,
                     .options = &load->served->options,
                     .source = load->served->top};
  return load_input(load->build, input, error);
}

// The driver gets a fresh binary, which replaces the cache's; failing that, the screened source.
static bool load_fresh(Build *build, Error *error) {
  const char *purpose = "because the driver refuses its binary";
  Job job = build_job(build);
  job.wants_served = build->device->target.backend->loads_source;
  bool ok = inputs_unchanged(build, purpose, error) && pool_run(&job, error) &&
            inputs_unchanged(build, purpose, error);
  if (ok && load_binary(build, job.artifact, error)) {
    build->reloaded = artifact_retain(job.artifact);
    if (build->cached && !job.uncacheable)
      cache_store(&(CacheResult){&build->request, &job.manifest, job.artifact}, 1);
  } else if (ok) {
    // Code with a listing may owe its strictness to a back end's edits, which source would lose.
    ok = job.served.top && job.artifact->listing.size == 0 &&
         served_with_files(&job.served, load_source, &(SourceLoad){build, &job.served}, error);
  }
  job_free(&job);
  return ok;
}

static bool load(Build *build, Error *error) {
  if (load_binary(build, build->artifact, error))
    return true;
  bool can_differ = build->level != FOUND_NOWHERE || build->device->target.backend->loads_source;
  CacheMode mode;
  if (error->kind != ERROR_DRIVER || build->program->binaries || !can_differ ||
      !cache_mode(&mode, error))
    return false;
  if (mode == CACHE_REQUIRE) {
    error_prefix(error,
                 "GPULUA_CACHE=require forbids compiling %s again: ", build->program->source.name);
    return false;
  }
  error_free(error);
  return load_fresh(build, error);
}

bool build_kernel_code(Build *build, const char *name, KernelCode *code, Error *error) {
  Build *owner;
  code->symbol = build_find_symbol(build, name, &owner, error);
  if (!code->symbol || !context_queue(build->program->context, build->lane, error) ||
      (!owner->module && !load(owner, error)))
    return false;
  code->module = owner->module;
  return true;
}
