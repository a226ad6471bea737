#include "cache/record.h"

#include <sodium.h>
#include <string.h>
#include <xxhash.h>

static XXH128_canonical_t checksum(const char *bytes, size_t size, uint64_t binding) {
  XXH128_canonical_t sum;
  XXH128_canonicalFromHash(&sum, XXH3_128bits_withSeed(bytes, size, binding));
  return sum;
}

void record_begin(Text *out, const char *magic) {
  text_add_bytes(out, magic, RECORD_MAGIC_SIZE);
  wire_put_u32(out, RECORD_VERSION);
}

void record_end(Text *out, uint64_t binding) {
  XXH128_canonical_t sum = checksum(out->data, out->size, binding);
  text_add_bytes(out, sum.digest, RECORD_CHECKSUM_SIZE);
}

Reader record_open(Reader bytes, const char *magic, uint64_t binding) {
  const Reader refused = {.next = "", .failed = true};
  if (bytes.failed || bytes.left < RECORD_OVERHEAD ||
      memcmp(bytes.next, magic, RECORD_MAGIC_SIZE) != 0)
    return refused;
  size_t covered = bytes.left - RECORD_CHECKSUM_SIZE;
  XXH128_canonical_t sum = checksum(bytes.next, covered, binding);
  if (memcmp(sum.digest, bytes.next + covered, RECORD_CHECKSUM_SIZE) != 0)
    return refused;
  Reader payload = wire_reader(bytes.next + RECORD_MAGIC_SIZE, covered - RECORD_MAGIC_SIZE);
  return wire_get_u32(&payload) == RECORD_VERSION ? payload : refused;
}

void put_digest(Text *out, const Digest *digest) {
  text_add_bytes(out, digest->bytes, DIGEST_SIZE);
}

Digest get_digest(Reader *in) {
  Digest digest;
  wire_get_raw(in, digest.bytes, DIGEST_SIZE);
  return digest;
}

uint64_t digest_bits(const Digest *digest) {
  Reader in = wire_reader(digest->bytes, DIGEST_SIZE);
  return wire_get_u64(&in);
}

Digest record_sign(const char *secret, const Digest *request, Reader entry) {
  Digest key = digest_of(secret, strlen(secret)), signature;
  crypto_generichash_state state;
  crypto_generichash_init(&state, key.bytes, DIGEST_SIZE, DIGEST_SIZE);
  crypto_generichash_update(&state, request->bytes, DIGEST_SIZE);
  crypto_generichash_update(&state, (const unsigned char *)entry.next, entry.left);
  crypto_generichash_final(&state, signature.bytes, DIGEST_SIZE);
  return signature;
}

bool record_is_signed(const char *secret, const Digest *request, Reader entry,
                      const void *signature) {
  return sodium_memcmp(record_sign(secret, request, entry).bytes, signature, DIGEST_SIZE) == 0;
}
