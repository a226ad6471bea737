// The digests of headers, kept in the cache's directory for the next process, since hashing a large
// library such as CUB takes several times as long as the rest of a hit. Faults are silent.
#include "base/file.h"
#include "cache/local/directory.h"

#include <xxhash.h>

#define HASHES_NAME "hashes"
#define HASHES_MAGIC "GLch"
#define MAX_FILE_BYTES ((size_t)1 << 20)
#define MIN_LEARNED (SAVED_HASHES_WORTHWHILE / 2)

// Device numbers hold only on one machine, until it starts again. 0 if that cannot be told.
static uint64_t this_boot(void) {
  Text id = {0};
  Error error = {0};
  bool known = file_read("/proc/sys/kernel/random/boot_id", MAX_FILE_BYTES, &id, NULL, &error);
  uint64_t boot = known ? XXH3_64bits(id.data, id.size) : 0;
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
  if (cache->hashes->learned < cache->hashes_saved + MIN_LEARNED)
    return;
  cache->hashes_saved = cache->hashes->learned;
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
