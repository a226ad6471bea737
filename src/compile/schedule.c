// Takes prepared compilations through the cache and, on a miss, the workers.
#include "compile/choice/choice.h"

#include "base/clock.h"
#include "base/threads.h"
#include "compile/choice/host_code.h"

// How soon to ask again for a key that another thread or process is compiling.
#define RETRY_SECONDS 0.02
#define POLL_SECONDS 0.1

typedef enum {
  TASK_WAITING,
  TASK_COMPILING,
  TASK_COMPILED, // Its result is yet to be stored.
  TASK_DONE,
} TaskState;

// A compilation that the cache did not have.
typedef struct {
  Compilation *compilation;
  Error *error;
  TaskState state;
  double busy_since; // When another thread or process was first seen compiling it, or 0.
  CacheClaim *claim;
  Job job;
} Task;

typedef struct {
  Cache *cache;
  Pool *pool;
  LIST(Task) tasks;
  size_t compiling, unfinished, jobs;
} Schedule;

static void translate(const Compilation *compilation, char **text) {
  char *original = *text;
  *text = original ? unit_translate(&compilation->inputs->unit, original) : NULL;
  free(original);
}

static void accept_hit(Compilation *compilation, CacheHit *hit) {
  compilation_settle(compilation, hit->artifact, &hit->manifest, hit->level);
}

static void accept_job(Task *task) {
  Compilation *compilation = task->compilation;
  Job *job = &task->job;
  if (job->error.kind != ERROR_NONE) {
    error_move(task->error, &job->error);
    for (size_t i = 0; i <= task->error->others.count; i++) {
      translate(compilation, &error_at(task->error, i)->message);
      translate(compilation, &error_at(task->error, i)->file);
    }
    translate(compilation, &task->error->log);
    ceiling_amend_advice(&compilation->inputs->ceiling, task->error);
    if (task->error->kind == ERROR_CRASH || task->error->kind == ERROR_TIMEOUT)
      error_prefix(task->error, "%s: ", compilation->inputs->name);
    return;
  }
  bool wanted_cache = compilation->cached;
  compilation->cached &= !job->uncacheable;
  compilation_settle(compilation, artifact_retain(job->artifact), &job->manifest, FOUND_NOWHERE);
  if (job->uncacheable && (wanted_cache || job->artifact->caveats.unverified)) {
    translate(compilation, &job->uncacheable);
    strings_free(&compilation->miss_reasons);
    strings_add(&compilation->miss_reasons, job->uncacheable);
    strings_adopt(&compilation->warnings,
                  mem_format("%s is not cached: %s", compilation->inputs->name, job->uncacheable));
  }
}

static void finish_task(Schedule *schedule, Task *task) {
  schedule->compiling -= task->state == TASK_COMPILING;
  schedule->unfinished--;
  task->state = TASK_DONE;
  cache_release(schedule->cache, task->claim);
  job_free(&task->job);
}

static bool twin_is_compiling(const Schedule *schedule, const Task *task) {
  for (const Task *other = schedule->tasks.items; other < task; other++)
    if ((other->state == TASK_COMPILING || other->state == TASK_COMPILED) &&
        other->compilation->cached &&
        digest_equal(&other->compilation->request.digest, &task->compilation->request.digest))
      return true;
  return false;
}

static void explain_miss(const Compilation *compilation, bool cached, Strings *reasons) {
  if (!cached)
    strings_add(reasons, "the cache is off");
  else if (compilation->outdating_fix)
    strings_adopt(reasons, mem_format("an earlier gpulua stored this build, and %s",
                                      compilation->outdating_fix));
  else
    cache_explain(session_cache(compilation->session), &compilation->request, reasons);
}

static ClaimResult claim(Cache *cache, Task *task) {
  Compilation *compilation = task->compilation;
  double now = clock_seconds();
  CacheHit hit = {0};
  ClaimResult result =
      cache_claim(cache, &compilation->request, task->busy_since > 0 ? now - task->busy_since : 0,
                  &task->claim, &hit);
  if (result == CLAIM_FOUND)
    accept_hit(compilation, &hit);
  else if (result == CLAIM_COMPILE)
    explain_miss(compilation, true, &compilation->miss_reasons);
  else if (task->busy_since == 0)
    task->busy_since = now;
  return result;
}

