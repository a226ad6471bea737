// The digests of compilers' libraries that have no build ID, which are too large to read at every
// start. One is remembered while its file's device, inode, size and change time stay the same.
#pragma once

#include "base/digest.h"
#include "base/wire.h"

#include <sys/stat.h>

typedef struct KnownFile KnownFile;

// All zeroes is empty; free `files.items` to release it.
typedef struct {
  LIST(KnownFile) files;
  bool has_news; // It has learned something that hashes_encode would hand on.
} Hashes;

// `status` is that of an open handle to the file.
bool hashes_recall(const Hashes *hashes, const struct stat *status, Digest *digest);
// Call before reading the file. True if any edit from now on will move its change time, in which
// case hashes_learn may follow.
bool hashes_can_learn(int descriptor, const struct stat *status);
void hashes_learn(Hashes *hashes, const struct stat *status, const Digest *digest);

// For handing what is remembered to later processes on this machine.
void hashes_encode(const Hashes *hashes, Text *out);
void hashes_decode(Hashes *hashes, Reader *in);
