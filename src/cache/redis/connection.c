#include "cache/redis/connection.h"

#include "base/clock.h"
#include "cache/entry.h"
#include "cache/local/lock.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

// An exchange has this long, connecting included, and more only while bytes move at a fair rate.
#define TIMEOUT_SECONDS 1.0
#define MIN_BYTES_PER_SECOND 1e6
#define MAX_REPLY_BYTES (2 * ENTRY_MAX_BYTES)
#define POLL_SECONDS 0.1
#define RESOLVE_PAUSE 0.0002

static struct {
  char *host, *port, *address, *user, *password, *database;
  int socket;
  pid_t owner;     // A forked child must not speak on its parent's connection.
  double patience; // The seconds for which the exchange may still wait.
} server = {.socket = -1};

static char *percent_decode(const char *start, const char *end) {
  Text decoded = {0};
  for (; start < end; start++) {
    char byte = *start;
    if (byte == '%' && end - start > 2 && isxdigit((unsigned char)start[1]) &&
        isxdigit((unsigned char)start[2])) {
      byte = (char)strtol((char[]){start[1], start[2], '\0'}, NULL, 16);
      start += 2;
    }
    text_add_bytes(&decoded, &byte, 1);
  }
  return text_take(&decoded);
}

// As for redis-cli, a single word is a password. Gives what follows the credentials.
static const char *read_credentials(const char *text) {
  const char *at = strrchr(text, '@');
  if (!at)
    return text;
  const char *colon = memchr(text, ':', (size_t)(at - text));
  if (colon && colon > text)
    server.user = percent_decode(text, colon);
  server.password = percent_decode(colon ? colon + 1 : text, at);
  return at + 1;
}

// The digits after `mark`, if the text starts with it; otherwise NULL.
static char *read_number(const char **text, char mark) {
  if (**text != mark)
    return NULL;
  size_t size = strspn(++*text, "0123456789");
  *text += size;
  return size ? mem_substring(*text - size, size) : NULL;
}

static bool read_location(const char *text) {
  bool bracketed = *text == '[';
  text += bracketed;
  size_t size = strcspn(text, bracketed ? "]" : ":/?# ");
  server.host = mem_substring(text, size);
  text += size;
  if (size == 0 || (bracketed && *text++ != ']'))
    return false;
  server.port = read_number(&text, ':');
  server.database = read_number(&text, '/');
  if (!server.port)
    server.port = mem_string("6379");
  if (*text || strtoul(server.port, NULL, 10) > UINT16_MAX)
    return false;
  server.address = mem_format(bracketed ? "[%s]:%s" : "%s:%s", server.host, server.port);
  return true;
}

bool redis_configure(const char *url, Error *error) {
  if (starts_with(url, "rediss://") || starts_with(url, "valkeys://"))
    return FAIL(
        error, ERROR_USAGE,
        "GPULUA_REMOTE asks for TLS, which gpulua does not speak; use redis:// to a tunnel");
  return ((starts_with(url, "redis://") || starts_with(url, "valkey://")) &&
          read_location(read_credentials(strchr(url, '/') + 2))) ||
         FAIL(error, ERROR_USAGE,
              "GPULUA_REMOTE must have the form redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
}

const char *redis_address(void) {
  return server.address;
}

static bool fail(const char *cause, Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE, "%s", cause);
}

static bool has_time(Error *error) {
  if (interrupt_is_pending())
    return FAIL(error, ERROR_INTERRUPTED, "interrupted");
  return server.patience > 0 || FAIL(error, ERROR_TIMEOUT, "no answer in time");
}

// Only waiting counts, and only as much as was asked for, since on a busy machine this process may
// be the one that is held up.
static void spend_patience(double since) {
  server.patience -= fmin(clock_seconds() - since, POLL_SECONDS);
}

static bool wait_for(short events, Error *error) {
  while (has_time(error)) {
    double started = clock_seconds();
    int ready = poll(&(struct pollfd){server.socket, events, 0}, 1, (int)(POLL_SECONDS * 1e3));
    spend_patience(started);
    if (ready > 0)
      return true;
  }
  return false;
}