// Returns whether some task is waiting for another thread or process.
static bool start_tasks(Schedule *schedule) {
  bool blocked = false;
  for (size_t i = 0; i < schedule->tasks.count && pool_running(schedule->pool) < schedule->jobs;
       i++) {
    Task *task = &schedule->tasks.items[i];
    if (task->state != TASK_WAITING ||
        (task->compilation->cached && twin_is_compiling(schedule, task)))
      continue;
    ClaimResult result = task->compilation->cached ? claim(schedule->cache, task) : CLAIM_COMPILE;
    blocked |= result == CLAIM_BUSY;
    if (result == CLAIM_FOUND) {
      finish_task(schedule, task);
    } else if (result == CLAIM_COMPILE) {
      task->job = compilation_job(task->compilation);
      task->state = TASK_COMPILING;
      schedule->compiling++;
      pool_start(schedule->pool, &task->job);
    }
  }
  return blocked;
}

// Opening the database costs more than a store, so all that are ready are stored together.
static void store_results(Schedule *schedule) {
  LIST(CacheResult) results = {0};
  for (size_t i = 0; i < schedule->tasks.count; i++) {
    const Task *task = &schedule->tasks.items[i];
    const Job *job = &task->job;
    if (task->state == TASK_COMPILED && task->compilation->cached &&
        job->error.kind == ERROR_NONE && !job->uncacheable && job->artifact->binary.size > 0)
      *LIST_ADD(&results) =
          (CacheResult){&task->compilation->request, &job->manifest, job->artifact};
  }
  if (results.count > 0)
    cache_store(schedule->cache, results.items, results.count);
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
        task->job.uncacheable = mem_string(task->compilation->inputs->screening.uncacheable);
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
    pool_wait(schedule->pool, blocked || schedule->compiling == 0 ? RETRY_SECONDS : POLL_SECONDS);
    cache_renew_claims(schedule->cache);
    collect_tasks(schedule);
  }
  bool completed = schedule->unfinished == 0;
  for (size_t i = 0; i < schedule->tasks.count; i++) {
    Task *task = &schedule->tasks.items[i];
    if (task->state == TASK_COMPILING) {
      pool_cancel(schedule->pool, &task->job);
      finish_task(schedule, task);
    }
  }
  return completed;
}

static void find_in_cache(Cache *cache, Compilation *const *all, size_t count, CacheMode mode) {
  const CacheRequest **requests = mem_zeroed(count * sizeof(CacheRequest *));
  CacheHit *hits = mem_zeroed(count * sizeof *hits);
  size_t asked = 0;
  for (size_t i = 0; i < count; i++) {
    if (!all[i])
      continue;
    all[i]->cached = all[i]->inputs->use_cache && mode != CACHE_OFF;
    if (all[i]->cached)
      requests[asked++] = &all[i]->request;
  }
  if (asked > 0)
    cache_find(cache, requests, hits, asked);
  CacheHit *hit = hits;
  for (size_t i = 0; i < count; i++) {
    if (!all[i] || !all[i]->cached)
      continue;
    if (hit->level != FOUND_NOWHERE)
      accept_hit(all[i], hit);
    hit++;
  }
  free(requests);
  free(hits);
}

static void refuse_to_compile(const Compilation *compilation, Error *error) {
  Strings reasons = {0};
  explain_miss(compilation, compilation->cached, &reasons);
  char *why = strings_join(&reasons, "; ");
  error_format(error, ERROR_UNAVAILABLE,
               "%s is not in the cache, and GPULUA_CACHE=require forbids a compile (%s)",
               compilation->inputs->name, why);
  free(why);
  strings_free(&reasons);
}

// The screen of the source gives its warnings with the artifact, so hits are judged here too.
static void conclude(const Compilation *compilation, Error *error) {
  const Artifact *artifact = compilation->artifact;
  const Strings *warnings = &compilation->warnings;
  if (artifact && !compilation->inputs->is_foreign)
    verdict_on_caveats(&compilation->inputs->policy, &artifact->caveats, warnings, error);
  for (size_t i = 0; error->kind == ERROR_NONE && i < warnings->count; i++)
    warn_once(&compilation->session->warnings, "%s", warnings->items[i]);
}

