// LevelDB's way to the disk. Its C interface has no read-only mode and no means to replace its file
// layer, so cmake/LevelDB.cmake renames a few system calls in a copy of its archive, and they
// arrive here. Nothing else in the process is affected.
#ifndef GPULUA_CACHE_LOCAL_LEVELDB_IO_H
#define GPULUA_CACHE_LOCAL_LEVELDB_IO_H

#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

// What a read fails with when a table is cut short or its footer is absurd.
#define LEVELDB_IO_DAMAGED EBADMSG

// Call once, before any other use of LevelDB.
void leveldb_io_start(void);
// Call before each leveldb_open, while no database is open. A database that is not writable changes
// no file and takes no lock, and sees what has been flushed to tables.
void leveldb_io_prepare(bool writable);

// Only LevelDB calls these.
int leveldb_io_open(const char *path, int flags, ...);
ssize_t leveldb_io_pread(int descriptor, void *bytes, size_t size, off_t offset);
int leveldb_io_rename(const char *from, const char *to);
int leveldb_io_unlink(const char *path);
int leveldb_io_mkdir(const char *path, mode_t mode);
int leveldb_io_fdatasync(int descriptor);

#endif
