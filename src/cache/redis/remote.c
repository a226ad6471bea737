#include "cache/redis/remote.h"

#include "base/clock.h"
#include "cache/redis/connection.h"
#include "cache/settings.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

// A list of signed entries for each request, with the newest first.
#define ENTRIES_KEY "gpulua:1:entries:%s"
#define LEASE_KEY "gpulua:1:lease:%s"
#define MAX_VARIANTS 8
#define KEEP_SECONDS (30 * 24 * 3600)
#define LEASE_MILLISECONDS 5000
// Nobody waits longer for a lease, whoever renews it.
#define MAX_WAIT_SECONDS 600.0
// How often a waiter asks the server: after a tenth of its wait so far, within these bounds.
#define SHORTEST_PAUSE 0.02
#define LONGEST_PAUSE 0.5
#define SIGNATURE_BYTES crypto_generichash_BYTES

static struct {
  bool configured, readable, writable;
  Digest signing_key;
  Error malformed;
} remote;

static void configure(void) {
  const Settings *settings = cache_settings();
  remote.configured = true;
  if (!settings->remote || settings->mode == CACHE_OFF ||
      !redis_configure(settings->remote, &remote.malformed))
    return;
  if (!settings->remote_secret) {
    warn_once(cache_of_process()->warnings,
              "the remote cache is not used, since GPULUA_REMOTE_KEY is not set");
    return;
  }
  remote.signing_key = digest_of(settings->remote_secret, strlen(settings->remote_secret));
  remote.readable = true;
  remote.writable = settings->mode == CACHE_ON;
}

bool remote_configure(Error *error) {
  if (!remote.configured)
    configure();
  if (remote.malformed.kind != ERROR_NONE)
    error_copy(error, &remote.malformed);
  return remote.malformed.kind == ERROR_NONE;
}

const char *remote_address(void) {
  return redis_address();
}

bool remote_is_active(void) {
  return remote.readable;
}

// The first fault ends the use of the server, except that one which only refuses writes, as a full
// one does, is still read.
static bool run(Exchange *exchange, bool writes) {
  Error error = {0};
  bool answered = exchange_run(exchange, &error);
  if (answered && exchange_check(exchange, &error))
    return true;
  if (error.kind != ERROR_INTERRUPTED) {
    remote.readable = answered && writes;
    remote.writable = false;
    warn_once(cache_of_process()->warnings, "cannot %s the remote cache at %s: %s",
              remote.readable ? "write to" : "use", redis_address(), error.message);
  }
  error_free(&error);
  return false;
}

static void write_and_free(Exchange *exchange) {
  if (remote.writable && exchange->count > 0)
    run(exchange, true);
  exchange_free(exchange);
}

// Keyed BLAKE2b, which binds the entry to the request that it is filed under.
static void sign(const Digest *request, Reader entry, unsigned char *signature) {
  crypto_generichash_state state;
  crypto_generichash_init(&state, remote.signing_key.bytes, DIGEST_SIZE, SIGNATURE_BYTES);
  crypto_generichash_update(&state, request->bytes, DIGEST_SIZE);
  crypto_generichash_update(&state, (const unsigned char *)entry.next, entry.left);
  crypto_generichash_final(&state, signature, SIGNATURE_BYTES);
}

// Nothing is decoded before its signature is checked.
static EntryVerdict try_signed(const redisReply *value, const CacheRequest *request, Entry *entry) {
  if (value->type != REDIS_REPLY_STRING || value->len < SIGNATURE_BYTES)
    return ENTRY_DAMAGED;
  Reader bytes = wire_reader(value->str + SIGNATURE_BYTES, value->len - SIGNATURE_BYTES);
  unsigned char expected[SIGNATURE_BYTES];
  sign(&request->digest, bytes, expected);
  if (sodium_memcmp(expected, value->str, SIGNATURE_BYTES) != 0)
    return ENTRY_DAMAGED;
  return entry_try(bytes, request, entry);
}

