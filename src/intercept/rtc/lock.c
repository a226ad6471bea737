#include "intercept/rtc/hooks.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void hooks_lock(void) {
  pthread_mutex_lock(&lock);
}

void hooks_unlock(void) {
  pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(hooks_lock, hooks_unlock, hooks_unlock);
}
