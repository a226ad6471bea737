// The userdata that stands for a C object, and its metatable.
#include "bind/bind.h"

#include <string.h>

const char bind_handle_mark;
_Atomic size_t bind_handles_ended;

// Lua counts garbage that has a finalizer as live when it plans its next cycle. Left alone, a loop
// that makes only such objects is collected ever more rarely, and grows without bound.
static void hasten_collector(lua_State *L) {
  enum {
    BATCH = 16,
    BYTES_EACH = 256
  };
  static _Thread_local unsigned made;
  if (++made % BATCH == 0)
    bind_account(L, BATCH * BYTES_EACH);
}

void **bind_new(lua_State *L, const BindType *type) {
  hasten_collector(L);
  BindHandle *handle = lua_newuserdatauv(L, sizeof *handle, 1);
  *handle = (BindHandle){.type = type, .mark = &bind_handle_mark};
  lua_rawgetp(L, LUA_REGISTRYINDEX, type);
  lua_setmetatable(L, -2);
  return &handle->object;
}

void *bind_peek(lua_State *L, int index, const BindType *type) {
  const BindHandle *handle = bind_to_handle(L, index);
  if (!handle || handle->type != type)
    return NULL;
  if (!handle->object)
    bind_fail(L, ERROR_CLOSED, "the %s is closed", type->name);
  return handle->object;
}

void *bind_test(lua_State *L, int index, const BindType *type) {
  void *object = bind_peek(L, index, type);
  if (object && type->prepare)
    type->prepare(L, object);
  return object;
}

static _Noreturn void wrong_type(lua_State *L, int index, const BindType *type, const char *what) {
  bind_usage(L, "%s must be %s %s, not %s%s", what, strchr("aeiou", type->name[0]) ? "an" : "a",
             type->name, bind_type_name(L, index),
             strcmp(what, "self") == 0 ? "; call its methods with ':'" : "");
}

void *bind_check(lua_State *L, int index, const BindType *type, const char *what) {
  void *object = bind_test(L, index, type);
  if (!object)
    wrong_type(L, index, type, what);
  return object;
}

const char *bind_type_name(lua_State *L, int index) {
  const BindHandle *handle = bind_to_handle(L, index);
  return handle ? handle->type->name : lua_isnone(L, index) ? "nil" : luaL_typename(L, index);
}

// Each of the functions below has its type as its first upvalue. The handle may be closed.
static BindHandle *check_self(lua_State *L) {
  const BindType *type = lua_touserdata(L, lua_upvalueindex(1));
  BindHandle *handle = bind_to_handle(L, 1);
  if (!handle || handle->type != type)
    wrong_type(L, 1, type, "self");
  return handle;
}

// Undoes freeze_fields, so that a field of a closed handle raises.
static void thaw_fields(lua_State *L, const BindType *type) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, type);
  lua_setmetatable(L, 1);
}

static int handle_collect(lua_State *L) {
  BindHandle *handle = check_self(L);
  void *object = handle->object ? handle->object : handle->deferred;
  handle->object = handle->deferred = NULL;
  bind_handles_ended++;
  if (object)
    handle->type->release(object);
  return 0;
}

// Any allocation can run a script's finalizer, perhaps in the middle of a call that is using the
// object. So what a finalizer closes is released only with its handle, which that call holds.
static int handle_close(lua_State *L) {
  bool in_finalizer = lua_gc(L, LUA_GCISRUNNING) < 0;
  BindHandle *handle = check_self(L);
  thaw_fields(L, handle->type);
  if (!in_finalizer)
    return handle_collect(L);
  if (handle->object)
    handle->deferred = handle->object;
  handle->object = NULL;
  bind_handles_ended++;
  return 0;
}

static int handle_tostring(lua_State *L) {
  const BindHandle *handle = check_self(L);
  Text *text = bind_scope(L, sizeof *text, bind_free_text);
  text_format(text, "%s ", handle->type->name);
  if (!handle->object)
    text_add(text, "(closed)");
  else if (handle->type->describe)
    handle->type->describe(handle->object, text);
  else
    text_format(text, "%p", handle->object);
  bind_push_owned(L, printable(text->data, text->size));
  return 1;
}

enum {
  UPVALUE_METHODS = 2,
  UPVALUE_FIELDS,
  UPVALUE_ELEMENTS,
};

