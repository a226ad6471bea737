#include "cache/local/usage.h"

#include "base/clock.h"
#include "cache/local/lock.h"
#include "cache/settings.h"

#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define USAGE_NAME "usage"
#define USAGE_MAGIC "GLcu"
#define COUNTS_BYTES (RECORD_OVERHEAD + (FOUND_REMOTELY + 3) * sizeof(uint64_t))
// After the counts comes one time for each entry number, in microseconds. Numbers that differ by
// TIME_SLOTS share a slot, which at worst keeps an old entry for longer.
#define TIMES_OFFSET 128
#define TIME_SLOTS ((uint64_t)1 << 20)
#define BATCH_USES 256
#define BATCH_SECONDS 1.0
#define LOCK_SECONDS 0.25

typedef struct {
  uint64_t number;
  double at;
} Use;

static Counts process;

// What the file has not been told yet.
static struct {
  Counts counts;
  bool any;
  Use uses[BATCH_USES];
  size_t use_count;
} pending;

static off_t time_offset(uint64_t number) {
  return (off_t)(TIMES_OFFSET + number % TIME_SLOTS * sizeof(uint64_t));
}

// A damaged record reads as zeroes.
static void add_stored_counts(int descriptor, Counts *counts) {
  char bytes[COUNTS_BYTES];
  if (pread(descriptor, bytes, sizeof bytes, 0) != sizeof bytes)
    return;
  Reader in = record_open(wire_reader(bytes, sizeof bytes), USAGE_MAGIC, 0);
  for (size_t i = 0; i < COUNT_OF(counts->builds); i++)
    counts->builds[i] += wire_get_u64(&in);
  counts->saved_seconds += wire_get_f64(&in);
  counts->compile_seconds += wire_get_f64(&in);
}

static bool write_counts(int descriptor, Counts counts) {
  add_stored_counts(descriptor, &counts);
  Text out = {0};
  record_begin(&out, USAGE_MAGIC);
  for (size_t i = 0; i < COUNT_OF(counts.builds); i++)
    wire_put_u64(&out, counts.builds[i]);
  wire_put_f64(&out, counts.saved_seconds);
  wire_put_f64(&out, counts.compile_seconds);
  record_end(&out, 0);
  bool written = pwrite(descriptor, out.data, out.size, 0) == (ssize_t)out.size;
  text_free(&out);
  return written;
}

// Programs are mostly hit in the order that they were stored, so neighbours share one write.
static void write_uses(int descriptor) {
  uint64_t micros[BATCH_USES];
  for (size_t first = 0, count; first < pending.use_count; first += count) {
    const Use *uses = &pending.uses[first];
    off_t offset = time_offset(uses[0].number);
    for (count = 0; first + count < pending.use_count &&
                    time_offset(uses[count].number) == offset + (off_t)(count * sizeof *micros);
         count++)
      micros[count] = htole64((uint64_t)(uses[count].at * 1e6));
    if (pwrite(descriptor, micros, count * sizeof *micros, offset) < 0)
      break;
  }
}

static void forget_pending(void) {
  pending.counts = (Counts){0};
  pending.any = false;
  pending.use_count = 0;
}

static void flush(double patience) {
  if (!pending.any)
    return;
  Error error = {0};
  int descriptor = home_open(USAGE_NAME, &error);
  error_free(&error);
  if (descriptor >= 0) {
    write_uses(descriptor);
    if (lock_byte(descriptor, 0, patience) == LOCK_TAKEN &&
        write_counts(descriptor, pending.counts))
      forget_pending();
    close(descriptor);
  }
  pending.use_count = 0;
}

// A process that has removed the directory on its way out does not want it back.
static void flush_at_exit(void) {
  Error error = {0};
  if (pending.any && home_check(&error) == HOME_TRUSTED)
    flush(LOCK_SECONDS);
  error_free(&error);
}

static void add_build(Counts *counts, CacheLevel level, double seconds) {
  counts->builds[level]++;
  *(level == FOUND_NOWHERE ? &counts->compile_seconds : &counts->saved_seconds) += seconds;
}

static void add_use(uint64_t number) {
  if (pending.use_count > 0 && pending.uses[pending.use_count - 1].number == number)
    pending.use_count--;
  pending.uses[pending.use_count++] = (Use){number, wall_seconds()};
}

void usage_count(CacheLevel level, const Entry *entry) {
  static double flushed_at;
  add_build(&process, level, entry->artifact->compile_seconds);
  if (cache_settings()->mode != CACHE_ON)
    return;
  add_build(&pending.counts, level, entry->artifact->compile_seconds);
  pending.any = true;
  if (level != FOUND_NOWHERE && entry->number)
    add_use(entry->number);

  bool is_first = flushed_at == 0;
  if (is_first) {
    atexit(flush_at_exit);
    pthread_atfork(NULL, NULL, forget_pending);
  }
  double now = clock_seconds();
  if (is_first || level == FOUND_NOWHERE || pending.use_count == BATCH_USES ||
      now - flushed_at >= BATCH_SECONDS) {
    flush(0);
    flushed_at = now;
  }
}

const Counts *usage_of_process(void) {
  return &process;
}

Counts usage_of_cache(void) {
  UseTimes file = use_times_open();
  Counts counts = pending.counts;
  add_stored_counts(file.descriptor, &counts);
  use_times_close(&file);
  return counts;
}

void usage_erase(void) {
  forget_pending();
  char *path = home_path(USAGE_NAME);
  unlink(path);
  free(path);
}

UseTimes use_times_open(void) {
  flush(0);
  char *path = home_path(USAGE_NAME);
  UseTimes times = {open(path, O_RDONLY | O_CLOEXEC)};
  free(path);
  return times;
}

double use_times_get(const UseTimes *times, uint64_t number) {
  uint64_t micros;
  if (pread(times->descriptor, &micros, sizeof micros, time_offset(number)) != sizeof micros)
    return 0;
  // A damaged time must not keep an entry for ever.
  double at = (double)le64toh(micros) * 1e-6;
  return at <= wall_seconds() + 3600 ? at : 0;
}

void use_times_close(UseTimes *times) {
  if (times->descriptor >= 0)
    close(times->descriptor);
  times->descriptor = -1;
}
