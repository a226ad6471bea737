// Ctrl-C. The first one raises an `interrupted` error, from a wait in C or from a hook in Lua code,
// whichever sees it first. If the script goes on regardless, the second ends the process.
#include "base/clock.h"
#include "bind/bind.h"
#include "host/host.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

// Closing a queue waits for its kernels, which may be the very thing that is being interrupted.
#define GRACE_SECONDS 2

static lua_State *volatile main_thread;
static bool was_interrupted;

static void raise_if_pending(lua_State *L, lua_Debug *frame) {
  (void)frame;
  lua_sethook(L, NULL, 0, 0);
  Error error = {0};
  if (!interrupt_check(&error))
    bind_raise(L, &error);
}

static void on_interrupt(int number) {
  (void)number;
  interrupt_request();
  // Lua allows this one call in a signal handler.
  if (main_thread)
    lua_sethook(main_thread, raise_if_pending, LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static int catch_interrupt(lua_State *L) {
  (void)L;
  // Without SA_RESTART, a blocked read returns, so that the hook can run.
  struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  return 0;
}

static int release_interrupt(lua_State *L) {
  (void)L;
  signal(SIGINT, SIG_DFL);
  return 0;
}

// A shell stops its own script only if the child died of the signal; a status of 130 is not enough.
static void die_of_interrupt(int number) {
  (void)number;
  signal(SIGINT, SIG_DFL);
  raise(SIGINT);
}

static void after_other_exit_handlers(void) {
  if (was_interrupted) {
    fflush(NULL);
    die_of_interrupt(SIGINT);
  }
}

static int end_as_interrupted(lua_State *L) {
  (void)L;
  was_interrupted = true;
  fflush(NULL);
  signal(SIGALRM, die_of_interrupt);
  alarm(GRACE_SECONDS);
  return 0;
}

static int forget_state(lua_State *L) {
  (void)L;
  main_thread = NULL;
  return 0;
}

void host_open_interrupt(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"catch_interrupt", catch_interrupt},
      {"end_as_interrupted", end_as_interrupted},
      {"release_interrupt", release_interrupt},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);

  // os.exit can close the state too, so its finalizer is the one sure place to let go of it.
  lua_newuserdatauv(L, 0, 0);
  lua_newtable(L);
  lua_pushcfunction(L, forget_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  luaL_ref(L, LUA_REGISTRYINDEX);

  main_thread = L;
  atexit(after_other_exit_handlers);
  catch_interrupt(L);
}