// Gives the handle a metatable of its own, in which Lua finds fields and methods without calling C.
static void freeze_fields(lua_State *L, const BindType *type) {
  const BindHandle *handle = check_self(L);
  if (!handle->object)
    return;
  lua_createtable(L, 0, 8);
  int frozen = lua_gettop(L);
  lua_rawgetp(L, LUA_REGISTRYINDEX, type);
  for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, frozen)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  lua_newtable(L);
  for (const luaL_Reg *field = type->fields; field->name; field++) {
    lua_getfield(L, 1, field->name);
    lua_setfield(L, -2, field->name);
  }
  lua_createtable(L, 0, 1);
  lua_pushvalue(L, lua_upvalueindex(UPVALUE_METHODS));
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_setfield(L, frozen, "__index");
  lua_settop(L, frozen);
  // A finalizer may have closed it meanwhile.
  if (handle->object)
    lua_setmetatable(L, 1);
  lua_settop(L, frozen - 1);
}

static int handle_index(lua_State *L) {
  lua_settop(L, 2);
  if (lua_type(L, 2) != LUA_TSTRING) {
    lua_CFunction element = lua_tocfunction(L, lua_upvalueindex(UPVALUE_ELEMENTS));
    return element ? element(L) : 0;
  }
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(UPVALUE_METHODS)) != LUA_TNIL) {
    const BindType *type = lua_touserdata(L, lua_upvalueindex(1));
    if (type->has_fixed_fields)
      freeze_fields(L, type);
    return 1;
  }
  lua_copy(L, 2, 3);
  lua_rawget(L, lua_upvalueindex(UPVALUE_FIELDS));
  lua_CFunction field = lua_tocfunction(L, -1);
  lua_settop(L, 2);
  return field ? field(L) : 0;
}

static int handle_newindex(lua_State *L) {
  bind_usage(L, "the fields of this %s cannot be set", check_self(L)->type->name);
}

static void set_closure(lua_State *L, int table, const char *name, const BindType *type,
                        lua_CFunction function) {
  lua_pushlightuserdata(L, (void *)type);
  lua_pushcclosure(L, function, 1);
  lua_setfield(L, table, name);
}

static void push_functions(lua_State *L, const luaL_Reg *functions) {
  lua_newtable(L);
  if (functions)
    luaL_setfuncs(L, functions, 0);
}

// Pushes `classes[name]` of "gpulua.core".
static void push_class(lua_State *L, const BindType *type) {
  bind_push_core(L);
  luaL_getsubtable(L, -1, "classes");
  luaL_getsubtable(L, -1, type->name);
  lua_rotate(L, -3, 1);
  lua_pop(L, 2);
}

static void publish_class(lua_State *L, const BindType *type, int methods) {
  push_class(L, type);
  lua_pushvalue(L, methods);
  lua_setfield(L, -2, "methods");
  lua_newtable(L);
  for (int i = 0; type->fields && type->fields[i].name; i++) {
    lua_pushstring(L, type->fields[i].name);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "fields");
  lua_pop(L, 1);
}

void bind_register(lua_State *L, const BindType *type) {
  push_functions(L, type->metamethods);
  int metatable = lua_gettop(L);
  set_closure(L, metatable, "__gc", type, handle_collect);
  set_closure(L, metatable, "__close", type, handle_close);
  set_closure(L, metatable, "__tostring", type, handle_tostring);
  if (lua_getfield(L, metatable, "__newindex") == LUA_TNIL)
    set_closure(L, metatable, "__newindex", type, handle_newindex);
  lua_pop(L, 1);
  lua_pushfstring(L, "gpulua.%s", type->name);
  lua_setfield(L, metatable, "__name");

  lua_pushlightuserdata(L, (void *)type);
  push_functions(L, type->methods);
  set_closure(L, lua_gettop(L), "close", type, handle_close);
  publish_class(L, type, lua_gettop(L));
  push_functions(L, type->fields);
  lua_getfield(L, metatable, "__index");
  lua_pushcclosure(L, handle_index, UPVALUE_ELEMENTS);
  lua_setfield(L, metatable, "__index");
  lua_rawsetp(L, LUA_REGISTRYINDEX, type);
}

void bind_add_methods(lua_State *L, const BindType *type, const luaL_Reg *methods) {
  push_class(L, type);
  lua_getfield(L, -1, "methods");
  luaL_setfuncs(L, methods, 0);
  lua_pop(L, 2);
}
