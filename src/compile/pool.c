#include "compile/pool.h"

#include "base/clock.h"
#include "base/threads.h"
#include "compile/child.h"
#include "compile/protocol.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <xxhash.h>

// Idle workers beyond one for each core, so that a script can alternate between compilers.
#define SPARE_WORKERS 4
// How often a job starts again because its worker's directory was deleted.
#define MOST_RESTARTS 3

// Hashes of what a worker cannot change once it has started.
typedef struct {
  uint64_t compiler;
  uint64_t environment; // All of it.
  uint64_t screened;    // The variables that matter to the compiler; 0 if no job has named them.
} Purpose;

// A job on its way to a worker and back.
typedef struct {
  Job *job; // NULL in an idle worker.
  pthread_t thread;
  Purpose purpose;
  FpTarget fp; // Its strings are a device's, which last as long as the session.
  Countdown limit;
  Text request, received;
  size_t sent;
  int restarts;
} Errand;

struct Worker {
  Pool *pool;
  Child child;
  Purpose purpose;
  Errand errand;
  double idle_since; // 0 until it has finished a job.
};

static uint64_t hash_more(uint64_t hash, const char *string) {
  return XXH3_64bits_withSeed(string, string ? strlen(string) : 0, hash);
}

static Purpose purpose_of(const Job *job) {
  const Target *target = job->target;
  RuleSet waived = job->policy ? job->policy->waived & target->fixed_at_start : 0;
  Purpose purpose = {.compiler =
                         hash_more(hash_more(waived, target->backend->name), target->locator),
                     .screened = job->kind == JOB_COMPILE || job->kind == JOB_GENERATE};
  if (target->program)
    purpose.compiler = hash_more(purpose.compiler, target->program);
  for (char **entry = environ; entry && *entry; entry++)
    purpose.environment = hash_more(purpose.environment, *entry);
  for (size_t i = 0; job->environment && i < job->environment->count; i++) {
    const Pair *variable = &job->environment->items[i];
    purpose.screened = hash_more(hash_more(purpose.screened, variable->name), variable->value);
  }
  return purpose;
}

static bool suits(const Purpose *has, const Purpose *wanted) {
  return has->compiler == wanted->compiler &&
         (!wanted->screened || has->screened == wanted->screened ||
          has->environment == wanted->environment);
}

static void finish(Errand *errand) {
  if (errand->job)
    errand->job->done = true;
  text_free(&errand->request);
  text_free(&errand->received);
  *errand = (Errand){0};
}

static void discard(Worker *worker) {
  Pool *pool = worker->pool;
  finish(&worker->errand);
  for (size_t i = 0; i < pool->workers.count; i++)
    if (pool->workers.items[i] == worker)
      pool->workers.items[i] = pool->workers.items[--pool->workers.count];
  free(worker);
}

static void retire(Worker *worker) {
  child_stop(&worker->child, NULL);
  discard(worker);
}

static bool works_for_this_thread(const Worker *worker) {
  return worker->errand.job && pthread_equal(worker->errand.thread, pthread_self());
}

// Backwards, here and below, because the last worker fills the place of one that goes.
void pool_stop(Pool *pool) {
  // All are killed before any is awaited. Jobs are left alone, since their owners may be gone.
  for (size_t i = 0; i < pool->workers.count; i++) {
    Worker *worker = pool->workers.items[i];
    if (works_for_this_thread(worker))
      worker->errand.job = NULL;
    if (!worker->errand.job)
      child_kill(&worker->child);
  }
  for (size_t i = pool->workers.count; i-- > 0;)
    if (!pool->workers.items[i]->errand.job)
      retire(pool->workers.items[i]);
}

void pool_forget(Pool *pool) {
  while (pool->workers.count > 0) {
    Worker *worker = pool->workers.items[0];
    if (worker->errand.job)
      error_format(&worker->errand.job->error, ERROR_INTERRUPTED,
                   "the compile stayed with the process that forked this one");
    child_forget(&worker->child);
    discard(worker);
  }
}

