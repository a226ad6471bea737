#include "intercept/capture/folder.h"

#include "base/file.h"
#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static FolderSettings settings;

static int64_t number_in(const char *variable) {
  const char *digits = getenv(variable);
  return digits ? strtoll(digits, NULL, 10) : 0;
}

static void read_settings(void) {
  const char *directory = getenv("GPULUA_CAPTURE_DIR"), *run = getenv("GPULUA_CAPTURE_RUN");
  const char *policy = getenv("GPULUA_CAPTURE_POLICY");
  if (!directory || !directory[0] || !run || !policy)
    return;
  settings = (FolderSettings){.directory = mem_string(directory),
                              .run = mem_string(run),
                              .policy = mem_string(policy),
                              .skip = number_in("GPULUA_CAPTURE_SKIP"),
                              .count = number_in("GPULUA_CAPTURE_COUNT"),
                              .limit = number_in("GPULUA_CAPTURE_LIMIT")};
  for (const char *line = getenv("GPULUA_CAPTURE_KERNELS"); line && *line;) {
    size_t size = strcspn(line, "\n");
    strings_adopt(&settings.patterns, mem_substring(line, size));
    line += size + (line[size] != '\0');
  }
}

const FolderSettings *folder_settings(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return &settings;
}

// Gives the new total, or -1. It is ERANGE, and nothing is added, if that would be above `most`.
// Each call opens the file anew, so the lock also holds between threads.
static int64_t add_to_counter(const char *name, int64_t amount, int64_t most) {
  char *path = mem_format("%s/counters/%s", settings.directory, name);
  int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  free(path);
  if (descriptor < 0)
    return -1;
  int64_t total = 0;
  bool ok = TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) == 0 &&
            pread(descriptor, &total, sizeof total, 0) >= 0;
  if (ok && (__builtin_add_overflow(total, amount, &total) || (amount > 0 && total > most))) {
    ok = false;
    errno = ERANGE;
  }
  ok = ok && file_write_at(descriptor, &total, sizeof total, 0);
  int cause = errno;
  // Closing alone would leave it locked by a child that another thread has just forked.
  flock(descriptor, LOCK_UN);
  close(descriptor);
  errno = cause;
  return ok ? total : -1;
}

static int64_t count_launches(const char *kernel, int64_t amount) {
  Digest digest = digest_of(kernel, strlen(kernel));
  char *name = mem_format("%s-%.32s", settings.run, digest_hex(&digest).string);
  int64_t total = add_to_counter(name, amount, settings.skip + settings.count);
  free(name);
  return total;
}

// The list only grows, and has no lock that a fork could leave held.
typedef struct Stopped {
  struct Stopped *next;
  char *kernel;
} Stopped;

static _Atomic(Stopped *) stopped;

void folder_stop(const char *kernel) {
  Stopped *entry = mem_zeroed(sizeof *entry);
  entry->kernel = mem_string(kernel);
  while (!atomic_compare_exchange_weak(&stopped, &entry->next, entry)) {
  }
}

static bool is_wanted(const char *kernel) {
  for (const Stopped *entry = stopped; entry; entry = entry->next)
    if (strcmp(entry->kernel, kernel) == 0)
      return false;
  for (size_t i = 0; i < settings.patterns.count; i++)
    if (fnmatch(settings.patterns.items[i], kernel, 0) == 0)
      return true;
  return settings.patterns.count == 0;
}

// No record can tell of a folder that cannot be written, so standard error does, once.
static void complain(void) {
  static atomic_flag is_said = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&is_said))
    return;
  char *message =
      mem_format("gpulua: cannot capture into %s: %s\n", settings.directory, strerror(errno));
  file_write_all(STDERR_FILENO, message, strlen(message));
  free(message);
}

int64_t folder_claim(const char *kernel) {
  if (!folder_settings()->directory || !is_wanted(kernel))
    return 0;
  int64_t seen = count_launches(kernel, 1);
  if (seen >= 0 && seen <= settings.skip)
    return 0;
  int64_t number = seen < 0 ? -1 : add_to_counter("launches", 1, INT64_MAX);
  if (number > 0)
    return number;
  if (errno != ERANGE)
    complain();
  folder_stop(kernel);
  return 0;
}

static char *record_path(int64_t number) {
  return mem_format("%s/launch-%06" PRId64 ".json", settings.directory, number);
}

void folder_remove_record(int64_t number) {
  char *path = record_path(number);
  unlink(path);
  free(path);
}

void folder_unclaim(const char *kernel) {
  count_launches(kernel, -1);
}

bool folder_reserve(int64_t size) {
  return add_to_counter("bytes", size, settings.limit) >= 0;
}

bool folder_store(const void *bytes, size_t size, DigestHex *name, int64_t *added) {
  Digest digest = digest_of(bytes, size);
  *name = digest_hex(&digest);
  char *path = mem_format("%s/data/%s", settings.directory, name->string);
  struct stat status;
  bool is_there = stat(path, &status) == 0 && (size_t)status.st_size == size;
  bool ok = is_there || save_file(path, bytes, size);
  *added += ok && !is_there ? (int64_t)size : 0;
  free(path);
  return ok;
}

void folder_record(int64_t number, const Text *json) {
  char *path = record_path(number);
  if (!save_file(path, json->data, json->size))
    complain();
  free(path);
}
