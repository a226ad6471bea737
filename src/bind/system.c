// The few facilities of a process that Lua's own library lacks. All go into "gpulua.core".
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/save.h"
#include "base/threads.h"
#include "bind/types.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_COLUMNS 80
#define SLEEP_SLICE_SECONDS 0.1

static Session *session;

static void print_warning(const char *message, void *unused) {
  (void)unused;
  char *shown = printable(message, strlen(message));
  sigset_t before = file_hold_signals();
  fprintf(stderr, "gpulua: warning: %s\n", shown);
  file_release_signals(&before);
  free(shown);
}

static void start_session(void) {
  session = session_new(print_warning, NULL);
}

Session *bind_session(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_session);
  return session;
}

static int system_clock(lua_State *L) {
  lua_pushnumber(L, clock_seconds());
  return 1;
}

static int system_interrupt_check(lua_State *L) {
  Error error = {0};
  if (!interrupt_check(&error))
    bind_raise(L, &error);
  return 0;
}

static int system_sleep(lua_State *L) {
  double left = bind_check_number(L, 1, "seconds");
  double end = clock_seconds() + left;
  while (left > 0) {
    clock_sleep(fmin(left, SLEEP_SLICE_SECONDS));
    system_interrupt_check(L);
    left = end - clock_seconds();
  }
  return 0;
}

static int system_isatty(lua_State *L) {
  const luaL_Stream *stream = luaL_testudata(L, 1, LUA_FILEHANDLE);
  if (!stream)
    bind_type_error(L, 1, "file", "a file");
  lua_pushboolean(L, stream->closef && isatty(fileno(stream->f)));
  return 1;
}

static int system_terminal_width(lua_State *L) {
  struct winsize size = {0};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  lua_pushinteger(L, size.ws_col ? size.ws_col : DEFAULT_COLUMNS);
  return 1;
}

static int system_cores(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)thread_cores());
  return 1;
}

static int system_pid(lua_State *L) {
  lua_pushinteger(L, getpid());
  return 1;
}

static int system_setenv(lua_State *L) {
  const char *name = bind_check_string(L, 1, "name");
  int status =
      lua_isnoneornil(L, 2) ? unsetenv(name) : setenv(name, bind_check_string(L, 2, "value"), 1);
  if (status != 0)
    bind_usage(L, "cannot set the variable '%s': %s", name, strerror(errno));
  return 0;
}

static int system_save(lua_State *L) {
  const char *path = bind_check_string(L, 1, "the path");
  size_t size;
  const char *bytes = bind_check_bytes(L, 2, "the bytes", &size);
  return luaL_fileresult(L, save_file(path, bytes, size), path);
}

static int system_append(lua_State *L) {
  const char *path = bind_check_string(L, 1, "the path");
  size_t size;
  const char *bytes = bind_check_bytes(L, 2, "the bytes", &size);
  int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  bool ok = descriptor >= 0 && file_write_all(descriptor, bytes, size);
  return luaL_fileresult(L, descriptor >= 0 && close(descriptor) == 0 && ok, path);
}

static int system_printable(lua_State *L) {
  size_t size;
  const char *bytes = bind_check_bytes(L, 1, "the text", &size);
  bind_push_owned(L, printable(bytes, size));
  return 1;
}

void bind_open_system(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"append", system_append},
      {"clock", system_clock},
      {"cores", system_cores},
      {"interrupt_check", system_interrupt_check},
      {"isatty", system_isatty},
      {"pid", system_pid},
      {"printable", system_printable},
      {"save", system_save},
      {"setenv", system_setenv},
      {"sleep", system_sleep},
      {"terminal_width", system_terminal_width},
      {NULL, NULL},
  };
  bind_push_core(L);
  luaL_setfuncs(L, functions, 0);
  lua_pushfstring(L, "%s/gpulua", install_directory());
  lua_setfield(L, -2, "executable");
  lua_pop(L, 1);
}
