#include "base/digest.h"

#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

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

bool digest_equal(const Digest *a, const Digest *b) {
  return memcmp(a->bytes, b->bytes, DIGEST_SIZE) == 0;
}

DigestHex digest_hex(const Digest *digest) {
  DigestHex hex;
  sodium_bin2hex(hex.string, sizeof hex.string, digest->bytes, DIGEST_SIZE);
  return hex;
}
