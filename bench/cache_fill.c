// Usage: bench-cache-fill write|read FIRST COUNT BYTES
// Stores or finds made-up entries through the calls that a build makes, with no compiler in the
// way. It prints the mean and the longest seconds for one, and the kilobytes by which memory grew.
#include "base/clock.h"
#include "base/file.h"
#include "cache/cache.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

static const Unit unit;
static Cache *cache;

static void print_warning(const char *message, void *unused) {
  (void)unused;
  fprintf(stderr, "gpulua: warning: %s\n", message);
}

static void describe(const void *number, Facts *facts) {
  facts_add(facts, "number", number);
}

static CacheRequest make_request(unsigned long number) {
  CacheRequest request = {.name = "filler", .device = "filler", .unit = &unit};
  request.describe = describe;
  request.owner = mem_format("%lu", number);
  cache_seal(&request);
  return request;
}

// Random, so that nothing could compress it, and the same for the same request.
static Artifact *make_artifact(const CacheRequest *request, size_t bytes) {
  Artifact *artifact = artifact_new();
  randombytes_buf_deterministic(text_extend(&artifact->binary, bytes), bytes,
                                request->digest.bytes);
  return artifact;
}

static void store(const CacheRequest *request, Artifact *artifact, CacheHit *hit) {
  CacheClaim *claim = NULL;
  double started = clock_seconds();
  ClaimResult result = cache_claim(cache, request, 0, &claim, hit);
  while (result == CLAIM_BUSY) {
    clock_sleep(0.02);
    result = cache_claim(cache, request, clock_seconds() - started, &claim, hit);
  }
  if (result == CLAIM_FOUND)
    return;
  Strings reasons = {0};
  cache_explain(cache, request, &reasons);
  strings_free(&reasons);
  const Manifest no_files = {0};
  cache_store(cache, &(CacheResult){request, &no_files, artifact}, 1);
  cache_release(cache, claim);
}

// Gives the seconds in the cache, or a negative number for a missing or wrong entry.
static double build(unsigned long number, size_t bytes, bool writes) {
  CacheRequest request = make_request(number);
  Artifact *expected = make_artifact(&request, bytes);
  CacheHit hit = {0};
  double started = clock_seconds();
  cache_find(cache, &(const CacheRequest *){&request}, &hit, 1);
  if (writes && !hit.artifact)
    store(&request, expected, &hit);
  double seconds = clock_seconds() - started;
  bool right = hit.artifact
                   ? hit.artifact->binary.size == bytes &&
                         memcmp(hit.artifact->binary.data, expected->binary.data, bytes) == 0
                   : writes;
  artifact_release(hit.artifact);
  artifact_release(expected);
  manifest_free(&hit.manifest);
  free(request.owner);
  return right ? seconds : -1;
}

// Not from getrusage, whose figure may be that of the process before its exec.
static long peak_kilobytes(void) {
  Text status = {0};
  Error error = {0};
  file_read("/proc/self/status", BUFSIZ * 8, &status, NULL, &error);
  const char *line = strstr(text_string(&status), "VmHWM:");
  if (!line)
    abort();
  long kilobytes = strtol(strchr(line, ':') + 1, NULL, 10);
  text_free(&status);
  return kilobytes;
}

int main(int argc, char **argv) {
  static Hashes hashes;
  static Warnings warnings = {.report = print_warning};
  cache = cache_open(&hashes, &warnings);
  CacheMode mode;
  Error error = {0};
  if (argc != 5 || !cache_mode(cache, &mode, &error)) {
    fprintf(stderr, "%s\n", argc == 5 ? error.message : "usage: write|read FIRST COUNT BYTES");
    error_free(&error);
    return 2;
  }
  unsigned long first = strtoul(argv[2], NULL, 10), count = strtoul(argv[3], NULL, 10);
  long before = peak_kilobytes();
  double total = 0, longest = 0;
  for (unsigned long number = first; number < first + count; number++) {
    double seconds = build(number, strtoul(argv[4], NULL, 10), strcmp(argv[1], "write") == 0);
    if (seconds < 0) {
      fprintf(stderr, "entry %lu is missing or wrong\n", number);
      return 1;
    }
    total += seconds;
    longest = fmax(longest, seconds);
  }
  printf("%.7f %.7f %ld\n", total / (double)count, longest, peak_kilobytes() - before);
  cache_close(cache);
  return 0;
}
