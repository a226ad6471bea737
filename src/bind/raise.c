// Turns an Error into the table that scripts catch.
#include "bind/bind.h"

static void free_error(void *error) {
  error_free(error);
}

static int make_table(lua_State *L) {
  Error *given = lua_touserdata(L, 1);
  Error *error = bind_scope(L, sizeof *error, free_error);
  error_move(error, given);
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
