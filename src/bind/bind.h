// What every binding shares: handles, errors and argument tables.
//
// A raised error unwinds the C stack, so nothing may be owned by a C local across a call that can
// raise. Make the handle or a scope first, then acquire the resource into it.
#pragma once

#include "base/error.h"

#include <lauxlib.h>
#include <lua.h>

// A Lua type whose userdata holds one pointer, which is NULL once closed.
typedef struct {
  const char *name; // "buffer"
  const luaL_Reg *methods;
  // Read-only fields. Each is called with the object and the field's name.
  const luaL_Reg *fields;
  // Other metamethods, such as __len. An __index among them gets the keys that are not strings.
  const luaL_Reg *metamethods;
  void (*release)(void *object);
  // Appends what follows the type's name in __tostring.
  void (*describe)(const void *object, Text *out);
  // Or NULL. bind_check and bind_test call it, for an object that is completed at its first use.
  // It may raise, and must not allocate from Lua otherwise.
  void (*prepare)(lua_State *L, void *object);
  // Its fields never change. From the first use of a method until the handle is closed, Lua then
  // finds both in tables, without calling C.
  bool has_fixed_fields;
} BindType;

// The userdata of such a type. Only handle.c, and the reading of a launch, look inside.
typedef struct {
  void *object;
  void *deferred; // The object, once a finalizer has closed the handle.
  const BindType *type;
  const void *mark; // &bind_handle_mark, which no other userdata of this size holds.
} BindHandle;

extern const char bind_handle_mark;
// How often any handle has been closed or collected. While it stays the same, the address of an
// open handle stands for the same object.
extern _Atomic size_t bind_handles_ended;

// NULL for any other value.
static inline BindHandle *bind_to_handle(lua_State *L, int index) {
  BindHandle *handle = lua_touserdata(L, index);
  return handle && lua_rawlen(L, index) == sizeof *handle && handle->mark == &bind_handle_mark
             ? handle
             : NULL;
}

// Ends a function that serves several fields, and has put them all in the table on top.
#define bind_pick_field(L) (lua_getfield(L, -1, lua_tostring(L, 2)), 1)

// Pushes the table of "gpulua.core": what the Lua layer needs and users are not promised.
void bind_push_core(lua_State *L);
void bind_add_internals(lua_State *L, const luaL_Reg *functions);

// Makes the metatable, with close, __close, __gc and __tostring. It also sets `classes[name]` in
// "gpulua.core" to `{ methods = {...}, fields = { "a", ... } }`, through which the Lua layer adds
// methods and the REPL completes names.
void bind_register(lua_State *L, const BindType *type);
// Adds methods to a type that is already registered.
void bind_add_methods(lua_State *L, const BindType *type, const luaL_Reg *methods);
// Pushes a closed handle and gives the slot for its object. The handle has one user value.
void **bind_new(lua_State *L, const BindType *type);
// The object at `index`. Raises `usage`, naming `what`, for any other value, and `closed`.
void *bind_check(lua_State *L, int index, const BindType *type, const char *what);
// The same, but NULL for a value of another type.
void *bind_test(lua_State *L, int index, const BindType *type);
// As bind_test, without `prepare`.
void *bind_peek(lua_State *L, int index, const BindType *type);
// The name of the type at `index`: one of gpulua's, or Lua's. Never raises.
const char *bind_type_name(lua_State *L, int index);

// Pushes `size` zeroed bytes, and calls `cleanup` on them when the running C function returns or
// raises. The stack slot must stay in place until then.
void *bind_scope(lua_State *L, size_t size, void (*cleanup)(void *));
// Cleanups for a scope that holds a Text or Strings.
void bind_free_text(void *text);
void bind_free_strings(void *strings);
// Tells the collector of memory that it cannot see, so that dropped objects go soon enough.
void bind_account(lua_State *L, size_t bytes);

#define ERROR_METATABLE "gpulua.error"

// These take over `error` and leave it empty. They push its table, push its message, or raise it.
void bind_push_error(lua_State *L, Error *error);
void bind_push_message(lua_State *L, Error *error);
_Noreturn void bind_raise(lua_State *L, Error *error);
_Noreturn void bind_fail(lua_State *L, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
#define bind_usage(L, ...) bind_fail(L, ERROR_USAGE, __VA_ARGS__)
// Raises "WHAT must be EXPECTED, not TYPE".
_Noreturn void bind_type_error(lua_State *L, int index, const char *what, const char *expected);

// Argument checks that raise `usage` errors which name `what`. They convert nothing, and read
// tables raw, so no script's code runs in the middle of a call.
void bind_check_table(lua_State *L, int index, const char *what);
// A string without a NUL; bind_check_bytes takes any.
const char *bind_check_string(lua_State *L, int index, const char *what);
const char *bind_check_bytes(lua_State *L, int index, const char *what, size_t *size);
bool bind_check_boolean(lua_State *L, int index, const char *what);
double bind_check_number(lua_State *L, int index, const char *what);
lua_Integer bind_check_integer(lua_State *L, int index, const char *what, lua_Integer least,
                               lua_Integer most);
// The position of a string among `choices`, which end with NULL.
// The choices are in lower case, and the value may be in any.
int bind_check_choice(lua_State *L, int index, const char *what, const char *const *choices);
// The length of a table whose keys are just 1 to n, for n up to LIMIT_LIST_ITEMS.
size_t bind_check_list(lua_State *L, int index, const char *what);
// Appends a list of strings.
void bind_check_strings(lua_State *L, int index, const char *what, Strings *out);
// A table whose keys are all among `keys`, which end with NULL; "1" allows a first positional
// item. The error suggests the nearest key.
void bind_check_keys(lua_State *L, int index, const char *what, const char *const *keys);
// Pushes the table's raw field and returns true; if it is nil, pushes nothing and returns false.
bool bind_field(lua_State *L, int index, const char *key);

// Pushes a string and frees it.
void bind_push_owned(lua_State *L, char *string);
void bind_push_strings(lua_State *L, const Strings *strings);
void bind_push_pairs(lua_State *L, const Pairs *pairs);
// These set a field of the table on top of the stack. A NULL string sets nothing.
void bind_set_string(lua_State *L, const char *key, const char *value);
void bind_set_integer(lua_State *L, const char *key, lua_Integer value);
void bind_set_number(lua_State *L, const char *key, double value);
void bind_set_boolean(lua_State *L, const char *key, bool value);
