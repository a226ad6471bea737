// The level that machines share: signed entries on a Redis server, and leases on the requests that
// are being compiled. Without a server and a secret, or after a fault, it finds and does nothing.
#include "base/clock.h"
#include "cache/level.h"
#include "cache/redis/connection.h"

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

typedef struct Remote {
  Link link;
  bool readable, writable;
  Digest signing_key;
  double not_before[1024]; // When to ask again for a lease, by some bits of its request.
} Remote;

static void open_remote(Cache *cache) {
  const Settings *settings = &cache->settings;
  Remote *remote = cache->remote = mem_zeroed(sizeof *remote);
  if (!settings->server.address || !settings->remote_secret)
    return;
  remote->signing_key = digest_of(settings->remote_secret, strlen(settings->remote_secret));
  remote->readable = true;
  remote->writable = settings->mode == CACHE_ON;
}

static void disconnect(Cache *cache) {
  redisFree(cache->remote->link.redis);
  cache->remote->link.redis = NULL;
}

static void close_remote(Cache *cache) {
  link_free(&cache->remote->link);
  free(cache->remote);
}

// The first fault ends the use of the server, except that one which only refuses writes, as a full
// one does, is still read.
static bool run(Cache *cache, Exchange *exchange, bool writes) {
  Error error = {0};
  bool answered = exchange_run(exchange, &cache->settings.server, &cache->remote->link, &error);
  if (answered && exchange_check(exchange, &error))
    return true;
  if (error.kind != ERROR_INTERRUPTED) {
    cache->remote->readable = answered && writes;
    cache->remote->writable = false;
    warn_once(cache->warnings, "cannot %s the remote cache at %s: %s",
              cache->remote->readable ? "write to" : "use", cache->settings.server.address,
              error.message);
  }
  error_free(&error);
  return false;
}

static void write_and_free(Cache *cache, Exchange *exchange) {
  if (cache->remote->writable)
    run(cache, exchange, true);
  exchange_free(exchange);
}

// Keyed BLAKE2b, which binds the entry to the request that it is filed under.
static void sign(Cache *cache, const Digest *request, Reader entry, unsigned char *signature) {
  crypto_generichash_state state;
  crypto_generichash_init(&state, cache->remote->signing_key.bytes, DIGEST_SIZE, SIGNATURE_BYTES);
  crypto_generichash_update(&state, request->bytes, DIGEST_SIZE);
  crypto_generichash_update(&state, (const unsigned char *)entry.next, entry.left);
  crypto_generichash_final(&state, signature, SIGNATURE_BYTES);
}

// Nothing is decoded before its signature is checked.
static bool decode_signed(Cache *cache, const redisReply *value, const Digest *request,
                          Entry *entry) {
  if (value->type != REDIS_REPLY_STRING || value->len < SIGNATURE_BYTES)
    return false;
  Reader bytes = wire_reader(value->str + SIGNATURE_BYTES, value->len - SIGNATURE_BYTES);
  unsigned char expected[SIGNATURE_BYTES];
  sign(cache, request, bytes, expected);
  return sodium_memcmp(expected, value->str, SIGNATURE_BYTES) == 0 && entry_decode(bytes, entry) &&
         digest_equal(&entry->request, request);
}

static void choose(Cache *cache, const redisReply *list, Lookup *lookup) {
  for (size_t i = 0; list->type == REDIS_REPLY_ARRAY && i < list->elements; i++) {
    if (!decode_signed(cache, list->element[i], &lookup->request->digest, &lookup->entry))
      warn_once(cache->warnings,
                "ignored an entry in the remote cache at %s: it was altered, or signed with "
                "another GPULUA_REMOTE_KEY",
                cache->settings.server.address);
    else if (entry_answers(cache, &lookup->entry, lookup->request))
      return;
    entry_free(&lookup->entry);
  }
}

