#include "cache/redis/connection.h"

#include "base/clock.h"
#include "cache/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

// An exchange has this long, and more only while bytes move at a fair rate.
#define TIMEOUT_SECONDS 1.0
#define MIN_BYTES_PER_SECOND 1e6
#define MAX_REPLY_BYTES (2 * ENTRY_MAX_BYTES)
#define POLL_SECONDS 0.1
#define RESOLVER_PAUSES 2000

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

// hiredis would wait for the resolver without limit. The lookup is kept, since it may outlive this.
static const struct addrinfo *resolve(const char *host, Link *link, Error *error) {
  static const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
  int status = 0;
  if (!link->lookup) {
    link->lookup = mem_zeroed(sizeof *link->lookup);
    *link->lookup = (struct gaicb){.ar_name = mem_string(host), .ar_request = &hints};
    status = getaddrinfo_a(GAI_NOWAIT, &link->lookup, 1, NULL);
  }
  for (int left = RESOLVER_PAUSES; status == 0 && gai_error(link->lookup) == EAI_INPROGRESS &&
                                   left > 0 && !interrupt_is_pending();
       left--)
    clock_sleep(TIMEOUT_SECONDS / RESOLVER_PAUSES);
  if (status == 0 && (status = gai_error(link->lookup)) == 0)
    return link->lookup->ar_result;
  error_format(error, interrupt_is_pending() ? ERROR_INTERRUPTED : ERROR_UNAVAILABLE, "%s",
               status == EAI_INPROGRESS ? "no answer in time" : gai_strerror(status));
  return NULL;
}

static bool connect_again(const Server *server, Link *link, Error *error) {
  const struct addrinfo *address = resolve(server->host, link, error);
  for (double patience = TIMEOUT_SECONDS; address; address = address->ai_next) {
    char host[NI_MAXHOST] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    redisFree(link->redis);
    link->redis = redisConnectNonBlock(host, server->port);
    int cause = ENETUNREACH, socket = link->redis && !link->redis->err ? link->redis->fd : -1;
    if (socket >= 0 && !wait_for(socket, POLLOUT, &patience, error))
      return false;
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (socket >= 0 && cause == 0)
      break;
    fail(strerror(cause), error);
  }
  if (!address)
    return false;
  error_free(error);
  fcntl(link->redis->fd, F_SETFD, FD_CLOEXEC);
  Exchange greeting = {0};
  if (server->user)
    exchange_add(&greeting, "AUTH %s %s", server->user, server->password);
  else if (server->password)
    exchange_add(&greeting, "AUTH %s", server->password);
  if (server->database)
    exchange_add(&greeting, "SELECT %s", server->database);
  bool ok = transfer(link->redis, &greeting, error) && exchange_check(&greeting, error);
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

bool exchange_run(Exchange *exchange, const Server *server, Link *link, Error *error) {
  // Servers drop idle clients. Between exchanges there is nothing to read unless that has happened.
  bool is_live = link->redis && poll(&(struct pollfd){link->redis->fd, POLLIN, 0}, 1, 0) == 0;
  bool is_connected = is_live || connect_again(server, link, error);
  if (is_connected && transfer(link->redis, exchange, error))
    return true;
  exchange->is_dropped = is_connected && error->kind == ERROR_UNAVAILABLE;
  // The name is looked up again too, since the server may come back at another address.
  link_free(link);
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

void link_free(Link *link) {
  redisFree(link->redis);
  link->redis = NULL;
  if (link->lookup && gai_error(link->lookup) != EAI_INPROGRESS) {
    freeaddrinfo(link->lookup->ar_result);
    free((void *)link->lookup->ar_name);
    free(link->lookup);
    link->lookup = NULL;
  }
}
