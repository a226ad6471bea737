#include "cache/local/leveldb_io.h"

#include "base/text.h"
#include "cache/local/leveldb_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// LevelDB's own functions, under the names that the build gives them.
void leveldb_limit_mapped_tables(int limit);
void leveldb_limit_open_tables(int limit);

static bool may_write;

// A mapped table counts as memory, and raises SIGBUS if it is cut short. An open one keeps its disk
// space after another process has deleted it.
void leveldb_io_start(void) {
  leveldb_limit_mapped_tables(0);
  leveldb_limit_open_tables(0);
}

void leveldb_io_prepare(bool writable) {
  may_write = writable;
}

int leveldb_io_open(const char *path, int flags, ...) {
  bool writes = (flags & O_ACCMODE) != O_RDONLY;
  // This ends a reader's compaction at once.
  if (!may_write && writes && ends_with(path, ".ldb")) {
    errno = EROFS;
    return -1;
  }
  // Writers have a lock of their own, and nobody reads LevelDB's diary. A reader sees an empty log,
  // since it could not turn one into a table.
  if (ends_with(path, "/LOCK") || ends_with(path, "/LOG") ||
      (!may_write && (writes || ends_with(path, ".log"))))
    return memfd_create("leveldb", MFD_CLOEXEC);
  return open(path, flags | O_CLOEXEC, 0600);
}

ssize_t leveldb_io_pread(int descriptor, void *bytes, size_t size, off_t offset) {
  ssize_t got = offset < 0 ? 0 : pread(descriptor, bytes, size, offset);
  if (got >= 0 && ((size_t)got < size || leveldb_footer_is_absurd(bytes, size, offset))) {
    errno = LEVELDB_IO_DAMAGED;
    return -1;
  }
  return got;
}

int leveldb_io_rename(const char *from, const char *to) {
  return may_write ? rename(from, to) : 0;
}

int leveldb_io_unlink(const char *path) {
  return may_write ? unlink(path) : 0;
}

int leveldb_io_mkdir(const char *path, mode_t mode) {
  return may_write ? mkdir(path, mode & S_IRWXU) : 0;
}

// No build waits for the disk. What a power cut leaves half written fails its checksum, and is
// mended like any other damage.
int leveldb_io_fdatasync(int descriptor) {
  (void)descriptor;
  return 0;
}
