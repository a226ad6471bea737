// The worker processes, as their parent sees them. A worker starts when a job finds none idle for
// its compiler, is reused, and ends with its parent. Call these with its lock held. A job belongs
// to the thread that started it.
#pragma once

#include "backends/backend.h"
#include "compile/source/manifest.h"
#include "compile/source/served.h"

#include <pthread.h>

typedef enum {
  JOB_COMPILE,
  JOB_TRIAL_LOAD,
  JOB_CHECK_ARCH,
  JOB_DISASSEMBLE,
  JOB_GENERATE,
  JOB_KIND_COUNT,
} JobKind;

// The caller fills the request, which is borrowed only during pool_start, zeroes the rest, and
// keeps the job at one address until it is done or cancelled.
typedef struct {
  JobKind kind;
  const Target *target;
  double timeout; // In seconds.
  // For JOB_COMPILE. `options`, `prelude` and `environment` are the screen's `passed`, `prelude`
  // and `environment`; a worker that started under another environment is not reused.
  const Policy *policy;
  const Unit *unit;
  const Strings *options, *kernels;
  const char *prelude;
  const Pairs *environment;
  bool wants_served;
  // For JOB_TRIAL_LOAD and JOB_DISASSEMBLE.
  const Text *binary;
  // JOB_GENERATE has `binary`, `policy`, `options` and `environment`, and these.
  const char *kernel, *variant;

  // The result, which job_free releases. File names in it are the compiler's: see unit_translate.
  bool done;
  Error error;        // Of kind ERROR_NONE after success. A `compile` error has its `log`.
  Artifact *artifact; // After success; JOB_DISASSEMBLE gives a listing, JOB_GENERATE a binary.
  Manifest manifest;
  char *uncacheable; // Why the manifest does not settle the result, or NULL.
  Served served;     // If wanted, and if it holds all that the compiler needs.
} Job;

typedef struct Worker Worker;

// Set `lock` and zero the rest.
typedef struct {
  pthread_mutex_t *lock; // Released during waits.
  LIST(Worker *) workers;
} Pool;

// Hands the job to a worker at once; the caller limits how many run together. A failure to start
// one shows as a job that is done, with an error.
void pool_start(Pool *pool, Job *job);
// The jobs of all threads.
size_t pool_running(const Pool *pool);
// Returns when a job of this thread is done, a signal arrives, or `seconds` have passed. A worker
// that dies gives its job a `crash` error, and one that passes the limit is killed and gives
// `timeout`.
void pool_wait(Pool *pool, double seconds);
// Kills the job's worker, unless the job is done.
void pool_cancel(Pool *pool, Job *job);
// Starts a job and waits for it or for an interrupt. On failure it moves the error to `error`.
bool pool_run(Pool *pool, Job *job, Error *error);
void job_free(Job *job);

// Ends every worker that is not working for another thread.
void pool_stop(Pool *pool);
// The child of a fork must not speak to its parent's workers, nor keep their sockets open.
void pool_forget(Pool *pool);
