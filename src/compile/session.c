#include "compile/session.h"

#include <string.h>

#define FORK_SECONDS 3

// Of this kind, so that a thread that forks while it holds the lock does not wait for itself.
static const pthread_mutex_t fresh_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
// The handlers for forks and for exit take no argument, so they find the sessions here.
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Session *sessions;

static void start_empty(Session *session) {
  session->hashes = (Hashes){0};
  session->inventory = (Inventory){.hashes = &session->hashes};
  session->pool = (Pool){.lock = &session->lock};
  session->cache = NULL;
  memset(&session->probed, 0, sizeof session->probed);
}

// The wait is bounded, since a driver may fork while the lock is held for it.
static void hold_for_fork(void) {
  pthread_mutex_lock(&list_lock);
  struct timespec deadline = {.tv_sec = time(NULL) + FORK_SECONDS};
  for (Session *session = sessions; session; session = session->next)
    session->is_held_for_fork = pthread_mutex_timedlock(&session->lock, &deadline) == 0;
}

static void resume_parent(void) {
  for (Session *session = sessions; session; session = session->next)
    if (session->is_held_for_fork)
      session_unlock(session);
  pthread_mutex_unlock(&list_lock);
}

// What a lock that could not be had guards may be half changed, so the child leaves it behind.
static void resume_child(void) {
  for (Session *session = sessions; session; session = session->next) {
    session->lock = fresh_lock;
    if (session->cache)
      (session->is_held_for_fork ? cache_after_fork : cache_disown_locks)(session->cache);
    if (session->is_held_for_fork)
      pool_forget(&session->pool);
    else
      start_empty(session);
  }
  pthread_mutex_unlock(&list_lock);
}

static void tidy_at_exit(void) {
  pthread_mutex_lock(&list_lock);
  for (Session *session = sessions; session; session = session->next) {
    if (pthread_mutex_trylock(&session->lock) != 0)
      continue;
    pool_stop(&session->pool);
    if (session->cache)
      cache_flush(session->cache);
    session_unlock(session);
  }
  pthread_mutex_unlock(&list_lock);
}

static void install_handlers(void) {
  pthread_atfork(hold_for_fork, resume_parent, resume_child);
  atexit(tidy_at_exit);
}

Session *session_new(void (*report)(const char *message, void *context), void *context) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handlers);
  Session *session = mem_zeroed(sizeof *session);
  session->warnings.report = report;
  session->warnings.context = context;
  session->lock = fresh_lock;
  start_empty(session);
  pthread_mutex_lock(&list_lock);
  session->next = sessions;
  sessions = session;
  pthread_mutex_unlock(&list_lock);
  return session;
}

void session_free(Session *session) {
  pthread_mutex_lock(&list_lock);
  Session **link = &sessions;
  while (*link != session)
    link = &(*link)->next;
  *link = session->next;
  pthread_mutex_unlock(&list_lock);
  pool_stop(&session->pool);
  free((void *)session->pool.workers.items);
  if (session->cache)
    cache_close(session->cache);
  inventory_free(&session->inventory);
  free(session->hashes.files.items);
  for (size_t i = 0; i < session->probed.count; i++)
    pairs_free(&session->probed.items[i].findings);
  free(session->probed.items);
  pthread_mutex_destroy(&session->lock);
  free(session);
}

void session_lock(Session *session) {
  pthread_mutex_lock(&session->lock);
}

void session_unlock(Session *session) {
  pthread_mutex_unlock(&session->lock);
}

Cache *session_cache(Session *session) {
  if (!session->cache)
    session->cache = cache_open(&session->hashes, &session->warnings);
  return session->cache;
}

bool session_run(Session *session, Job *job, Error *error) {
  session_lock(session);
  bool ok = pool_run(&session->pool, job, error);
  session_unlock(session);
  return ok;
}

void session_warn(Session *session, const char *message) {
  session_lock(session);
  warn_once(&session->warnings, "%s", message);
  session_unlock(session);
}