static Worker *start_worker(Pool *pool, const Errand *errand) {
  Child child;
  if (!child_start(&child, &errand->fp, &errand->job->error))
    return NULL;
  Worker *worker = mem_zeroed(sizeof *worker);
  *worker = (Worker){.pool = pool, .child = child, .purpose = errand->purpose};
  *LIST_ADD(&pool->workers) = worker;
  return worker;
}

// The one that worked last, so that those which are not needed grow old and go.
static Worker *find_idle(const Pool *pool, const Purpose *purpose) {
  Worker *found = NULL;
  for (size_t i = 0; i < pool->workers.count; i++) {
    Worker *worker = pool->workers.items[i];
    if (!worker->errand.job && suits(&worker->purpose, purpose) &&
        (!found || worker->idle_since > found->idle_since))
      found = worker;
  }
  return found;
}

static void retire_surplus(const Pool *pool) {
  Worker *oldest = NULL;
  size_t idle = 0;
  for (size_t i = 0; i < pool->workers.count; i++) {
    Worker *worker = pool->workers.items[i];
    if (worker->errand.job)
      continue;
    idle++;
    if (!oldest || worker->idle_since < oldest->idle_since)
      oldest = worker;
  }
  if (oldest && idle > thread_cores() + SPARE_WORKERS)
    retire(oldest);
}

// A worker that cannot be written to has died, which the next read shows.
static void send_more(Worker *worker) {
  Errand *errand = &worker->errand;
  while (errand->sent < errand->request.size) {
    ssize_t sent = send(worker->child.socket, errand->request.data + errand->sent,
                        errand->request.size - errand->sent, MSG_NOSIGNAL);
    if (sent < 0)
      return;
    errand->sent += (size_t)sent;
  }
}

static void dispatch(Pool *pool, Errand errand) {
  Worker *worker = find_idle(pool, &errand.purpose);
  if (worker)
    child_resume(&worker->child);
  else
    worker = start_worker(pool, &errand);
  if (!worker) {
    finish(&errand);
    return;
  }
  worker->errand = errand;
  send_more(worker);
}

void pool_start(Pool *pool, Job *job) {
  Errand errand = {.job = job,
                   .thread = pthread_self(),
                   .purpose = purpose_of(job),
                   .fp = job->target->fp,
                   .limit = countdown_start(job->timeout > 0 ? job->timeout : INFINITY)};
  size_t begun = frame_begin(&errand.request);
  request_encode(&errand.request, job);
  frame_end(&errand.request, begun);
  dispatch(pool, errand);
}

static void handle_death(Worker *worker) {
  Pool *pool = worker->pool;
  Errand errand = worker->errand;
  // With no receipt, it died while it was idle, and the job is not to blame.
  if ((worker->idle_since > 0 && errand.received.size == 0) ||
      (child_lost_files(&worker->child) && errand.restarts++ < MOST_RESTARTS)) {
    worker->errand = (Errand){0};
    retire(worker);
    errand.sent = 0;
    text_truncate(&errand.received, 0);
    dispatch(pool, errand);
    return;
  }
  child_stop(&worker->child, &errand.job->error);
  discard(worker);
}

static void handle_reply(Worker *worker, FrameState state, Reader *reply) {
  Job *job = worker->errand.job;
  bool worn = false;
  if (state == FRAME_MALFORMED || !reply_decode(reply, job, &worn)) {
    job_free(job);
    error_format(&job->error, ERROR_CRASH, "the compiler's process sent a damaged reply");
    worn = true;
  }
  if (worn) {
    retire(worker);
    return;
  }
  finish(&worker->errand);
  worker->idle_since = clock_seconds();
}

static bool is_our_version(const Reader *receipt) {
  return receipt->left == strlen(PROTOCOL_VERSION) &&
         memcmp(receipt->next, PROTOCOL_VERSION, receipt->left) == 0;
}

