// Whether a caller uses a function's result. Lua knows, and has no call that tells; so this reads
// its record of the running call, after probe calls have shown that the record is laid out as in
// Lua 5.4's lstate.h.
#include "bind/launch/launch.h"

#include <stdatomic.h>

typedef struct {
  void *function, *top, *previous, *next;
  void *state[3];
  int transfer;
  short results_wanted;
} CallRecord;

static atomic_bool layout_is_known;

static int results_wanted(lua_State *L) {
  lua_Debug call;
  short wanted = LUA_MULTRET;
  if (lua_getstack(L, 0, &call))
    memcpy(&wanted, (const char *)call.i_ci + offsetof(CallRecord, results_wanted), sizeof wanted);
  return wanted;
}

static int probe(lua_State *L) {
  *(int *)lua_touserdata(L, 1) = results_wanted(L);
  return 0;
}

void bind_probe_results(lua_State *L) {
  static const int counts[] = {3, 0, LUA_MULTRET, 1};
  int top = lua_gettop(L);
  bool agrees = true;
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    int seen = 0;
    lua_pushcfunction(L, probe);
    lua_pushlightuserdata(L, &seen);
    lua_call(L, 1, counts[i]);
    lua_settop(L, top);
    agrees = agrees && seen == counts[i];
  }
  layout_is_known = agrees;
}

HOT bool bind_result_is_used(lua_State *L) {
  return !layout_is_known || results_wanted(L) != 0;
}
