// Threads of gpulua's own.
#pragma once

#include <pthread.h>

// The number of cores that this process may use.
size_t thread_cores(void);

// As pthread_create, for a thread that takes no signal. Returns 0 or an error number.
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
