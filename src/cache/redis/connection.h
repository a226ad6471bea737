// A connection to a Redis server. hiredis makes it and speaks the protocol. We move the bytes,
// since hiredis does not bound a slow reply, and lets SIGPIPE through.
// No message from here holds a password, or any text of the server's that could repeat one.
#pragma once

#include "cache/settings.h"

#include <hiredis/hiredis.h>

// All zeroes is not yet connected.
typedef struct {
  redisContext *redis;
  struct gaicb *lookup;
} Link;

// The link can be used again.
void link_free(Link *link);

// Commands that go in one round trip, and then their replies. All zeroes is empty.
typedef struct {
  Text commands;
  size_t count;
  LIST(redisReply *) replies;
  bool is_dropped; // The server was reached, and then ended the connection.
} Exchange;

// The format is hiredis's: %s, and %b for a pointer and a size_t.
void exchange_add(Exchange *exchange, const char *format, ...);
// Connects if `link->redis` is NULL or has been dropped, and leaves it NULL after a failure, so
// that a late reply is never read. A reply that is an error does not make it fail.
bool exchange_run(Exchange *exchange, const Server *server, Link *link, Error *error);
// Fails, saying why, if any reply is an error.
bool exchange_check(const Exchange *exchange, Error *error);
void exchange_free(Exchange *exchange);
