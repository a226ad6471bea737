// The gpulua executable: a Lua state with the module built in. lua/gpulua/cli.lua does the rest.
#include "bind/module.h"
#include "host/host.h"

#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int open_host(lua_State *L) {
  lua_newtable(L);
  host_open_interrupt(L);
  host_open_editor(L);
  host_open_application(L);
  return 1;
}

static int run(lua_State *L) {
  char **argv = lua_touserdata(L, 1);
  luaL_openlibs(L);
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  luaL_requiref(L, "gpulua.host", open_host, 0);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "gpulua.cli");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, "main");
  lua_newtable(L);
  for (int i = 0; argv[i]; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

// Results that never reached a full disk are a failure, also after os.exit.
static void check_output(int status, void *unused) {
  (void)unused;
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
    fputs("gpulua: cannot write to standard output\n", stderr);
    (void)fflush(NULL);
    _exit(EXIT_FAILURE);
  }
}

static void do_nothing(int number) {
  (void)number;
}

int main(int argc, char **argv) {
  (void)argc;
  on_exit(check_output, NULL);
  // A write past `ulimit -f` then fails like any other. Children would inherit SIG_IGN.
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
  lua_State *L = luaL_newstate();
  if (!L) {
    fputs("gpulua: not enough memory\n", stderr);
    return EXIT_FAILURE;
  }
  int status = EXIT_FAILURE;
  lua_pushcfunction(L, run);
  lua_pushlightuserdata(L, argv);
  if (lua_pcall(L, 1, 1, 0) == LUA_OK)
    status = (int)lua_tointeger(L, -1);
  else
    fprintf(stderr, "gpulua: %s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return status;
}
