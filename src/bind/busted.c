// Lets a spec under a stock busted require "gpulua.busted" before "gpulua". Lua then looks for this
// function in gpulua.so.
#include "bind/module.h"

#include <lauxlib.h>

__attribute__((visibility("default"))) int luaopen_gpulua_busted(lua_State *L);

int luaopen_gpulua_busted(lua_State *L) {
  // This installs the searcher for the embedded modules, which comes before Lua's own.
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "gpulua.busted");
  lua_call(L, 1, 1);
  return 1;
}
