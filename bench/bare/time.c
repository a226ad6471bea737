// Usage: bench-time RUNS COMMAND...
// Reports the wall time of each run of a whole process, with no shell in between.
#include "support.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  if (argc < 3)
    fail("usage", "bench-time RUNS COMMAND...");
  for (int left = read_count(argv[1]); left > 0; left--) {
    double started = now();
    pid_t child;
    int status = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
    if (status != 0)
      fail(argv[2], strerror(status));
    if (waitpid(child, &status, 0) != child || status != 0)
      fail(argv[2], "failed");
    report("process", now() - started);
  }
  return 0;
}
