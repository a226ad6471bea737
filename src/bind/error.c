// What scripts can do with an error's table.
#include "bind/types.h"

#include <string.h>

static const char *string_field(lua_State *L, const char *key) {
  return bind_field(L, 1, key) && lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
}

// Pushes a line for each further violation. A compiler's further errors are in its log.
static const char *push_others(lua_State *L) {
  int others = bind_field(L, 1, "others") && lua_istable(L, -1) ? lua_gettop(L) : 0;
  lua_pushliteral(L, "");
  for (lua_Integer i = 1; others && lua_rawgeti(L, others, i) == LUA_TTABLE; i++) {
    bool has_text = bind_field(L, -1, "message") && lua_type(L, -1) == LUA_TSTRING;
    const char *message = has_text ? lua_tostring(L, -1) : "";
    size_t size = strcspn(message, "\n");
    if (size > 0 && message[size - 1] == ':')
      size--;
    lua_pushvalue(L, others + 1);
    lua_pushliteral(L, "\nAlso ");
    lua_pushlstring(L, message, size);
    lua_concat(L, 3);
    lua_replace(L, others + 1);
    lua_settop(L, others + 1);
  }
  return others ? lua_tostring(L, others + 1) : "";
}

static int error_tostring(lua_State *L) {
  bind_check_table(L, 1, "an error");
  const char *kind = string_field(L, "kind");
  const char *message = string_field(L, "message");
  const char *log = string_field(L, "log");
  size_t log_size = strlen(log);
  while (log_size > 0 && log[log_size - 1] == '\n')
    log_size--;
  lua_pushlstring(L, log, log_size);
  log = lua_tostring(L, -1);
  bool log_adds = !strstr(message, log);
  const char *others = log_size > 0 ? "" : push_others(L);
  const char *whole = lua_pushfstring(L, "%s error: %s%s%s%s", kind, message, others,
                                      log_adds ? "\n" : "", log_adds ? log : "");
  bind_push_owned(L, printable(whole, strlen(whole)));
  return 1;
}

static int error_concat(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  luaL_tolstring(L, 2, NULL);
  lua_concat(L, 2);
  return 1;
}

static int new_error(lua_State *L) {
  lua_settop(L, 3);
  lua_newtable(L);
  if (!lua_isnil(L, 3)) {
    bind_check_table(L, 3, "an error's fields");
    for (lua_pushnil(L); lua_next(L, 3); lua_rawset(L, 4)) {
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
    }
  }
  bind_set_string(L, "kind", bind_check_string(L, 1, "an error's kind"));
  size_t size;
  bind_check_bytes(L, 2, "an error's message", &size);
  lua_pushvalue(L, 2);
  lua_setfield(L, 4, "message");
  luaL_setmetatable(L, ERROR_METATABLE);
  return 1;
}

static int is_error(lua_State *L) {
  lua_settop(L, 1);
  luaL_getmetatable(L, ERROR_METATABLE);
  lua_pushboolean(L, lua_getmetatable(L, 1) && lua_rawequal(L, -1, -2));
  return 1;
}

void bind_open_error(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__tostring", error_tostring}, {"__concat", error_concat}, {0}};
  static const luaL_Reg internals[] = {{"new_error", new_error}, {"is_error", is_error}, {0}};
  luaL_newmetatable(L, ERROR_METATABLE);
  luaL_setfuncs(L, metamethods, 0);
  bind_add_internals(L, internals);
}
