// Usage: bench-bare-nvrtc LIBRARY SOURCE COUNT PROCESSES OPTION...
// Compiles COUNT kernels, each of them SOURCE and a definition of number(), and reports the wall
// time for each. It needs no GPU.
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *find(const char *path, const char *name) {
  void *library = dlopen(path, RTLD_NOW);
  void *function = library ? dlsym(library, name) : NULL;
  if (!function)
    fail(name, dlerror());
  return function;
}

static void compile(const char *library, const char *body, int number, char **options, int count) {
  int (*create)(void **, const char *, const char *, int, char **, char **) =
      find(library, "nvrtcCreateProgram");
  int (*run)(void *, int, char **) = find(library, "nvrtcCompileProgram");
  int (*destroy)(void **) = find(library, "nvrtcDestroyProgram");
  char *source;
  CHECK(asprintf(&source, "%s\n__device__ int number() { return %d; }\n", body, number) < 0);
  void *program;
  CHECK(create(&program, source, "numbered.cu", 0, NULL, NULL));
  CHECK(run(program, count, options));
  CHECK(destroy(&program));
  free(source);
}

int main(int argc, char **argv) {
  if (argc < 5)
    fail("usage", "bench-bare-nvrtc LIBRARY SOURCE COUNT PROCESSES OPTION...");
  size_t size;
  char *body = read_file(argv[2], &size);
  int count = read_count(argv[3]), processes = read_count(argv[4]);
  double started = now();
  for (int process = 1; process <= processes; process++) {
    pid_t child = fork();
    CHECK(child < 0);
    if (child > 0)
      continue;
    for (int number = process; number <= count; number += processes)
      compile(argv[1], body, number, argv + 5, argc - 5);
    exit(EXIT_SUCCESS);
  }
  for (int status; wait(&status) > 0;)
    CHECK(status);
  report("each", (now() - started) / count);
  free(body);
  return 0;
}
