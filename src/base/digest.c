#include "base/digest.h"

#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// This selects the fastest implementation for the processor.
static void start_sodium(void) {
  if (sodium_init() < 0)
    abort();
}

Digest digest_of(const void *bytes, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_sodium);
  Digest digest;
  crypto_generichash(digest.bytes, DIGEST_SIZE, bytes, size, NULL, 0);
  return digest;
}

Digest digest_quick(const void *bytes, size_t size) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes, size));
  Digest digest = {0};
  memcpy(digest.bytes, &hash, sizeof hash);
  return digest;
}

bool digest_is_quick(const Digest *digest) {
  return sodium_is_zero(digest->bytes + sizeof(XXH128_canonical_t),
                        DIGEST_SIZE - sizeof(XXH128_canonical_t));
}

bool digest_equal(const Digest *a, const Digest *b) {
  return memcmp(a->bytes, b->bytes, DIGEST_SIZE) == 0;
}

DigestHex digest_hex(const Digest *digest) {
  DigestHex hex;
  sodium_bin2hex(hex.string, sizeof hex.string, digest->bytes, DIGEST_SIZE);
  return hex;
}
