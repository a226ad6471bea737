// The entry point of `require "gpulua"`, in the executable and in a stock interpreter alike.
#pragma once

#include <lua.h>

__attribute__((visibility("default"))) int luaopen_gpulua(lua_State *L);
// Lua finds this if a spec under a stock busted requires "gpulua.busted" before "gpulua".
__attribute__((visibility("default"))) int luaopen_gpulua_busted(lua_State *L);
