// What the probes found on untested toolchains, a small file for each. They need no lock: what two
// writers mix up, or a reader sees half of, fails its checksum. Faults are silent.
#include "base/file.h"
#include "cache/local/directory.h"

#define FINDINGS_MAGIC "GLcf"
#define MAX_FILE_BYTES ((size_t)1 << 20)

static char *path_of(const Cache *cache, const Digest *name) {
  char *file = mem_format(FINDINGS_DIRECTORY "/%s", digest_hex(name).string);
  char *path = directory_path(cache, file);
  free(file);
  return path;
}

bool cache_recall_findings(Cache *cache, const Digest *name, Pairs *findings) {
  char *path = path_of(cache, name);
  Text bytes = {0};
  Error error = {0};
  if (cache->settings.mode != CACHE_OFF && directory_check(cache, NULL) == DIRECTORY_TRUSTED)
    file_read(path, MAX_FILE_BYTES, &bytes, NULL, &error);
  Reader in = record_open(text_reader(&bytes), FINDINGS_MAGIC, digest_bits(name));
  wire_get_pairs(&in, findings);
  error_free(&error);
  text_free(&bytes);
  free(path);
  return wire_finished(&in);
}

void cache_keep_findings(Cache *cache, const Digest *name, const Pairs *findings) {
  if (cache->settings.mode == CACHE_OFF || cache->settings.mode == CACHE_READONLY ||
      directory_check(cache, NULL) == DIRECTORY_REFUSED)
    return;
  Text out = {0};
  record_begin(&out, FINDINGS_MAGIC);
  wire_put_pairs(&out, findings);
  record_end(&out, digest_bits(name));
  char *path = path_of(cache, name);
  file_write_new(path, out.data, out.size);
  free(path);
  text_free(&out);
}
