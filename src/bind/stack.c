// Plain values on their way to Lua, and scopes. Nothing here raises an error of its own.
#include "bind/bind.h"

#include <limits.h>
#include <string.h>

void bind_push_core(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  luaL_getsubtable(L, -1, "gpulua.core");
  lua_remove(L, -2);
}

void bind_add_internals(lua_State *L, const luaL_Reg *functions) {
  bind_push_core(L);
  luaL_setfuncs(L, functions, 0);
  lua_pop(L, 1);
}

typedef struct {
  void (*cleanup)(void *);
  void *padding; // Keeps the bytes aligned for any type.
  char bytes[];
} Scope;

static int scope_close(lua_State *L) {
  Scope *scope = lua_touserdata(L, 1);
  void (*cleanup)(void *) = scope->cleanup;
  scope->cleanup = NULL;
  if (cleanup)
    cleanup(scope->bytes);
  return 0;
}

void *bind_scope(lua_State *L, size_t size, void (*cleanup)(void *)) {
  // A coroutine that fails is never unwound, so the collector must be able to clean up too.
  static const luaL_Reg metamethods[] = {{"__close", scope_close}, {"__gc", scope_close}, {0}};
  Scope *scope = lua_newuserdatauv(L, sizeof *scope + size, 0);
  memset(scope, 0, sizeof *scope + size);
  if (luaL_newmetatable(L, "gpulua.scope"))
    luaL_setfuncs(L, metamethods, 0);
  lua_setmetatable(L, -2);
  scope->cleanup = cleanup;
  lua_toclose(L, -1);
  return scope->bytes;
}

void bind_free_text(void *text) {
  text_free(text);
}

void bind_free_strings(void *strings) {
  strings_free(strings);
}

void bind_account(lua_State *L, size_t bytes) {
  size_t kilobytes = bytes / 1024;
  if (kilobytes > 0 && lua_gc(L, LUA_GCISRUNNING) == 1)
    lua_gc(L, LUA_GCSTEP, kilobytes < INT_MAX ? (int)kilobytes : INT_MAX);
}

bool bind_field(lua_State *L, int index, const char *key) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushstring(L, key);
  if (lua_rawget(L, index) != LUA_TNIL)
    return true;
  lua_pop(L, 1);
  return false;
}

void bind_push_owned(lua_State *L, char *string) {
  lua_pushstring(L, string);
  free(string);
}

void bind_push_strings(lua_State *L, const Strings *strings) {
  lua_createtable(L, (int)strings->count, 0);
  for (size_t i = 0; i < strings->count; i++) {
    lua_pushstring(L, strings->items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

void bind_push_pairs(lua_State *L, const Pairs *pairs) {
  lua_createtable(L, 0, (int)pairs->count);
  for (size_t i = 0; i < pairs->count; i++)
    bind_set_string(L, pairs->items[i].name, pairs->items[i].value);
}

void bind_set_string(lua_State *L, const char *key, const char *value) {
  if (value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
  }
}

void bind_set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

void bind_set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

void bind_set_boolean(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}
