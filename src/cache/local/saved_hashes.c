// The digests of compilers' libraries, kept in the cache's directory for the next process. Faults
// are silent.
#include "base/file.h"
#include "cache/local/directory.h"

#include <time.h>
#include <xxhash.h>

#define HASHES_NAME "hashes"
#define HASHES_MAGIC "GLch"
#define MAX_FILE_BYTES ((size_t)64 << 10)

// This changes only when the clock is set.
static uint64_t second_of_boot(void) {
  struct timespec now, uptime;
  clock_gettime(CLOCK_REALTIME, &now);
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return (uint64_t)(now.tv_sec - uptime.tv_sec - (now.tv_nsec < uptime.tv_nsec));
}

// Device numbers hold only on one machine, until it starts again; and a clock that is set back can
// give an edit the change time of the one before. 0 if the boot cannot be told.
static uint64_t this_boot(void) {
  Text id = {0};
  Error error = {0};
  bool known = file_read("/proc/sys/kernel/random/boot_id", MAX_FILE_BYTES, &id, NULL, &error);
  uint64_t boot = known ? XXH3_64bits_withSeed(id.data, id.size, second_of_boot()) : 0;
  text_free(&id);
  error_free(&error);
  return boot;
}

void cache_recall_hashes(Cache *cache) {
  if (cache->has_loaded_hashes || cache->settings.mode == CACHE_OFF)
    return;
  cache->has_loaded_hashes = true;
  char *path = directory_path(cache, HASHES_NAME);
  Text bytes = {0};
  Error error = {0};
  if (directory_check(cache, NULL) == DIRECTORY_TRUSTED &&
      file_read(path, MAX_FILE_BYTES, &bytes, NULL, &error)) {
    Reader in = record_open(text_reader(&bytes), HASHES_MAGIC, this_boot());
    hashes_decode(cache->hashes, &in);
  }
  error_free(&error);
  text_free(&bytes);
  free(path);
}

// It needs no lock: what two writers mix up, or a reader sees half of, fails its checksum. A file
// that has grown too large starts again.
void saved_hashes_update(Cache *cache) {
  if (!cache->hashes->has_news)
    return;
  cache->hashes->has_news = false;
  cache_recall_hashes(cache);
  uint64_t boot = this_boot();
  Text out = {0};
  record_begin(&out, HASHES_MAGIC);
  hashes_encode(cache->hashes, &out);
  record_end(&out, boot);
  char *path = directory_path(cache, HASHES_NAME);
  if (boot && directory_check(cache, NULL) == DIRECTORY_TRUSTED)
    file_write(path, out.data, out.size <= MAX_FILE_BYTES ? out.size : 0);
  free(path);
  text_free(&out);
}