// Does what can be done without waiting. It may free the worker.
static void advance(Worker *worker) {
  Errand *errand = &worker->errand;
  send_more(worker);
  ptrdiff_t got;
  do
    got = frame_receive(worker->child.socket, &errand->received);
  while (got > 0);
  bool dead = got == 0 || errno != EAGAIN;

  Reader stream = wire_reader(errand->received.data, errand->received.size);
  Reader frame = {0};
  FrameState state = frame_next(&stream, &frame);
  if (state == FRAME_WHOLE && !is_our_version(&frame)) {
    error_format(&errand->job->error, ERROR_UNAVAILABLE,
                 "gpulua-worker is of another version than this " PROTOCOL_VERSION
                 "; install gpulua again, or restart a script that ran during an upgrade");
    retire(worker);
    return;
  }
  if (state == FRAME_WHOLE)
    state = frame_next(&stream, &frame);
  Reader early = {0};
  if (state == FRAME_WHOLE && frame.left == 0 &&
      (state = frame_next(&stream, &early)) == FRAME_WHOLE)
    state = frame_next(&stream, &frame);
  bool is_late = countdown_left(&errand->limit) <= 0;
  if (state != FRAME_PARTIAL) {
    handle_reply(worker, state, &frame);
  } else if (early.left > 0 && (dead || is_late)) {
    handle_reply(worker, FRAME_WHOLE, &early);
  } else if (dead) {
    handle_death(worker);
  } else if (is_late) {
    error_format(&errand->job->error, ERROR_TIMEOUT,
                 "the compiler passed its time limit of %g s and was stopped; raise `timeout` if "
                 "it needs longer",
                 errand->job->timeout);
    retire(worker);
  }
}

size_t pool_running(const Pool *pool) {
  size_t running = 0;
  for (size_t i = 0; i < pool->workers.count; i++)
    running += pool->workers.items[i]->errand.job != NULL;
  return running;
}

// Returns false if a signal arrived.
static bool await_activity(const Pool *pool, double until) {
  struct pollfd *sockets = mem_zeroed(pool->workers.count * sizeof *sockets);
  size_t count = 0;
  for (size_t i = 0; i < pool->workers.count; i++) {
    const Worker *worker = pool->workers.items[i];
    const Errand *errand = &worker->errand;
    if (!works_for_this_thread(worker))
      continue;
    sockets[count].fd = worker->child.socket;
    sockets[count++].events = errand->sent < errand->request.size ? POLLIN | POLLOUT : POLLIN;
    until = fmin(until, errand->limit.asked_at + errand->limit.left);
  }
  double seconds = fmin(fmax(until - clock_seconds(), 0), 3600);
  pthread_mutex_unlock(pool->lock);
  int ready = poll(sockets, count, (int)ceil(seconds * 1000));
  pthread_mutex_lock(pool->lock);
  free(sockets);
  return ready >= 0;
}

void pool_wait(Pool *pool, double seconds) {
  double until = clock_seconds() + seconds;
  for (bool waits = true; waits;) {
    bool undisturbed = await_activity(pool, until);
    size_t running = pool_running(pool);
    for (size_t i = pool->workers.count; i-- > 0;)
      if (works_for_this_thread(pool->workers.items[i]))
        advance(pool->workers.items[i]);
    waits = undisturbed && pool_running(pool) == running && clock_seconds() < until;
  }
  retire_surplus(pool);
}

void pool_cancel(Pool *pool, Job *job) {
  for (size_t i = 0; i < pool->workers.count; i++) {
    if (pool->workers.items[i]->errand.job == job) {
      error_format(&job->error, ERROR_INTERRUPTED, "interrupted");
      retire(pool->workers.items[i]);
      return;
    }
  }
}

bool pool_run(Pool *pool, Job *job, Error *error) {
  pool_start(pool, job);
  while (!job->done) {
    if (!interrupt_check(error)) {
      pool_cancel(pool, job);
      return false;
    }
    pool_wait(pool, 0.1);
  }
  if (job->error.kind == ERROR_NONE)
    return true;
  error_move(error, &job->error);
  return false;
}

void job_free(Job *job) {
  error_free(&job->error);
  artifact_release(job->artifact);
  manifest_free(&job->manifest);
  served_free(&job->served);
  free(job->uncacheable);
  job->artifact = NULL;
  job->manifest = (Manifest){0};
  job->uncacheable = NULL;
}
