// BLAKE2b-256, which names everything by its content.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define DIGEST_SIZE 32

typedef struct {
  unsigned char bytes[DIGEST_SIZE];
} Digest;

typedef struct {
  char string[2 * DIGEST_SIZE + 1];
} DigestHex;

Digest digest_of(const void *bytes, size_t size);
// XXH3-128 and then zeros. It is ten times as fast, but a collision can be crafted, so it is only
// for the files of a toolchain, which is trusted anyway.
Digest digest_quick(const void *bytes, size_t size);
bool digest_is_quick(const Digest *digest);
bool digest_equal(const Digest *a, const Digest *b);
DigestHex digest_hex(const Digest *digest);
