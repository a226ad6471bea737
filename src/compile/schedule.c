#include "compile/schedule.h"

#include "base/clock.h"

// How soon to ask again for a key that another process is compiling.
#define RETRY_SECONDS 0.02
#define POLL_SECONDS 0.1

typedef enum {
  TASK_WAITING,
  TASK_COMPILING,
  TASK_COMPILED, // Its result is yet to be stored.
  TASK_DONE,
} TaskState;

// A build that the cache did not have.
typedef struct {
  Build *build;
  Error *error;
  TaskState state;
  double busy_since; // When another process was first seen compiling it, or 0.
  CacheClaim *claim;
  Job job;
} Task;

typedef struct {
  LIST(Task) tasks;
  size_t compiling, unfinished, jobs;
} Schedule;

Job build_job(const Build *build) {
  const BuildInputs *inputs = build->inputs;
  return (Job){.kind = JOB_COMPILE,
               .target = &build->device->target,
               .timeout = inputs->timeout,
               .policy = &inputs->policy,
               .unit = &inputs->unit,
               .options = &inputs->screening.passed,
               .kernels = &build->kernels,
               .prelude = text_string(&inputs->screening.prelude),
               .environment = &inputs->screening.environment};
}

static void translate(const Build *build, char **text) {
  char *original = *text;
  *text = original ? unit_translate(&build->inputs->unit, original) : NULL;
  free(original);
}

static void accept_hit(Build *build, CacheHit *hit) {
  build_settle(build, hit->artifact, &hit->manifest, hit->level);
}

static void accept_job(Task *task) {
  Build *build = task->build;
  Job *job = &task->job;
  if (job->error.kind != ERROR_NONE) {
    error_move(task->error, &job->error);
    translate(build, &task->error->message);
    translate(build, &task->error->file);
    translate(build, &task->error->log);
    if (task->error->kind == ERROR_CRASH || task->error->kind == ERROR_TIMEOUT)
      error_prefix(task->error, "%s: ", build->program->source.name);
    return;
  }
  bool wanted_cache = build->cached;
  build->cached &= !job->uncacheable;
  build_settle(build, artifact_retain(job->artifact), &job->manifest, FOUND_NOWHERE);
  if (job->uncacheable && (wanted_cache || job->artifact->unverified)) {
    translate(build, &job->uncacheable);
    strings_free(&build->miss_reasons);
    strings_add(&build->miss_reasons, job->uncacheable);
    strings_adopt(&build->warnings, mem_format("%s is not cached: %s", build->program->source.name,
                                               job->uncacheable));
  }
}

static void finish_task(Schedule *schedule, Task *task) {
  schedule->compiling -= task->state == TASK_COMPILING;
  schedule->unfinished--;
  task->state = TASK_DONE;
  cache_release(task->claim);
  job_free(&task->job);
}

static bool twin_is_compiling(const Schedule *schedule, const Task *task) {
  for (const Task *other = schedule->tasks.items; other < task; other++)
    if ((other->state == TASK_COMPILING || other->state == TASK_COMPILED) && other->build->cached &&
        digest_equal(&other->build->request.digest, &task->build->request.digest))
      return true;
  return false;
}

static ClaimResult claim(Task *task) {
  Build *build = task->build;
  double now = clock_seconds();
  CacheHit hit = {0};
  ClaimResult result = cache_claim(
      &build->request, task->busy_since > 0 ? now - task->busy_since : 0, &task->claim, &hit);
  if (result == CLAIM_FOUND)
    accept_hit(build, &hit);
  else if (result == CLAIM_COMPILE)
    cache_explain(&build->request, &build->miss_reasons);
  else if (task->busy_since == 0)
    task->busy_since = now;
  return result;
}

// Returns whether some task is waiting for another process.
static bool start_tasks(Schedule *schedule) {
  bool blocked = false;
  for (size_t i = 0; i < schedule->tasks.count && schedule->compiling < schedule->jobs; i++) {
    Task *task = &schedule->tasks.items[i];
    if (task->state != TASK_WAITING || (task->build->cached && twin_is_compiling(schedule, task)))
      continue;
    ClaimResult result = task->build->cached ? claim(task) : CLAIM_COMPILE;
    blocked |= result == CLAIM_BUSY;
    if (result == CLAIM_FOUND) {
      finish_task(schedule, task);
    } else if (result == CLAIM_COMPILE) {
      task->job = build_job(task->build);
      task->state = TASK_COMPILING;
      schedule->compiling++;
      pool_start(&task->job);
    }
  }
  return blocked;
}

// Opening the database costs more than a store, so all that are ready share one turn.
static void store_results(Schedule *schedule) {
  LIST(CacheResult) results = {0};
  for (size_t i = 0; i < schedule->tasks.count; i++) {
    const Task *task = &schedule->tasks.items[i];
    const Job *job = &task->job;
    if (task->state == TASK_COMPILED && task->build->cached && job->error.kind == ERROR_NONE &&
        !job->uncacheable && job->artifact->binary.size > 0)
      *LIST_ADD(&results) = (CacheResult){&task->build->request, &job->manifest, job->artifact};
  }
  if (results.count > 0)
    cache_store(results.items, results.count);
  free(results.items);
}

