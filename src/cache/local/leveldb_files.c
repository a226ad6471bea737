#include "cache/local/leveldb_files.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A table ends with four varints, which locate two blocks, then padding and this number.
#define FOOTER_SIZE 48
#define FOOTER_VARINTS 4
#define FOOTER_MAGIC "\x57\xfb\x80\x8b\x24\x75\x47\xdb"
#define FOOTER_MAGIC_SIZE 8

bool leveldb_footer_is_absurd(const unsigned char *bytes, size_t size, off_t offset) {
  if (size != FOOTER_SIZE ||
      memcmp(bytes + FOOTER_SIZE - FOOTER_MAGIC_SIZE, FOOTER_MAGIC, FOOTER_MAGIC_SIZE) != 0)
    return false;
  for (int i = 0; i < FOOTER_VARINTS; i++) {
    uint64_t value = 0;
    unsigned shift = 0;
    do {
      if (shift >= 64)
        return true;
      value |= (uint64_t)(*bytes & 0x7f) << shift;
      shift += 7;
    } while (*bytes++ & 0x80);
    if (value > (uint64_t)offset)
      return true;
  }
  return false;
}

static bool is_unfinished_table(int directory, const char *name, off_t size) {
  char magic[FOOTER_MAGIC_SIZE];
  int table = openat(directory, name, O_RDONLY | O_CLOEXEC);
  if (table < 0)
    return false;
  bool unfinished = size < FOOTER_SIZE ||
                    (pread(table, magic, sizeof magic, size - FOOTER_MAGIC_SIZE) == sizeof magic &&
                     memcmp(magic, FOOTER_MAGIC, sizeof magic) != 0);
  close(table);
  return unfinished;
}

static uint64_t walk(const char *path, bool sweeps) {
  DIR *directory = opendir(path);
  if (!directory)
    return 0;
  int at = dirfd(directory);
  uint64_t bytes = 0;
  struct stat status;
  for (const struct dirent *file; (file = readdir(directory));) {
    const char *name = file->d_name;
    if (fstatat(at, name, &status, 0) != 0 || !S_ISREG(status.st_mode))
      continue;
    bytes += (uint64_t)status.st_size;
    if (sweeps && (ends_with(name, ".ldb") ? is_unfinished_table(at, name, status.st_size)
                                           : ends_with(name, ".log") && status.st_size == 0))
      unlinkat(at, name, 0);
  }
  closedir(directory);
  return bytes;
}

uint64_t leveldb_files_size(const char *path) {
  return walk(path, false);
}

void leveldb_files_sweep(const char *path) {
  walk(path, true);
}
