// Child processes that a script can kill, and whole messages to and from them. Each side holds one
// end of a socket, which leaves the standard streams to kernels and drivers that print.
#include "base/clock.h"
#include "base/process.h"
#include "bind/types.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MILLISECONDS 100
// A child with damaged memory may write anything, and this tells that from a message's length.
#define MESSAGE_MARK UINT64_C(0x646c696863756c67)

typedef struct {
  int socket;
  pid_t child; // 0 at the child's own end, and once the child has been reaped.
} Channel;

typedef struct {
  uint64_t mark, size;
} Header;

typedef enum {
  TRANSFER_DONE,
  TRANSFER_TIMEOUT,
  TRANSFER_ENDED,
} Transfer;

// Gives the child's wait status, which is its own if it was already ending.
static int end_child(Channel *channel) {
  int status = 0;
  if (channel->child) {
    kill(channel->child, SIGKILL);
    while (waitpid(channel->child, &status, 0) < 0 && errno == EINTR)
      continue;
  }
  channel->child = 0;
  return status;
}

static void release_channel(void *object) {
  Channel *channel = object;
  end_child(channel);
  close(channel->socket);
  free(channel);
}

static void describe_channel(const void *object, Text *out) {
  const Channel *channel = object;
  text_format(out, "to process %d", channel->child ? channel->child : getppid());
}

static Transfer transfer(lua_State *L, const Channel *channel, short direction, char *bytes,
                         size_t size, double patience) {
  Countdown limit = countdown_start(patience);
  while (size > 0) {
    ssize_t moved = direction == POLLIN
                        ? recv(channel->socket, bytes, size, MSG_DONTWAIT)
                        : send(channel->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved > 0) {
      bytes += moved;
      size -= (size_t)moved;
      limit = countdown_start(patience);
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR))
      return TRANSFER_ENDED;
    if (countdown_left(&limit) <= 0)
      return TRANSFER_TIMEOUT;
    poll(&(struct pollfd){.fd = channel->socket, .events = direction}, 1, POLL_MILLISECONDS);
    Error error = {0};
    if (!interrupt_check(&error))
      bind_raise(L, &error);
  }
  return TRANSFER_DONE;
}

static int push_failure(lua_State *L, Channel *channel, Transfer outcome) {
  int status = end_child(channel);
  lua_pushnil(L);
  lua_pushstring(L, outcome == TRANSFER_TIMEOUT ? "timeout" : "crash");
  if (WIFSIGNALED(status))
    lua_pushfstring(L, "signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
  else
    lua_pushfstring(L, "exit status %d", WEXITSTATUS(status));
  return 3;
}

static const BindType channel_type;

static int channel_send(lua_State *L) {
  Channel *channel = bind_check(L, 1, &channel_type, "self");
  size_t size = 0;
  char *bytes = (char *)bind_check_bytes(L, 2, "message", &size);
  double patience = bind_check_number(L, 3, "seconds");
  Header header = {MESSAGE_MARK, size};
  Transfer outcome = transfer(L, channel, POLLOUT, (char *)&header, sizeof header, patience);
  if (outcome == TRANSFER_DONE)
    outcome = transfer(L, channel, POLLOUT, bytes, size, patience);
  if (outcome != TRANSFER_DONE)
    return push_failure(L, channel, outcome);
  lua_pushboolean(L, true);
  return 1;
}

static int channel_receive(lua_State *L) {
  Channel *channel = bind_check(L, 1, &channel_type, "self");
  double patience = bind_check_number(L, 2, "seconds");
  Header header = {0};
  Transfer outcome = transfer(L, channel, POLLIN, (char *)&header, sizeof header, patience);
  if (outcome != TRANSFER_DONE || header.mark != MESSAGE_MARK)
    return push_failure(L, channel, outcome);
  luaL_Buffer message;
  char *bytes = luaL_buffinitsize(L, &message, header.size);
  outcome = transfer(L, channel, POLLIN, bytes, header.size, patience);
  if (outcome != TRANSFER_DONE)
    return push_failure(L, channel, outcome);
  luaL_pushresultsize(&message, header.size);
  return 1;
}

static const BindType channel_type = {
    .name = "channel",
    .methods = (const luaL_Reg[]){{"send", channel_send}, {"receive", channel_receive}, {0}},
    .release = release_channel,
    .describe = describe_channel,
};

static Channel *channel_new(int socket, pid_t child) {
  Channel *channel = mem_zeroed(sizeof *channel);
  *channel = (Channel){socket, child};
  return channel;
}

static int core_spawn(lua_State *L) {
  lua_settop(L, 1);
  Strings *words = bind_scope(L, sizeof *words, bind_free_strings);
  bind_check_strings(L, 1, "command", words);
  if (words->count == 0)
    bind_usage(L, "command must name a program");
  *LIST_ADD(words) = NULL;
  void **slot = bind_new(L, &channel_type);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    bind_fail(L, ERROR_UNAVAILABLE, "cannot make a socket: %s", strerror(errno));
  pid_t child = 0;
  // It prints on standard error, since standard output holds the parent's results.
  int failure = process_start(words->items, environ, ends[1], NULL, &child);
  close(ends[1]);
  *slot = channel_new(ends[0], failure ? 0 : child);
  if (failure)
    bind_fail(L, ERROR_UNAVAILABLE, "cannot start %s: %s", words->items[0], strerror(failure));
  return 1;
}

static int core_end_with_parent(lua_State *L) {
  (void)L;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return 0;
}

static int core_join_parent(lua_State *L) {
  struct ucred parent = {0};
  socklen_t size = sizeof parent;
  core_end_with_parent(L);
  // A parent that died before that request sends no signal.
  if (getsockopt(CHILD_DESCRIPTOR, SOL_SOCKET, SO_PEERCRED, &parent, &size) != 0 ||
      parent.pid != getppid())
    bind_fail(L, ERROR_UNAVAILABLE, "this process has no parent that waits for it");
  // A sweep may crash hundreds of times.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  fcntl(CHILD_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
  void **slot = bind_new(L, &channel_type);
  *slot = channel_new(CHILD_DESCRIPTOR, 0);
  return 1;
}

void bind_open_child(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"end_with_parent", core_end_with_parent},
      {"join_parent", core_join_parent},
      {"spawn", core_spawn},
      {NULL, NULL},
  };
  bind_register(L, &channel_type);
  bind_add_internals(L, functions);
}
