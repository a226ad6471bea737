#include "cache/redis/connection.h"

#include "base/clock.h"
#include "cache/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

// An exchange has this long, and more only while bytes move at a fair rate.
#define TIMEOUT_SECONDS 1.0
#define MIN_BYTES_PER_SECOND 1e6
#define MAX_REPLY_BYTES (2 * ENTRY_MAX_BYTES)
#define POLL_SECONDS 0.1

static bool fail(const char *cause, Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE, "%s", cause);
}

// Only waiting uses up `*patience`, and only as much as was asked for, since on a busy machine this
// process may be the one that is held up.
static bool wait_for(int socket, short events, double *patience, Error *error) {
  while (*patience > 0) {
    if (interrupt_is_pending())
      return FAIL(error, ERROR_INTERRUPTED, "interrupted");
    double started = clock_seconds();
    int ready = poll(&(struct pollfd){socket, events, 0}, 1, (int)(POLL_SECONDS * 1e3));
    *patience -= fmin(clock_seconds() - started, POLL_SECONDS);
    if (ready > 0)
      return true;
  }
  return FAIL(error, ERROR_TIMEOUT, "no answer in time");
}

// Takes what send or recv returned, and adds it to `*total`.
static bool moved(ssize_t bytes, size_t *total, double *patience, Error *error) {
  if (bytes == 0)
    return fail("the server closed the connection", error);
  if (bytes < 0)
    return errno == EAGAIN || errno == EINTR || fail(strerror(errno), error);
  *total += (size_t)bytes;
  *patience = fmin(*patience + (double)bytes / MIN_BYTES_PER_SECOND, TIMEOUT_SECONDS);
  return true;
}

// A new connection may still be on its way. If it is refused, the first send says so.
static bool transfer(redisContext *connection, Exchange *exchange, Error *error) {
  const Text *commands = &exchange->commands;
  int socket = connection->fd;
  double patience = TIMEOUT_SECONDS;
  for (size_t sent = 0; sent < commands->size;)
    if (!wait_for(socket, POLLOUT, &patience, error) ||
        !moved(send(socket, commands->data + sent, commands->size - sent, MSG_NOSIGNAL), &sent,
               &patience, error))
      return false;
  char chunk[1 << 16];
  for (size_t received = 0; exchange->replies.count < exchange->count;) {
    void *reply = NULL;
    if (redisGetReplyFromReader(connection, &reply) != REDIS_OK || received > MAX_REPLY_BYTES)
      return fail("it does not answer like a Redis server", error);
    if (reply) {
      *LIST_ADD(&exchange->replies) = reply;
      continue;
    }
    size_t before = received;
    if (!wait_for(socket, POLLIN, &patience, error) ||
        !moved(recv(socket, chunk, sizeof chunk, 0), &received, &patience, error))
      return false;
    redisReaderFeed(connection->reader, chunk, received - before);
  }
  return true;
}

static bool connect_again(const Server *server, redisContext **connection, Error *error) {
  redisFree(*connection);
  *connection = redisConnectNonBlock(server->host, server->port);
  if (!*connection || (*connection)->err)
    return fail(*connection ? (*connection)->errstr : strerror(ENOMEM), error);
  fcntl((*connection)->fd, F_SETFD, FD_CLOEXEC);
  Exchange greeting = {0};
  if (server->user)
    exchange_add(&greeting, "AUTH %s %s", server->user, server->password);
  else if (server->password)
    exchange_add(&greeting, "AUTH %s", server->password);
  if (server->database)
    exchange_add(&greeting, "SELECT %s", server->database);
  bool ok = transfer(*connection, &greeting, error) && exchange_check(&greeting, error);
  exchange_free(&greeting);
  return ok;
}

void exchange_add(Exchange *exchange, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *command = NULL;
  int size = redisvFormatCommand(&command, format, arguments);
  va_end(arguments);
  // Only a lack of memory can cause this.
  if (size < 0)
    abort();
  text_add_bytes(&exchange->commands, command, (size_t)size);
  redisFreeCommand(command);
  exchange->count++;
}

bool exchange_run(Exchange *exchange, const Server *server, redisContext **connection,
                  Error *error) {
  // Servers drop idle clients. Between exchanges there is nothing to read unless that has happened.
  bool is_live = *connection && poll(&(struct pollfd){(*connection)->fd, POLLIN, 0}, 1, 0) == 0;
  if ((is_live || connect_again(server, connection, error)) &&
      transfer(*connection, exchange, error))
    return true;
  redisFree(*connection);
  *connection = NULL;
  return false;
}

static const char *meaning_of(const char *refusal) {
  static const char *const meanings[][2] = {
      {"NOAUTH", "it needs a password"},
      {"WRONGPASS", "it refused the user or password"},
      {"ERR invalid password", "it refused the password"},
      {"ERR AUTH", "it expects no password"},
      {"ERR DB index", "it has no database of that number"},
      {"ERR max number of clients", "it has too many clients"},
      {"NOPERM", "the user lacks a permission"},
      {"OOM", "it is full"},
      {"READONLY", "it is a read-only replica"},
      {"LOADING", "it is still starting"},
      {"MISCONF", "it cannot save to its disk"},
      {"DENIED", "it is in protected mode"},
      {"MOVED", "it is part of a Redis Cluster, which gpulua does not support"},
  };
  for (size_t i = 0; i < COUNT_OF(meanings); i++)
    if (starts_with(refusal, meanings[i][0]))
      return meanings[i][1];
  return "it refused a command";
}

bool exchange_check(const Exchange *exchange, Error *error) {
  for (size_t i = 0; i < exchange->replies.count; i++)
    if (exchange->replies.items[i]->type == REDIS_REPLY_ERROR)
      return fail(meaning_of(exchange->replies.items[i]->str), error);
  return true;
}

void exchange_free(Exchange *exchange) {
  for (size_t i = 0; i < exchange->replies.count; i++)
    freeReplyObject(exchange->replies.items[i]);
  free(exchange->replies.items);
  text_free(&exchange->commands);
  *exchange = (Exchange){0};
}
