// Opens `gpulua` and "gpulua.core", and lets `require` find the embedded Lua layer.
#include "bind/module.h"

#include "base/embedded.h"
#include "bind/types.h"

#include <string.h>

static bool load_embedded(lua_State *L, const char *path) {
  const EmbeddedFile *file = embedded_find(embedded_lua, path);
  if (!file || !file->is_module)
    return false;
  if (luaL_loadbufferx(L, file->bytes, file->size, path, "b") != LUA_OK)
    lua_error(L);
  return true;
}

static int search_embedded(lua_State *L) {
  const char *stem = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
  return load_embedded(L, lua_pushfstring(L, "%s.lua", stem)) ||
         load_embedded(L, lua_pushfstring(L, "%s/init.lua", stem));
}

// It goes second, after package.preload, so that no file on package.path hides a part of gpulua.
static void install_searcher(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  luaL_getsubtable(L, -1, "package");
  // Once busted has forgotten the module, the searcher must not answer for it with init.lua alone.
  luaL_getsubtable(L, -1, "preload");
  lua_pushcfunction(L, luaopen_gpulua);
  lua_setfield(L, -2, "gpulua");
  lua_pop(L, 1);
  luaL_getsubtable(L, -1, "searchers");
  for (lua_Integer i = luaL_len(L, -1); i >= 2; i--) {
    lua_rawgeti(L, -1, i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_pushcfunction(L, search_embedded);
  lua_rawseti(L, -2, 2);
  lua_pop(L, 3);
}

// A path under lua/ starts with "gpulua/", and any other is under kernels/.
static int embedded(lua_State *L) {
  const char *path = bind_check_string(L, 1, "the path");
  const EmbeddedFile *file =
      embedded_find(starts_with(path, "gpulua/") ? embedded_lua : embedded_kernels, path);
  if (!file)
    return 0;
  lua_pushlstring(L, file->bytes, file->size);
  return 1;
}

static int embedded_paths(lua_State *L) {
  lua_newtable(L);
  for (int i = 0; embedded_lua[i].path; i++) {
    lua_pushstring(L, embedded_lua[i].path);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int type_of(lua_State *L) {
  lua_pushstring(L, bind_type_name(L, 1));
  return 1;
}

static int check_keys(lua_State *L) {
  const char *what = bind_check_string(L, 2, "the table's name");
  size_t count = bind_check_list(L, 3, "the keys");
  const char **keys = lua_newuserdatauv(L, (count + 1) * sizeof(const char *), 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 3, (lua_Integer)i + 1);
    keys[i] = bind_check_string(L, -1, "a key");
    lua_pop(L, 1);
  }
  keys[count] = NULL;
  bind_check_keys(L, 1, what, keys);
  return 0;
}

static void open_core(lua_State *L) {
  static const luaL_Reg internals[] = {{"embedded", embedded},
                                       {"embedded_paths", embedded_paths},
                                       {"type", type_of},
                                       {"check_keys", check_keys},
                                       {0}};
#define PART(name) bind_open_##name,
  static void (*const parts[])(lua_State *) = {BIND_PARTS(PART)};
  bind_push_core(L);
  luaL_setfuncs(L, internals, 0);
  luaL_getsubtable(L, -1, "public");
  bind_set_string(L, "version", GPULUA_VERSION);
  int top = lua_gettop(L);
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    parts[i](L);
    lua_settop(L, top);
  }
  install_searcher(L);
}

int luaopen_gpulua(lua_State *L) {
  luaL_checkversion(L);
  // busted forgets the modules that a spec file loaded, but live objects keep their metatables, so
  // a second `require` must give the same module.
  static const char opened;
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  int loaded = lua_gettop(L);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &opened) == LUA_TTABLE) {
    lua_pushvalue(L, -1);
    lua_setfield(L, loaded, "gpulua.core");
    lua_getfield(L, -1, "public");
    return 1;
  }
  open_core(L);
  load_embedded(L, "gpulua/init.lua");
  lua_call(L, 0, 1);
  bind_push_core(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &opened);
  return 1;
}

int luaopen_gpulua_busted(lua_State *L) {
  // This installs the searcher for the embedded modules, which comes before Lua's own.
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "gpulua.busted");
  lua_call(L, 1, 1);
  return 1;
}
