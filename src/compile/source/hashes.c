#include "compile/source/hashes.h"

#include "base/file.h"
#include "base/limits.h"

#include <string.h>
#include <time.h>
#include <xxhash.h>

// Some file systems keep times in steps of two seconds, and a second edit within one step leaves
// the change time as it was. So a file is read every time until its step is surely over.
#define SETTLING_SECONDS 3
#define USUAL_FILE_BYTES ((size_t)64 << 10)
#define FIRST_CAPACITY ((size_t)64)
#define MAX_CAPACITY (4 * LIMIT_INCLUDED_FILES)

typedef struct {
  uint64_t device, inode, size, changed_seconds, changed_nanoseconds;
} Identity;

struct KnownFile {
  Identity identity; // All zeroes in a free slot.
  Digest digest;
};

static Identity identify(const struct stat *status) {
  return (Identity){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                    (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
}

static bool is_free(const KnownFile *slot) {
  return slot->identity.changed_seconds == 0;
}

// The slot that holds this file, in whatever state, or else a free one.
static KnownFile *slot_for(Hashes *hashes, const Identity *file) {
  for (size_t at = XXH3_64bits_withSeed(&file->inode, sizeof file->inode, file->device);; at++) {
    KnownFile *slot = &hashes->slots[at & (hashes->capacity - 1)];
    if (is_free(slot) ||
        (slot->identity.inode == file->inode && slot->identity.device == file->device))
      return slot;
  }
}

// Doubles the table; one that is as large as it may be starts again, empty.
static void make_room(Hashes *hashes) {
  KnownFile *old = hashes->slots;
  size_t old_capacity = hashes->capacity;
  if (old_capacity == MAX_CAPACITY)
    old_capacity = hashes->count = 0;
  hashes->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
  hashes->slots = mem_zeroed(hashes->capacity * sizeof(KnownFile));
  for (size_t i = 0; i < old_capacity; i++)
    if (!is_free(&old[i]))
      *slot_for(hashes, &old[i].identity) = old[i];
  free(old);
}

static void remember(Hashes *hashes, const KnownFile *known) {
  if (2 * hashes->count >= hashes->capacity)
    make_room(hashes);
  KnownFile *slot = slot_for(hashes, &known->identity);
  hashes->count += is_free(slot);
  *slot = *known;
}

bool hashes_recall(Hashes *hashes, const struct stat *status, Digest *digest) {
  if (hashes->count == 0)
    return false;
  Identity identity = identify(status);
  const KnownFile *slot = slot_for(hashes, &identity);
  *digest = slot->digest;
  return !is_free(slot) && memcmp(&slot->identity, &identity, sizeof identity) == 0;
}

// Images such as SquashFS give whole seconds, often fixed ones, and a rebuilt image may get the old
// one's device and inode numbers. That cannot happen under a process, but it can between two.
static bool outlives_process(const Identity *identity) {
  return identity->changed_nanoseconds != 0;
}

void hashes_encode(const Hashes *hashes, Text *out) {
  for (size_t i = 0; i < hashes->capacity; i++)
    if (outlives_process(&hashes->slots[i].identity))
      text_add_bytes(out, &hashes->slots[i], sizeof(KnownFile));
}

void hashes_decode(Hashes *hashes, Reader *in) {
  while (in->left >= sizeof(KnownFile) && !in->failed) {
    KnownFile known;
    wire_get_raw(in, &known, sizeof known);
    remember(hashes, &known);
  }
}

void hashes_learn(Hashes *hashes, const struct stat *status, time_t started, const Digest *digest) {
  // A file system that gives no change time vouches for nothing.
  if (status->st_ctim.tv_sec <= 0 || status->st_ctim.tv_sec > started - SETTLING_SECONDS)
    return;
  KnownFile known = {identify(status), *digest};
  remember(hashes, &known);
  if (outlives_process(&known.identity))
    hashes->learned += 1 + (size_t)status->st_size / USUAL_FILE_BYTES;
}

bool hash_file(Hashes *hashes, const char *path, const struct stat *status, Digest *digest) {
  if (hashes_recall(hashes, status, digest))
    return true;
  time_t started = time(NULL);
  Text bytes = {0};
  Error error = {0};
  struct stat opened;
  bool ok = file_read(path, LIMIT_SOURCE_BYTES, &bytes, &opened, &error);
  if (ok) {
    *digest = digest_of(text_string(&bytes), bytes.size);
    // Some files, as in /proc, have a size that is not their own.
    if (bytes.size == (size_t)opened.st_size)
      hashes_learn(hashes, &opened, started, digest);
  }
  text_free(&bytes);
  error_free(&error);
  return ok;
}
