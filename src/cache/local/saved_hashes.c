#include "cache/local/saved_hashes.h"

#include "base/file.h"
#include "cache/record.h"
#include "cache/settings.h"
#include "compile/source/hashes.h"

#include <unistd.h>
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

void saved_hashes_load(void) {
  static bool loaded;
  if (loaded)
    return;
  loaded = true;
  char *path = home_path(HASHES_NAME);
  Text bytes = {0};
  Error error = {0};
  if (home_check(&error) == HOME_TRUSTED && file_read(path, MAX_FILE_BYTES, &bytes, NULL, &error)) {
    Reader in = record_open(text_reader(&bytes), HASHES_MAGIC, this_boot());
    hashes_decode(cache_of_process()->hashes, &in);
  }
  error_free(&error);
  text_free(&bytes);
  free(path);
}

// It needs no lock: what two writers mix up, or a reader sees half of, fails its checksum. A file
// that has grown too large starts again.
void saved_hashes_update(void) {
  static size_t saved;
  if (cache_of_process()->hashes->learned < saved + MIN_LEARNED)
    return;
  saved = cache_of_process()->hashes->learned;
  saved_hashes_load();
  uint64_t boot = this_boot();
  Text out = {0};
  record_begin(&out, HASHES_MAGIC);
  hashes_encode(cache_of_process()->hashes, &out);
  record_end(&out, boot);
  char *path = home_path(HASHES_NAME);
  Error error = {0};
  if (boot && home_check(&error) == HOME_TRUSTED)
    file_write(path, out.data, out.size <= MAX_FILE_BYTES ? out.size : 0);
  error_free(&error);
  free(path);
  text_free(&out);
}