// A hit needs no compile to show that the program has host code.
static void find_offline_builds(Session *session, Compilation *const *all, size_t count,
                                CacheMode mode) {
  for (size_t i = 0; i < count; i++) {
    if (!all[i] || all[i]->artifact || !all[i]->cached || !all[i]->fallback)
      continue;
    session_unlock(session);
    Compilation *offline = choice_foresee(all[i], mode == CACHE_REQUIRE);
    session_lock(session);
    CacheHit hit = {0};
    if (offline)
      cache_find(session_cache(session), &(const CacheRequest *){&offline->request}, &hit, 1);
    if (hit.level == FOUND_NOWHERE) {
      compilation_free(offline);
      continue;
    }
    Error unprobed = {0}; // Then the compile that follows meets it again.
    session_unlock(session);
    bool is_taken = choice_take_over(all[i], offline, &unprobed);
    session_lock(session);
    if (is_taken) {
      all[i]->cached = true;
      accept_hit(all[i], &hit);
    } else {
      artifact_release(hit.artifact);
      manifest_free(&hit.manifest);
    }
    error_free(&unprobed);
  }
}

static bool complete(Session *session, Compilation *const *all, Error *errors, size_t count,
                     size_t jobs, Error *error) {
  Schedule schedule = {.cache = session_cache(session), .pool = &session->pool};
  CacheMode mode;
  if (!cache_mode(schedule.cache, &mode, error))
    return false;
  find_in_cache(schedule.cache, all, count, mode);
  find_offline_builds(session, all, count, mode);
  for (size_t i = 0; i < count; i++) {
    Compilation *compilation = all[i];
    if (!compilation || compilation->artifact)
      continue;
    if (mode == CACHE_REQUIRE) {
      refuse_to_compile(compilation, &errors[i]);
      continue;
    }
    if (!compilation->cached)
      explain_miss(compilation, false, &compilation->miss_reasons);
    *LIST_ADD(&schedule.tasks) = (Task){.compilation = compilation, .error = &errors[i]};
  }
  schedule.unfinished = schedule.tasks.count;
  schedule.jobs = jobs > 0 || schedule.unfinished == 0 ? jobs : thread_cores();
  bool ok = run_tasks(&schedule, error);
  free(schedule.tasks.items);
  for (size_t i = 0; ok && i < count; i++)
    if (all[i])
      conclude(all[i], &errors[i]);
  return ok;
}

void compilation_expect(const Compilation *compilation, size_t more) {
  if (!compilation->inputs->use_cache)
    return;
  session_lock(compilation->session);
  cache_expect(session_cache(compilation->session), &compilation->request, more);
  session_unlock(compilation->session);
}

void compilations_abandon(Session *session) {
  session_lock(session);
  cache_expect_nothing(session_cache(session));
  session_unlock(session);
}

bool compilations_complete(Session *session, Compilation *const *all, Error *errors, size_t count,
                           size_t jobs, Error *error) {
  session_lock(session);
  bool ok = complete(session, all, errors, count, jobs, error), any = false;
  session_unlock(session);
  Compilation **again = mem_zeroed(count * sizeof(Compilation *));
  for (size_t i = 0; ok && i < count; i++) {
    if (all[i] && choice_fall_back(all[i], &errors[i])) {
      again[i] = all[i];
      any = true;
    }
    if (all[i])
      compilation_keep_compiler(all[i]);
  }
  if (any) {
    session_lock(session);
    ok = complete(session, again, errors, count, jobs, error);
    session_unlock(session);
  }
  free((void *)again);
  return ok;
}

bool compilation_predict(const Compilation *compilation, Strings *reasons, Error *error) {
  Compilation *offline = compilation->fallback ? choice_foresee(compilation, false) : NULL;
  session_lock(compilation->session);
  Cache *cache = session_cache(compilation->session);
  CacheMode mode;
  bool ok = cache_mode(cache, &mode, error);
  bool cached = compilation->inputs->use_cache && mode != CACHE_OFF;
  if (ok && !(cached && (cache_has(cache, &compilation->request) ||
                         (offline && cache_has(cache, &offline->request)))))
    explain_miss(offline && host_code_is_plain(compilation->fallback->source) ? offline
                                                                              : compilation,
                 cached, reasons);
  session_unlock(compilation->session);
  compilation_free(offline);
  return ok;
}
