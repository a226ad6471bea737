// The digests of files, remembered for as long as a file's device, inode, size and change time stay
// the same.
#pragma once

#include "base/digest.h"
#include "base/wire.h"

#include <sys/stat.h>

typedef struct KnownFile KnownFile;

// All zeroes is empty; free `slots` to release it. Open addressing, at most half full.
typedef struct {
  KnownFile *slots;
  size_t count, capacity;
  // How many files have been read that hashes_encode would hand on. A large one counts as many.
  size_t learned;
} Hashes;

// `status` is what stat has just said of `path`. Returns false if the file cannot be read.
bool hash_file(Hashes *hashes, const char *path, const struct stat *status, Digest *digest);

// Its two halves, for a caller that hashes a file in its own way. `status` was taken before the
// file was read, and `started` before that.
bool hashes_recall(Hashes *hashes, const struct stat *status, Digest *digest);
void hashes_learn(Hashes *hashes, const struct stat *status, time_t started, const Digest *digest);

// For handing what is remembered to later processes on this machine.
void hashes_encode(const Hashes *hashes, Text *out);
void hashes_decode(Hashes *hashes, Reader *in);
