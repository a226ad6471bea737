#include "support.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(EXIT_FAILURE);
}

void check_status(int status, const char *call) {
  if (status == 0)
    return;
  fprintf(stderr, "%s gave %d\n", call, status);
  exit(EXIT_FAILURE);
}

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int read_count(const char *word) {
  char *end;
  long count = strtol(word, &end, 10);
  if (*end || count < 1 || count > INT_MAX)
    fail(word, "not a count");
  return (int)count;
}

char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  struct stat status;
  if (!file || fstat(fileno(file), &status) != 0)
    fail(path, strerror(errno));
  *size = (size_t)status.st_size;
  char *bytes = malloc(*size + 1);
  if (!bytes || fread(bytes, 1, *size, file) != *size)
    fail(path, "cannot be read");
  bytes[*size] = '\0';
  fclose(file);
  return bytes;
}

void report(const char *name, double value) {
  printf("%s %.9g\n", name, value);
}

void report_trials(const char *name, int trials, int units, void (*work)(int units)) {
  work(units);
  for (int i = 0; i < trials; i++) {
    double started = now();
    work(units);
    report(name, (now() - started) / units);
  }
}
