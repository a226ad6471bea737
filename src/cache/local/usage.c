#include "cache/local/usage.h"

#include "base/clock.h"
#include "base/file.h"
#include "cache/code_name.h"
#include "cache/local/directory.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#define USAGE_NAME "usage"
#define USAGE_MAGIC "GLcu"
#define COUNTS_BYTES (RECORD_OVERHEAD + (FOUND_REMOTELY + 3) * sizeof(uint64_t))
// After the counts comes one time for each entry number, in microseconds. Numbers that differ by
// TIME_SLOTS share a slot, which at worst keeps an old entry for longer.
#define TIMES_OFFSET 128
#define TIME_SLOTS ((uint64_t)1 << 20)
#define BATCH_SECONDS 1.0
#define LOCK_SECONDS 0.25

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
  bool written = file_write_at(descriptor, out.data, out.size, 0);
  text_free(&out);
  return written;
}

// Programs are mostly hit in the order that they were stored, so neighbours share one write.
static void write_uses(int descriptor, const Usage *usage) {
  uint64_t micros[USAGE_BATCH];
  for (size_t first = 0, count; first < usage->use_count; first += count) {
    const Use *uses = &usage->uses[first];
    off_t offset = time_offset(uses[0].number);
    for (count = 0; first + count < usage->use_count &&
                    time_offset(uses[count].number) == offset + (off_t)(count * sizeof *micros);
         count++)
      micros[count] = htole64((uint64_t)(uses[count].at * 1e6));
    if (!file_write_at(descriptor, micros, count * sizeof *micros, offset))
      break;
  }
}

void usage_forget_pending(Cache *cache) {
  cache->usage = (Usage){.own = cache->usage.own, .flushed_at = cache->usage.flushed_at};
}

static void flush(Cache *cache, double patience) {
  Usage *usage = &cache->usage;
  if (usage->has_pending && (cache->usage_lock = lock_file_open(cache, USAGE_NAME, NULL)) >= 0) {
    write_uses(cache->usage_lock, usage);
    if (lock_byte(cache->usage_lock, 0, patience) == LOCK_TAKEN &&
        write_counts(cache->usage_lock, usage->pending))
      usage_forget_pending(cache);
    lock_file_close(&cache->usage_lock);
  }
  usage->use_count = 0;
}

// A process that has removed the directory on its way out does not want it back.
void cache_flush(Cache *cache) {
  if (cache->usage.has_pending && directory_check(cache, NULL) == DIRECTORY_TRUSTED)
    flush(cache, LOCK_SECONDS);
}

static void add_build(Counts *counts, CacheLevel level, const Entry *entry) {
  if (code_name_owner(entry->name))
    return;
  double seconds = entry->artifact->compile_seconds;
  counts->builds[level]++;
  *(level == FOUND_NOWHERE ? &counts->compile_seconds : &counts->saved_seconds) += seconds;
}

static void add_use(Usage *usage, uint64_t number) {
  if (usage->use_count > 0 && usage->uses[usage->use_count - 1].number == number)
    usage->use_count--;
  usage->uses[usage->use_count++] = (Use){number, clock_wall_seconds()};
}

void usage_count(Cache *cache, CacheLevel level, const Entry *entry) {
  Usage *usage = &cache->usage;
  add_build(&usage->own, level, entry);
  if (cache->settings.mode != CACHE_ON)
    return;
  add_build(&usage->pending, level, entry);
  usage->has_pending = true;
  if (level != FOUND_NOWHERE && entry->number)
    add_use(usage, entry->number);
  double now = clock_seconds();
  if (level == FOUND_NOWHERE || usage->use_count == USAGE_BATCH ||
      now - usage->flushed_at >= BATCH_SECONDS) {
    flush(cache, 0);
    usage->flushed_at = now;
  }
}

void usage_counts(Cache *cache, Counts *own, Counts *all) {
  int descriptor = usage_open(cache);
  *own = cache->usage.own;
  *all = cache->usage.pending;
  add_stored_counts(descriptor, all);
  close(descriptor);
}

void usage_erase(Cache *cache) {
  usage_forget_pending(cache);
  char *path = directory_path(cache, USAGE_NAME);
  unlink(path);
  free(path);
}

int usage_open(Cache *cache) {
  flush(cache, 0);
  char *path = directory_path(cache, USAGE_NAME);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  free(path);
  return descriptor;
}

double usage_last_hit(int descriptor, uint64_t number) {
  uint64_t micros;
  if (pread(descriptor, &micros, sizeof micros, time_offset(number)) != sizeof micros)
    return 0;
  // A damaged time must not keep an entry for ever.
  double at = (double)le64toh(micros) * 1e-6;
  return at <= clock_wall_seconds() + 3600 ? at : 0;
}
