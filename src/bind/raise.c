// Turns an Error into the table that scripts catch.
#include "bind/bind.h"

static void free_error(void *error) {
  error_free(error);
}

static void push_one(lua_State *L, const Error *error) {
  lua_createtable(L, 0, 4);
  bind_set_string(L, "kind", error_kind_name(error->kind));
  bind_set_string(L, "message", error->message);
  bind_set_string(L, "rule", error->rule);
  bind_set_string(L, "option", error->option);
  bind_set_string(L, "file", error->file);
  bind_set_string(L, "log", error->log);
  bind_set_string(L, "code", error->code);
  if (error->line > 0)
    bind_set_integer(L, "line", error->line);
  luaL_setmetatable(L, ERROR_METATABLE);
}

static int make_table(lua_State *L) {
  Error *given = lua_touserdata(L, 1);
  Error *error = bind_scope(L, sizeof *error, free_error);
  error_move(error, given);
  push_one(L, error);
  if (error->others.count == 0)
    return 1;
  lua_newtable(L);
  for (size_t i = 0; i < error->others.count; i++) {
    push_one(L, &error->others.items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "others");
  return 1;
}

void bind_push_error(lua_State *L, Error *error) {
  luaL_checkstack(L, 2, NULL);
  lua_pushcfunction(L, make_table);
  lua_pushlightuserdata(L, error);
  lua_call(L, 1, 1);
}

void bind_push_message(lua_State *L, Error *error) {
  bind_push_error(L, error);
  lua_getfield(L, -1, "message");
  lua_remove(L, -2);
}

void bind_raise(lua_State *L, Error *error) {
  bind_push_error(L, error);
  lua_error(L);
  abort();
}

void bind_fail(lua_State *L, ErrorKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Error error = {.kind = kind, .message = mem_vformat(format, arguments)};
  va_end(arguments);
  bind_raise(L, &error);
}
