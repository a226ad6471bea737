// gpulua-relay.so, which is this file and worker/interpose.c. In the processes of nvcc and hipcc,
// it asks the worker's watch about each path. See backends/offline/step.h.
#include "backends/offline/step.h"
#include "base/process.h"
#include "compile/worker/watch.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

// The build gives watch_redirect this name here.
// Without an answer the file is absent, so that nothing is compiled unseen.
const char *relay_redirect(const char *path) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static _Thread_local char reply[1 + PATH_MAX + 1];
  pid_t self = getpid();
  struct iovec parts[] = {{&self, sizeof self}, {(void *)path, strnlen(path, PATH_MAX)}};
  struct msghdr question = {.msg_iov = parts, .msg_iovlen = 2};
  pthread_mutex_lock(&lock);
  ssize_t size = TEMP_FAILURE_RETRY(sendmsg(CHILD_DESCRIPTOR, &question, MSG_NOSIGNAL));
  if (size > 0)
    size = TEMP_FAILURE_RETRY(recv(CHILD_DESCRIPTOR, reply, sizeof reply - 1, 0));
  pthread_mutex_unlock(&lock);
  if (size <= 0 || reply[0] != RELAY_PRESENT)
    return NULL;
  reply[size] = '\0';
  return reply + 1;
}
