// The entry point of `require "gpulua"`, in the executable and in a stock interpreter alike.
#ifndef GPULUA_BIND_MODULE_H
#define GPULUA_BIND_MODULE_H

#include <lua.h>

__attribute__((visibility("default"))) int luaopen_gpulua(lua_State *L);

#endif
