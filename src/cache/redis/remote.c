// The level that machines share: signed entries on a Redis server, and leases on the requests that
// are being compiled. Without a server and a secret, or for a while after a fault, it finds and
// does nothing.
#include "base/clock.h"
#include "cache/level.h"
#include "cache/redis/connection.h"

#include <math.h>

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
// After a fault the server is left alone, for twice as many seconds each time, within these bounds.
#define FIRST_BACKOFF 2.0
#define LONGEST_BACKOFF 60.0
// No server can be set to refuse a smaller entry.
#define LARGE_ENTRY_BYTES 1000000

typedef struct {
  double seconds, until;
} Backoff;

typedef struct Remote {
  Link link;
  bool is_used;
  Backoff all, writes;
  double not_before[1024]; // When to ask again for a lease, by some bits of its request.
} Remote;

static void open_remote(Cache *cache) {
  const Settings *settings = &cache->settings;
  cache->remote = mem_zeroed(sizeof *cache->remote);
  cache->remote->is_used = settings->server.address && settings->remote_secret;
}

static void disconnect(Cache *cache) {
  redisFree(cache->remote->link.redis);
  cache->remote->link.redis = NULL;
}

static void close_remote(Cache *cache) {
  link_free(&cache->remote->link);
  free(cache->remote);
}

static bool may_read(const Cache *cache) {
  return cache->remote->is_used && clock_seconds() >= cache->remote->all.until;
}

static bool may_write(const Cache *cache) {
  return may_read(cache) && cache->settings.mode == CACHE_ON &&
         clock_seconds() >= cache->remote->writes.until;
}

// Returns whether a new outage has begun. Faults that follow each other closely are one outage,
// even if some commands succeed between them.
static bool back_off(Backoff *backoff) {
  double now = clock_seconds();
  bool is_new = backoff->seconds == 0 || now > backoff->until + LONGEST_BACKOFF;
  backoff->seconds = is_new ? FIRST_BACKOFF : fmin(2 * backoff->seconds, LONGEST_BACKOFF);
  backoff->until = now + backoff->seconds;
  return is_new;
}

// A server that only refuses writes, as a full one does, is still read. `large` names the entry
// that is being sent, if the server's limits may forbid it: the server then drops the connection.
static bool run(Cache *cache, Exchange *exchange, bool writes, const char *large) {
  Error error = {0};
  const Server *server = &cache->settings.server;
  bool answered = exchange_run(exchange, server, &cache->remote->link, &error);
  if (answered && exchange_check(exchange, &error))
    return true;
  bool is_readable = answered && writes;
  if (large && exchange->is_dropped)
    warn_once(cache->warnings,
              "cannot send %s to the remote cache at %s: %s; it may pass the server's "
              "proto-max-bulk-len or client-query-buffer-limit",
              large, server->address, error.message);
  else if (error.kind != ERROR_INTERRUPTED &&
           back_off(is_readable ? &cache->remote->writes : &cache->remote->all))
    warn_once(cache->warnings, "cannot %s the remote cache at %s: %s",
              is_readable ? "write to" : "use", server->address, error.message);
  error_free(&error);
  return false;
}

static void write_and_free(Cache *cache, Exchange *exchange, const char *large) {
  if (may_write(cache))
    run(cache, exchange, true, large);
  exchange_free(exchange);
}

// Nothing is decoded before its signature is checked.
static bool decode_signed(Cache *cache, const redisReply *value, const Digest *request,
                          Entry *entry) {
  if (value->type != REDIS_REPLY_STRING || value->len < DIGEST_SIZE)
    return false;
  Reader bytes = wire_reader(value->str + DIGEST_SIZE, value->len - DIGEST_SIZE);
  return record_is_signed(cache->settings.remote_secret, request, bytes, value->str) &&
         entry_decode(bytes, entry) && digest_equal(&entry->request, request);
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
  if (!may_read(cache))
    return;
  Exchange exchange = {0};
  for (size_t i = 0; i < count; i++)
    ask_for(&exchange, lookups[i].request);
  if (run(cache, &exchange, false, NULL))
    for (size_t i = 0; i < count; i++)
      choose(cache, exchange.replies.items[i], &lookups[i]);
  exchange_free(&exchange);
}

static void store(Cache *cache, Entry *entries, size_t count) {
  for (size_t i = 0; i < count && may_write(cache); i++) {
    Text bytes = {0};
    entry_encode(&bytes, &entries[i]);
    Digest signature =
        record_sign(cache->settings.remote_secret, &entries[i].request, text_reader(&bytes));
    DigestHex name = digest_hex(&entries[i].request);
    Exchange exchange = {0};
    if (bytes.size <= ENTRY_MAX_BYTES) {
      exchange_add(&exchange, "LPUSH " ENTRIES_KEY " %b%b", name.string, signature.bytes,
                   sizeof signature, bytes.data, bytes.size);
      exchange_add(&exchange, "LTRIM " ENTRIES_KEY " 0 %d", name.string, MAX_VARIANTS - 1);
      exchange_add(&exchange, "EXPIRE " ENTRIES_KEY " %d", name.string, KEEP_SECONDS);
      write_and_free(cache, &exchange, bytes.size > LARGE_ENTRY_BYTES ? entries[i].name : NULL);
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
  if (!may_write(cache) || waited > MAX_WAIT_SECONDS)
    return CLAIM_COMPILE;
  if (!is_time_to_ask(cache->remote, request, waited))
    return CLAIM_BUSY;
  Exchange exchange = {0};
  exchange_add(&exchange, "SET " LEASE_KEY " 1 NX PX %d", digest_hex(request).string,
               LEASE_MILLISECONDS);
  ask_for(&exchange, lookup->request);
  bool answered = run(cache, &exchange, true, NULL);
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
  write_and_free(cache, &exchange, NULL);
}

// If the lease has run out and passed to another, this costs at most one more compile.
static void release(Cache *cache, const Digest *request) {
  Exchange exchange = {0};
  exchange_add(&exchange, "DEL " LEASE_KEY, digest_hex(request).string);
  write_and_free(cache, &exchange, NULL);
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
