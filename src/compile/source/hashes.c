#include "compile/source/hashes.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

// Some file systems keep times in steps of two seconds, and a second edit within one step leaves
// the change time as it was. So a file is read every time until its step is surely over.
#define SETTLING_SECONDS 3

typedef struct {
  uint64_t device, inode, size, changed_seconds, changed_nanoseconds;
} Identity;

struct KnownFile {
  Identity identity;
  Digest digest;
};

static Identity identify(const struct stat *status) {
  return (Identity){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                    (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
}

// This file's record, in whatever state it was, or NULL.
static KnownFile *find(const Hashes *hashes, const Identity *file) {
  for (size_t i = 0; i < hashes->files.count; i++) {
    KnownFile *known = &hashes->files.items[i];
    if (known->identity.inode == file->inode && known->identity.device == file->device)
      return known;
  }
  return NULL;
}

bool hashes_recall(const Hashes *hashes, const struct stat *status, Digest *digest) {
  Identity identity = identify(status);
  const KnownFile *known = find(hashes, &identity);
  if (!known || memcmp(&known->identity, &identity, sizeof identity) != 0)
    return false;
  *digest = known->digest;
  return true;
}

// A write through a shared mapping moves the change time only if its page was clean. A sync makes
// every page so, except in memory file systems. Read-only images have no sync, and need none.
bool hashes_can_learn(int descriptor, const struct stat *status) {
  struct statfs system;
  return status->st_ctim.tv_sec > 0 && status->st_ctim.tv_sec <= time(NULL) - SETTLING_SECONDS &&
         fstatfs(descriptor, &system) == 0 && system.f_type != TMPFS_MAGIC &&
         system.f_type != RAMFS_MAGIC &&
         (fdatasync(descriptor) == 0 || errno == EINVAL || errno == EROFS);
}

// Images such as SquashFS give whole seconds, often fixed ones, and a rebuilt image may get the old
// one's device and inode numbers. That cannot happen under a process, but it can between two.
static bool outlives_process(const Identity *identity) {
  return identity->changed_nanoseconds != 0;
}

void hashes_learn(Hashes *hashes, const struct stat *status, const Digest *digest) {
  Identity identity = identify(status);
  KnownFile *known = find(hashes, &identity);
  *(known ? known : LIST_ADD(&hashes->files)) = (KnownFile){identity, *digest};
  hashes->has_news |= outlives_process(&identity);
}

void hashes_encode(const Hashes *hashes, Text *out) {
  for (size_t i = 0; i < hashes->files.count; i++)
    if (outlives_process(&hashes->files.items[i].identity))
      text_add_bytes(out, &hashes->files.items[i], sizeof(KnownFile));
}

void hashes_decode(Hashes *hashes, Reader *in) {
  while (in->left >= sizeof(KnownFile) && !in->failed) {
    KnownFile saved;
    wire_get_raw(in, &saved, sizeof saved);
    if (!find(hashes, &saved.identity))
      *LIST_ADD(&hashes->files) = saved;
  }
}
