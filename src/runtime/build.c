#include "runtime/build.h"

#include "compile/generate.h"

Build *build_new(Program *program, size_t lane, Compilation *compilation) {
  Build *build = mem_zeroed(sizeof *build);
  *build = (Build){1, program_retain(program), lane, .compilation = compilation};
  return build;
}

Build *build_prepare(Program *program, size_t lane, CompileRequest *request, Error *error) {
  const Context *context = program->context;
  request->device = context->lanes[lane].device;
  request->source = &program->source;
  request->binary = program->binaries ? program->binaries[lane] : NULL;
  request->skips_cache = !context->use_cache;
  Compilation *compilation = compilation_prepare(context->session, request, error);
  if (compilation)
    return build_new(program, lane, compilation);
  program_record(program, lane, &request->options, error->message, NULL);
  return NULL;
}

static void record(const Build *build, const Error *error) {
  const Compilation *compilation = build->compilation;
  bool ok = error->kind == ERROR_NONE;
  const char *log = ok ? compilation->log : error->log ? error->log : error->message;
  program_record(build->program, build->lane, &compilation->inputs->screening.effective, log,
                 ok ? compilation->artifact : NULL);
}

bool builds_complete(Session *session, Build *const *builds, Error *errors, size_t count,
                     size_t jobs, Error *error) {
  Compilation **all = mem_zeroed(count * sizeof(Compilation *));
  for (size_t i = 0; i < count; i++)
    all[i] = builds[i] ? builds[i]->compilation : NULL;
  bool ok = compilations_complete(session, all, errors, count, jobs, error);
  for (size_t i = 0; ok && i < count; i++)
    if (builds[i])
      record(builds[i], &errors[i]);
  free((void *)all);
  return ok;
}

Build *build_retain(Build *build) {
  build->references++;
  return build;
}

static void unload(const Lane *lane, Loaded *loaded) {
  for (size_t i = 0; i < loaded->variables.count; i++) {
    LoadedVariable *own = &loaded->variables.items[i];
    if (own->memory)
      queue_retire(lane->queue, lane->runtime->release_memory, own->memory, 0);
    free(own->variable.name);
    free(own->variable.lowered);
  }
  free(loaded->variables.items);
  queue_retire(lane->queue, lane->runtime->unload, loaded->module, 0);
  artifact_release(loaded->fresh);
  free(loaded);
}

void build_release(Build *build) {
  if (!build || --build->references > 0)
    return;
  const Lane *lane = &build->program->context->lanes[build->lane];
  for (size_t i = 0; i < build->loaded.count; i++)
    unload(lane, build->loaded.items[i]);
  free((void *)build->loaded.items);
  free((void *)build->shared.items);
  compilation_free(build->compilation);
  program_release(build->program);
  free(build);
}

size_t build_footprint(const Build *build) {
  const size_t bookkeeping = 8192;
  const Artifact *artifact = build->compilation->artifact;
  return bookkeeping + build->program->source.bytes + artifact->binary.size +
         artifact->listing.size + build->compilation->manifest.paths.count * 2 * sizeof(SeenPath);
}

typedef struct {
  const Lane *lane;
  Loaded loaded;
  Job job; // The fresh compile, if one is needed.
} Load;

static bool load_input(Load *load, LoadInput input, Error *error) {
  const CompileInputs *inputs = load->loaded.of->inputs;
  input.policy = &inputs->policy;
  input.environment = &inputs->screening.environment;
  input.key = &load->loaded.of->key;
  input.code = (CodeSource){generate_for_launch, load->loaded.of};
  error_free(error);
  if (queue_reclaim(load->lane->queue, error))
    load->loaded.module = load->lane->runtime->load(load->lane->queue->handle, &input, error);
  return load->loaded.module != NULL;
}

static bool load_binary(Load *load, const Artifact *artifact, Error *error) {
  const Strings *options = &load->loaded.of->inputs->screening.passed;
  if (artifact->binary.size == 0)
    return FAIL(error, ERROR_DRIVER, "%s gives no binary", load->lane->device->toolchain);
  return load_input(load, (LoadInput){.artifact = artifact, .options = options}, error);
}

static bool load_source(void *argument, Error *error) {
  Load *load = argument;
  LoadInput input = {.artifact = load->loaded.of->artifact,
                     .options = &load->job.served.options,
                     .source = load->job.served.top};
  return load_input(load, input, error);
}

// The driver gets a fresh binary, which replaces the cache's; failing that, the screened source.
static bool load_fresh(Load *load, Error *error) {
  Job *job = &load->job;
  bool ok = compilation_repeat(load->loaded.of, job, error);
  if (ok && load_binary(load, job->artifact, error)) {
    load->loaded.fresh = artifact_retain(job->artifact);
    compilation_replace_entry(load->loaded.of, job);
  } else if (ok) {
    // Code with a listing may owe its strictness to a repair, which source would lose.
    ok = job->served.top && job->artifact->listing.size == 0 &&
         served_with_files(&job->served, load_source, load, error);
  }
  job_free(job);
  return ok;
}

Loaded *build_load(Build *build, const Compilation *owner, Error *error) {
  for (size_t i = 0; i < build->loaded.count; i++)
    if (build->loaded.items[i]->of == owner)
      return build->loaded.items[i];
  Load load = {.lane = context_open_lane(build->program->context, build->lane, error),
               .loaded.of = owner};
  if (!load.lane || (!load_binary(&load, owner->artifact, error) && !load_fresh(&load, error)))
    return NULL;
  Loaded *loaded = mem_zeroed(sizeof *loaded);
  *loaded = load.loaded;
  *LIST_ADD(&build->loaded) = loaded;
  return loaded;
}