// The answer is kept, so the lookup may outlive its wait.
static const struct addrinfo *resolve(Error *error) {
  static const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
  static struct gaicb lookup;
  int status = 0;
  if (!lookup.ar_name) {
    lookup =
        (struct gaicb){.ar_name = server.host, .ar_service = server.port, .ar_request = &hints};
    status = getaddrinfo_a(GAI_NOWAIT, (struct gaicb *[]){&lookup}, 1, NULL);
  }
  if (status == 0)
    while ((status = gai_error(&lookup)) == EAI_INPROGRESS) {
      if (!has_time(error))
        return NULL;
      double started = clock_seconds();
      clock_sleep(RESOLVE_PAUSE);
      spend_patience(started);
    }
  if (status != 0)
    fail(gai_strerror(status), error);
  return status == 0 ? lookup.ar_result : NULL;
}

static void disconnect(void) {
  if (server.socket >= 0)
    close(server.socket);
  server.socket = -1;
}

static bool connect_to(const struct addrinfo *address, Error *error) {
  server.owner = getpid();
  server.socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (server.socket < 0 ||
      (connect(server.socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
    return fail(strerror(errno), error);
  if (!wait_for(POLLOUT, error))
    return false;
  int cause = 0;
  getsockopt(server.socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
  setsockopt(server.socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return cause == 0 || fail(strerror(cause), error);
}

// Takes what send or recv returned, and adds it to `*total`.
static bool moved(ssize_t bytes, size_t *total, Error *error) {
  if (bytes == 0)
    return fail("the server closed the connection", error);
  if (bytes < 0)
    return errno == EAGAIN || errno == EINTR || fail(strerror(errno), error);
  *total += (size_t)bytes;
  server.patience = fmin(server.patience + (double)bytes / MIN_BYTES_PER_SECOND, TIMEOUT_SECONDS);
  return true;
}

static bool send_commands(const Text *commands, Error *error) {
  for (size_t sent = 0; sent < commands->size;)
    if (!wait_for(POLLOUT, error) ||
        !moved(send(server.socket, commands->data + sent, commands->size - sent, MSG_NOSIGNAL),
               &sent, error))
      return false;
  return true;
}

static bool receive_replies(Exchange *exchange, redisReader *reader, Error *error) {
  char chunk[1 << 16];
  for (size_t received = 0; exchange->replies.count < exchange->count;) {
    void *reply = NULL;
    if (redisReaderGetReply(reader, &reply) != REDIS_OK || received > MAX_REPLY_BYTES)
      return fail("it does not answer like a Redis server", error);
    if (reply) {
      *LIST_ADD(&exchange->replies) = reply;
      continue;
    }
    size_t before = received;
    if (!wait_for(POLLIN, error) ||
        !moved(recv(server.socket, chunk, sizeof chunk, 0), &received, error))
      return false;
    redisReaderFeed(reader, chunk, received - before);
  }
  return true;
}

static bool transfer(Exchange *exchange, Error *error) {
  redisReader *reader = redisReaderCreate();
  bool ok = send_commands(&exchange->commands, error) && receive_replies(exchange, reader, error);
  redisReaderFree(reader);
  return ok;
}

static bool log_in(Error *error) {
  Exchange greeting = {0};
  if (server.user)
    exchange_add(&greeting, "AUTH %s %s", server.user, server.password);
  else if (server.password)
    exchange_add(&greeting, "AUTH %s", server.password);
  if (server.database)
    exchange_add(&greeting, "SELECT %s", server.database);
  bool ok = transfer(&greeting, error) && exchange_check(&greeting, error);
  exchange_free(&greeting);
  return ok;
}

// Servers drop idle clients. Between exchanges there is nothing to read unless that has happened.
static bool is_connected(void) {
  return server.socket >= 0 && server.owner == getpid() &&
         poll(&(struct pollfd){server.socket, POLLIN, 0}, 1, 0) == 0;
}

static bool connect_again(Error *error) {
  for (const struct addrinfo *address = resolve(error); address; address = address->ai_next) {
    disconnect();
    if (connect_to(address, error)) {
      error_free(error);
      return log_in(error);
    }
  }
  return false;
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

bool exchange_run(Exchange *exchange, Error *error) {
  server.patience = TIMEOUT_SECONDS;
  bool ok = (is_connected() || connect_again(error)) && transfer(exchange, error);
  if (!ok)
    disconnect();
  return ok;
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
