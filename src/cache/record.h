// The frame around all that the cache stores: four bytes of magic, the format's version, a payload,
// and a checksum of those three.
#pragma once

#include "base/digest.h"
#include "base/wire.h"

#define RECORD_VERSION 1
#define RECORD_MAGIC_SIZE 4
#define RECORD_CHECKSUM_SIZE 16
#define RECORD_OVERHEAD (RECORD_MAGIC_SIZE + sizeof(uint32_t) + RECORD_CHECKSUM_SIZE)

// The caller appends the payload between these two. `out` starts empty. The checksum is seeded with
// `binding`, so a record is valid only where the same number is expected.
void record_begin(Text *out, const char *magic);
void record_end(Text *out, uint64_t binding);

// The payload, borrowed from `bytes`; a reader that has failed if any check does.
Reader record_open(Reader bytes, const char *magic, uint64_t binding);

void put_digest(Text *out, const Digest *digest);
Digest get_digest(Reader *in);
// Some bits of a digest, for choosing a bucket.
uint64_t digest_bits(const Digest *digest);

static inline Reader text_reader(const Text *text) {
  return wire_reader(text->data, text->size);
}

// Keyed BLAKE2b under the shared secret, which binds an entry to the request that it is filed
// under.
Digest record_sign(const char *secret, const Digest *request, Reader entry);
// `signature` has DIGEST_SIZE bytes.
bool record_is_signed(const char *secret, const Digest *request, Reader entry,
                      const void *signature);