// Returns whether any was done.
static bool collect_tasks(Schedule *schedule) {
  size_t before = schedule->compiling;
  for (size_t i = 0; i < schedule->tasks.count; i++) {
    Task *task = &schedule->tasks.items[i];
    if (task->state == TASK_COMPILING && task->job.done) {
      task->state = TASK_COMPILED;
      if (!task->job.uncacheable)
        task->job.uncacheable = mem_string(task->build->inputs->screening.uncacheable);
      schedule->compiling--;
    }
  }
  if (schedule->compiling == before)
    return false;
  // The workers get their next jobs first, and compile while this process stores.
  start_tasks(schedule);
  store_results(schedule);
  for (size_t i = 0; i < schedule->tasks.count; i++) {
    Task *task = &schedule->tasks.items[i];
    if (task->state == TASK_COMPILED) {
      accept_job(task);
      finish_task(schedule, task);
    }
  }
  return true;
}

static bool run_tasks(Schedule *schedule, Error *error) {
  while (schedule->unfinished > 0 && interrupt_check(error)) {
    bool blocked = start_tasks(schedule);
    if (collect_tasks(schedule) || schedule->unfinished == 0)
      continue;
    if (schedule->compiling > 0)
      pool_wait(blocked ? RETRY_SECONDS : POLL_SECONDS);
    else
      clock_sleep(RETRY_SECONDS);
    cache_renew_claims();
    collect_tasks(schedule);
  }
  bool completed = schedule->unfinished == 0;
  for (size_t i = 0; i < schedule->tasks.count; i++) {
    Task *task = &schedule->tasks.items[i];
    if (task->state == TASK_COMPILING) {
      pool_cancel(&task->job);
      finish_task(schedule, task);
    }
  }
  return completed;
}

static void find_in_cache(Build *const *builds, size_t count, CacheMode mode) {
  const CacheRequest **requests = mem_zeroed(count * sizeof(CacheRequest *));
  CacheHit *hits = mem_zeroed(count * sizeof *hits);
  size_t asked = 0;
  for (size_t i = 0; i < count; i++) {
    if (!builds[i])
      continue;
    builds[i]->cached = builds[i]->inputs->use_cache && mode != CACHE_OFF;
    if (builds[i]->cached)
      requests[asked++] = &builds[i]->request;
  }
  if (asked > 0)
    cache_find(requests, hits, asked);
  CacheHit *hit = hits;
  for (size_t i = 0; i < count; i++) {
    if (!builds[i] || !builds[i]->cached)
      continue;
    if (hit->level != FOUND_NOWHERE)
      accept_hit(builds[i], hit);
    hit++;
  }
  free(requests);
  free(hits);
}

static void explain_miss(const Build *build, bool cached, Strings *reasons) {
  if (cached)
    cache_explain(&build->request, reasons);
  else
    strings_add(reasons, "the cache is off");
}

static void refuse_to_compile(const Build *build, Error *error) {
  Strings reasons = {0};
  explain_miss(build, build->cached, &reasons);
  char *why = strings_join(&reasons, "; ");
  error_format(error, ERROR_UNAVAILABLE,
               "%s is not in the cache, and GPULUA_CACHE=require forbids a compile (%s)",
               build->program->source.name, why);
  free(why);
  strings_free(&reasons);
}

// The screen of the source gives its warnings with the artifact, so hits are judged here too.
static void conclude(Build *build, Error *error) {
  const Artifact *artifact = build->artifact;
  if (artifact && build->inputs->policy.warnings_are_errors && !build->program->binaries &&
      (artifact->warnings.count > 0 || artifact->unverified))
    error_format(error, ERROR_FP_POLICY, "%s (the policy has warnings = \"error\")",
                 build->warnings.items[build->warnings.count - 1]);
  bool ok = error->kind == ERROR_NONE;
  for (size_t i = 0; ok && i < build->warnings.count; i++)
    warn_once("%s", build->warnings.items[i]);
  if (!build->is_instance)
    program_record(build->program, build->lane, &build->inputs->screening.effective,
                   ok           ? build->log
                   : error->log ? error->log
                                : error->message,
                   ok ? build->artifact : NULL);
}

bool builds_complete(Build *const *builds, Error *errors, size_t count, size_t jobs, Error *error) {
  CacheMode mode;
  if (!cache_mode(&mode, error))
    return false;
  find_in_cache(builds, count, mode);

  Schedule schedule = {0};
  for (size_t i = 0; i < count; i++) {
    Build *build = builds[i];
    if (!build || build->artifact)
      continue;
    if (build->program->binaries) {
      Artifact *foreign = artifact_retain(build->program->binaries[build->lane]);
      build_settle(build, foreign, &(Manifest){0}, FOUND_NOWHERE);
    } else if (mode == CACHE_REQUIRE) {
      refuse_to_compile(build, &errors[i]);
    } else {
      if (!build->cached)
        explain_miss(build, false, &build->miss_reasons);
      *LIST_ADD(&schedule.tasks) = (Task){.build = build, .error = &errors[i]};
    }
  }
  schedule.unfinished = schedule.tasks.count;
  schedule.jobs = jobs > 0 || schedule.unfinished == 0 ? jobs : pool_default_size();
  bool ok = run_tasks(&schedule, error);
  free(schedule.tasks.items);

  for (size_t i = 0; ok && i < count; i++)
    if (builds[i])
      conclude(builds[i], &errors[i]);
  return ok;
}

bool build_predict(const Build *build, Strings *reasons, Error *error) {
  CacheMode mode;
  if (!cache_mode(&mode, error))
    return false;
  bool cached = build->inputs->use_cache && mode != CACHE_OFF;
  if (!cached || !cache_has(&build->request))
    explain_miss(build, cached, reasons);
  return true;
}
