// The little that gpulua knows of LevelDB's files, beside its interface.
#ifndef GPULUA_CACHE_LOCAL_LEVELDB_FILES_H
#define GPULUA_CACHE_LOCAL_LEVELDB_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Whether bytes read at `offset` are a table's footer that points outside the table. No checksum
// covers a footer, and LevelDB aborts if it cannot allocate the size that one gives.
bool leveldb_footer_is_absurd(const unsigned char *bytes, size_t size, off_t offset);

// These take the database's directory.
uint64_t leveldb_files_size(const char *path);
// Removes the unfinished tables and empty logs that failed writes leave. LevelDB would do so only
// after a write has succeeded, which on a full disk they prevent. Call it in a turn, while closed.
void leveldb_files_sweep(const char *path);

#endif