static bool choose(const redisReply *list, const CacheRequest *request, Entry *entry) {
  for (size_t i = 0; list->type == REDIS_REPLY_ARRAY && i < list->elements; i++) {
    EntryVerdict verdict = try_signed(list->element[i], request, entry);
    if (verdict == ENTRY_FITS)
      return true;
    if (verdict == ENTRY_DAMAGED)
      warn_once(cache_of_process()->warnings,
                "ignored an entry in the remote cache at %s: it was altered, or signed with "
                "another GPULUA_REMOTE_KEY",
                redis_address());
  }
  return false;
}

static void ask_for(Exchange *exchange, const CacheRequest *request) {
  exchange_add(exchange, "LRANGE " ENTRIES_KEY " 0 %d", digest_hex(&request->digest).string,
               MAX_VARIANTS - 1);
}

void remote_find(const CacheRequest *const *requests, Entry *entries, size_t count) {
  if (!remote.readable || count == 0)
    return;
  Exchange exchange = {0};
  for (size_t i = 0; i < count; i++)
    ask_for(&exchange, requests[i]);
  if (run(&exchange, false))
    for (size_t i = 0; i < count; i++)
      choose(exchange.replies.items[i], requests[i], &entries[i]);
  exchange_free(&exchange);
}

void remote_store(const Digest *request, const Text *entry) {
  if (!remote.writable || entry->size > ENTRY_MAX_BYTES)
    return;
  unsigned char signature[SIGNATURE_BYTES];
  sign(request, text_reader(entry), signature);
  DigestHex name = digest_hex(request);
  Exchange exchange = {0};
  exchange_add(&exchange, "LPUSH " ENTRIES_KEY " %b%b", name.string, signature, sizeof signature,
               entry->data, entry->size);
  exchange_add(&exchange, "LTRIM " ENTRIES_KEY " 0 %d", name.string, MAX_VARIANTS - 1);
  exchange_add(&exchange, "EXPIRE " ENTRIES_KEY " %d", name.string, KEEP_SECONDS);
  write_and_free(&exchange);
}

// Spaces out the questions about one request, so that a thousand waiters do not swamp the server.
static bool is_time_to_ask(const Digest *request, double waited) {
  static double not_before[1024];
  double *slot = &not_before[digest_bits(request) % COUNT_OF(not_before)];
  double now = clock_seconds();
  if (waited > 0 && now < *slot)
    return false;
  *slot = now + fmin(fmax(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE);
  return true;
}

ClaimResult remote_claim(const CacheRequest *request, double waited, bool *leased, Entry *entry) {
  if (!remote.writable || waited > MAX_WAIT_SECONDS)
    return CLAIM_COMPILE;
  if (!is_time_to_ask(&request->digest, waited))
    return CLAIM_BUSY;
  // A holder stores before it releases, so whoever gets the lease after it also sees its entry.
  Exchange exchange = {0};
  exchange_add(&exchange, "SET " LEASE_KEY " 1 NX PX %d", digest_hex(&request->digest).string,
               LEASE_MILLISECONDS);
  ask_for(&exchange, request);
  ClaimResult result = CLAIM_COMPILE;
  if (run(&exchange, true)) {
    *leased = exchange.replies.items[0]->type != REDIS_REPLY_NIL;
    if (choose(exchange.replies.items[1], request, entry))
      result = CLAIM_FOUND;
    else if (!*leased)
      result = CLAIM_BUSY;
  }
  exchange_free(&exchange);
  return result;
}

void remote_renew(const Digest *requests, size_t count) {
  Exchange exchange = {0};
  for (size_t i = 0; i < count; i++)
    exchange_add(&exchange, "PEXPIRE " LEASE_KEY " %d", digest_hex(&requests[i]).string,
                 LEASE_MILLISECONDS);
  write_and_free(&exchange);
}

// If the lease has run out and passed to another, this costs at most one more compile.
void remote_release(const Digest *request) {
  Exchange exchange = {0};
  exchange_add(&exchange, "DEL " LEASE_KEY, digest_hex(request).string);
  write_and_free(&exchange);
}
