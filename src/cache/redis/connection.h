// The connection to the server that GPULUA_REMOTE names. hiredis speaks the protocol. The socket is
// ours, since hiredis bounds neither name resolution nor a slow reply, and lets SIGPIPE through.
// No message from here holds a password, or any text of the server's that could repeat one.
#ifndef GPULUA_CACHE_REDIS_CONNECTION_H
#define GPULUA_CACHE_REDIS_CONNECTION_H

#include "base/error.h"

#include <hiredis/hiredis.h>

// Reads redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. Call it once, before the rest.
bool redis_configure(const char *url, Error *error);
// "HOST:PORT", or NULL until a URL has been read.
const char *redis_address(void);

// Commands that go in one round trip, and then their replies. All zeroes is empty.
typedef struct {
  Text commands;
  size_t count;
  LIST(redisReply *) replies;
} Exchange;

// The format is hiredis's: %s, and %b for a pointer and a size_t.
void exchange_add(Exchange *exchange, const char *format, ...);
// Connects if need be. A reply that is an error does not make it fail.
bool exchange_run(Exchange *exchange, Error *error);
// Fails, saying why, if any reply is an error.
bool exchange_check(const Exchange *exchange, Error *error);
void exchange_free(Exchange *exchange);

#endif
