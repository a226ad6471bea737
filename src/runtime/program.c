#include "runtime/program.h"

#include "base/limits.h"

#define TRIAL_LOAD_SECONDS 120

Program *program_from_source(Context *context, Source *source) {
  Program *program = mem_zeroed(sizeof *program);
  program->references = 1;
  program->context = context_retain(context);
  program->outcomes = mem_zeroed(context->lane_count * sizeof(Outcome));
  program->source = *source;
  *source = (Source){0};
  return program;
}

static Artifact *try_binary(Session *session, const Device *device, const Text *binary,
                            Error *error) {
  if (binary->size == 0 || binary->size > LIMIT_BINARY_BYTES) {
    error_format(error, ERROR_DRIVER, "the binary is %s", binary->size ? "over 1 GiB" : "empty");
    return NULL;
  }
  Job job = {.kind = JOB_TRIAL_LOAD,
             .target = &device->target,
             .timeout = TRIAL_LOAD_SECONDS,
             .binary = binary};
  Artifact *artifact = session_run(session, &job, error) ? artifact_retain(job.artifact) : NULL;
  job_free(&job);
  return artifact;
}

Program *program_from_binaries(Context *context, const Text *binaries, Error *error) {
  Program *program = program_from_source(context, &(Source){.name = mem_string("binary")});
  program->binaries = mem_zeroed(context->lane_count * sizeof(Artifact *));
  for (size_t i = 0; i < context->lane_count; i++) {
    const Device *device = context->lanes[i].device;
    program->binaries[i] = try_binary(context->session, device, &binaries[i], error);
    if (!program->binaries[i]) {
      if (error->kind != ERROR_INTERRUPTED)
        error_prefix(error, "%s cannot use the binary: ", device->id);
      program_release(program);
      return NULL;
    }
  }
  return program;
}

Program *program_retain(Program *program) {
  program->references++;
  return program;
}

static void outcome_free(Outcome *outcome) {
  free(outcome->log);
  strings_free(&outcome->options);
  artifact_release(outcome->artifact);
}

void program_release(Program *program) {
  if (!program || --program->references > 0)
    return;
  for (size_t i = 0; i < program->context->lane_count; i++) {
    outcome_free(&program->outcomes[i]);
    if (program->binaries)
      artifact_release(program->binaries[i]);
  }
  free(program->outcomes);
  free(program->binaries);
  source_free(&program->source);
  context_release(program->context);
  free(program);
}

void program_record(Program *program, size_t lane, const Strings *options, const char *log,
                    Artifact *artifact) {
  Outcome outcome = {.status = artifact ? STATUS_SUCCESS : STATUS_ERROR,
                     .log = mem_string(log),
                     .artifact = artifact ? artifact_retain(artifact) : NULL};
  strings_add_all(&outcome.options, options);
  outcome_free(&program->outcomes[lane]);
  program->outcomes[lane] = outcome;
}
