#include "compile/session.h"

// The handlers for forks and for exit take no argument, so they find the sessions here.
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Session *sessions;

static void lock_list(void) {
  pthread_mutex_lock(&list_lock);
}

static void unlock_list(void) {
  pthread_mutex_unlock(&list_lock);
}

static void start_empty(Session *session) {
  pthread_mutex_init(&session->lock, NULL);
  session->hashes = (Hashes){0};
  session->inventory = (Inventory){.hashes = &session->hashes};
  session->pool = (Pool){.lock = &session->lock};
  session->cache = NULL;
}

// A fork cannot wait for a session's lock, since drivers fork while it is held. So if the lock was
// taken, what it guards may be half changed, and the child leaves all that behind.
static void recover_from_fork(void) {
  for (Session *session = sessions; session; session = session->next) {
    if (pthread_mutex_trylock(&session->lock) != 0) {
      if (session->cache)
        cache_disown_locks(session->cache);
      start_empty(session);
      continue;
    }
    pool_forget(&session->pool);
    if (session->cache)
      cache_after_fork(session->cache);
    session_unlock(session);
  }
  unlock_list();
}

static void tidy_at_exit(void) {
  lock_list();
  for (Session *session = sessions; session; session = session->next) {
    if (pthread_mutex_trylock(&session->lock) != 0)
      continue;
    pool_stop(&session->pool);
    if (session->cache)
      cache_flush(session->cache);
    session_unlock(session);
  }
  unlock_list();
}

static void install_handlers(void) {
  pthread_atfork(lock_list, unlock_list, recover_from_fork);
  atexit(tidy_at_exit);
}

Session *session_new(void (*report)(const char *message, void *context), void *context) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handlers);
  Session *session = mem_zeroed(sizeof *session);
  session->warnings.report = report;
  session->warnings.context = context;
  start_empty(session);
  lock_list();
  session->next = sessions;
  sessions = session;
  unlock_list();
  return session;
}

void session_free(Session *session) {
  lock_list();
  Session **link = &sessions;
  while (*link != session)
    link = &(*link)->next;
  *link = session->next;
  unlock_list();
  pool_stop(&session->pool);
  free((void *)session->pool.workers.items);
  if (session->cache)
    cache_close(session->cache);
  inventory_free(&session->inventory);
  free(session->hashes.slots);
  ceiling_free(&session->ceiling);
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