static void ask_for(Exchange *exchange, const CacheRequest *request) {
  exchange_add(exchange, "LRANGE " ENTRIES_KEY " 0 %d", digest_hex(&request->digest).string,
               MAX_VARIANTS - 1);
}

// All go in one round trip.
static void find(Cache *cache, Lookup *lookups, size_t count) {
  if (!cache->remote->readable)
    return;
  Exchange exchange = {0};
  for (size_t i = 0; i < count; i++)
    ask_for(&exchange, lookups[i].request);
  if (run(cache, &exchange, false))
    for (size_t i = 0; i < count; i++)
      choose(cache, exchange.replies.items[i], &lookups[i]);
  exchange_free(&exchange);
}

static void store(Cache *cache, Entry *entries, size_t count) {
  for (size_t i = 0; i < count && cache->remote->writable; i++) {
    Text bytes = {0};
    entry_encode(&bytes, &entries[i]);
    unsigned char signature[SIGNATURE_BYTES];
    sign(cache, &entries[i].request, text_reader(&bytes), signature);
    DigestHex name = digest_hex(&entries[i].request);
    Exchange exchange = {0};
    if (bytes.size <= ENTRY_MAX_BYTES) {
      exchange_add(&exchange, "LPUSH " ENTRIES_KEY " %b%b", name.string, signature,
                   sizeof signature, bytes.data, bytes.size);
      exchange_add(&exchange, "LTRIM " ENTRIES_KEY " 0 %d", name.string, MAX_VARIANTS - 1);
      exchange_add(&exchange, "EXPIRE " ENTRIES_KEY " %d", name.string, KEEP_SECONDS);
      write_and_free(cache, &exchange);
    }
    text_free(&bytes);
  }
}

// Spaces out the questions about one request, so that a thousand waiters do not swamp the server.
static bool is_time_to_ask(Remote *remote, const Digest *request, double waited) {
  double *slot = &remote->not_before[digest_bits(request) % COUNT_OF(remote->not_before)];
  double now = clock_seconds();
  if (waited > 0 && now < *slot)
    return false;
  *slot = now + fmin(fmax(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE);
  return true;
}

static ClaimResult claim(Cache *cache, Lookup *lookup, double waited, bool *held) {
  const Digest *request = &lookup->request->digest;
  if (!cache->remote->writable || waited > MAX_WAIT_SECONDS)
    return CLAIM_COMPILE;
  if (!is_time_to_ask(cache->remote, request, waited))
    return CLAIM_BUSY;
  Exchange exchange = {0};
  exchange_add(&exchange, "SET " LEASE_KEY " 1 NX PX %d", digest_hex(request).string,
               LEASE_MILLISECONDS);
  ask_for(&exchange, lookup->request);
  bool answered = run(cache, &exchange, true);
  if (answered) {
    *held = exchange.replies.items[0]->type != REDIS_REPLY_NIL;
    choose(cache, exchange.replies.items[1], lookup);
  }
  exchange_free(&exchange);
  return answered && !*held ? CLAIM_BUSY : CLAIM_COMPILE;
}

static void renew(Cache *cache, const Digest *requests, size_t count) {
  Exchange exchange = {0};
  for (size_t i = 0; i < count; i++)
    exchange_add(&exchange, "PEXPIRE " LEASE_KEY " %d", digest_hex(&requests[i]).string,
                 LEASE_MILLISECONDS);
  write_and_free(cache, &exchange);
}

// If the lease has run out and passed to another, this costs at most one more compile.
static void release(Cache *cache, const Digest *request) {
  Exchange exchange = {0};
  exchange_add(&exchange, "DEL " LEASE_KEY, digest_hex(request).string);
  write_and_free(cache, &exchange);
}

const Level remote_level = {.found = FOUND_REMOTELY,
                            .open = open_remote,
                            .close = close_remote,
                            .after_fork = disconnect,
                            .find = find,
                            .store = store,
                            .claim = claim,
                            .renew = renew,
                            .release = release};
