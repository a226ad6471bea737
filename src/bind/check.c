// Checks of the plain values that scripts pass.
#include "bind/bind.h"

#include "base/limits.h"

#include <string.h>

void bind_type_error(lua_State *L, int index, const char *what, const char *expected) {
  bind_usage(L, "%s must be %s, not %s", what, expected, bind_type_name(L, index));
}

void bind_check_table(lua_State *L, int index, const char *what) {
  if (!lua_istable(L, index))
    bind_type_error(L, index, what, "a table");
}

const char *bind_check_bytes(lua_State *L, int index, const char *what, size_t *size) {
  if (lua_type(L, index) != LUA_TSTRING)
    bind_type_error(L, index, what, "a string");
  return lua_tolstring(L, index, size);
}

const char *bind_check_string(lua_State *L, int index, const char *what) {
  size_t size;
  const char *string = bind_check_bytes(L, index, what, &size);
  if (strlen(string) != size)
    bind_usage(L, "%s must not hold a NUL byte", what);
  return string;
}

bool bind_check_boolean(lua_State *L, int index, const char *what) {
  if (!lua_isboolean(L, index))
    bind_type_error(L, index, what, "true or false");
  return lua_toboolean(L, index);
}

double bind_check_number(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER)
    bind_type_error(L, index, what, "a number");
  return lua_tonumber(L, index);
}

lua_Integer bind_check_integer(lua_State *L, int index, const char *what, lua_Integer least,
                               lua_Integer most) {
  if (lua_type(L, index) != LUA_TNUMBER)
    bind_type_error(L, index, what, "an integer");
  int is_integer;
  lua_Integer value = lua_tointegerx(L, index, &is_integer);
  if (is_integer && value >= least && value <= most)
    return value;
  const char *given = luaL_tolstring(L, index, NULL);
  if (least > LUA_MININTEGER && most == LUA_MAXINTEGER)
    bind_usage(L, "%s must be an integer of at least %lld, not %s", what, least, given);
  bind_usage(L, "%s must be an integer from %lld to %lld, not %s", what, least, most, given);
}

// Pushes "a, b, c", without the mark of a positional item.
static const char *push_choices(lua_State *L, const char *const *choices) {
  luaL_Buffer list;
  luaL_buffinit(L, &list);
  for (; *choices; choices++)
    if (strcmp(*choices, "1") != 0) {
      luaL_addstring(&list, luaL_bufflen(&list) ? ", " : "");
      luaL_addstring(&list, *choices);
    }
  luaL_pushresult(&list);
  return lua_tostring(L, -1);
}

static int find_choice(const char *name, const char *const *choices) {
  for (int i = 0; choices[i]; i++)
    if (strcmp(choices[i], name) == 0)
      return i;
  return -1;
}

int bind_check_choice(lua_State *L, int index, const char *what, const char *const *choices) {
  const char *name = bind_check_string(L, index, what);
  char *lower = mem_lower_case(name);
  int choice = find_choice(lower, choices);
  free(lower);
  if (choice < 0)
    bind_usage(L, "%s must be one of %s, not '%s'", what, push_choices(L, choices), name);
  return choice;
}

size_t bind_check_list(lua_State *L, int index, const char *what) {
  if (!lua_istable(L, index))
    bind_type_error(L, index, what, "a list");
  index = lua_absindex(L, index);
  size_t length = lua_rawlen(L, index);
  if (length > LIMIT_LIST_ITEMS)
    bind_fail(L, ERROR_LIMIT, "%s has more than the limit of %zu items", what, LIMIT_LIST_ITEMS);
  size_t seen = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), seen++)
    if (!lua_isinteger(L, -2) || (lua_Unsigned)lua_tointeger(L, -2) - 1 >= length)
      bind_usage(L, "%s must be a list, but it has the key '%s'", what,
                 lua_isstring(L, -2) ? luaL_tolstring(L, -2, NULL) : bind_type_name(L, -2));
  if (seen != length)
    bind_usage(L, "%s must be a list, but it has a nil item", what);
  return length;
}

void bind_check_strings(lua_State *L, int index, const char *what, Strings *out) {
  index = lua_absindex(L, index);
  size_t count = bind_check_list(L, index, what);
  size_t bytes = 0;
  for (size_t i = 1; i <= count; i++) {
    if (lua_rawgeti(L, index, (lua_Integer)i) != LUA_TSTRING)
      bind_usage(L, "item %zu of %s must be a string, not %s", i, what, bind_type_name(L, -1));
    bytes += lua_rawlen(L, -1);
    if (bytes > LIMIT_SOURCE_BYTES)
      bind_fail(L, ERROR_LIMIT, "%s is larger than the limit of %zu MiB", what,
                LIMIT_SOURCE_BYTES >> 20);
    strings_add(out, bind_check_string(L, -1, what));
    lua_pop(L, 1);
  }
}

#define LONGEST_KEY 32

static size_t edit_distance(const char *a, const char *b) {
  size_t a_size = strnlen(a, LONGEST_KEY);
  size_t b_size = strnlen(b, LONGEST_KEY);
  size_t row[LONGEST_KEY + 1];
  for (size_t k = 0; k <= LONGEST_KEY; k++)
    row[k] = k;
  for (size_t i = 0; i < a_size; i++) {
    size_t diagonal = row[0]++;
    for (size_t k = 0; k < b_size; k++) {
      size_t replaced = diagonal + (a[i] != b[k]);
      diagonal = row[k + 1];
      size_t moved = (row[k] < diagonal ? row[k] : diagonal) + 1;
      row[k + 1] = replaced < moved ? replaced : moved;
    }
  }
  return row[b_size];
}

static _Noreturn void unknown_key(lua_State *L, const char *what, const char *key,
                                  const char *const *keys) {
  const char *nearest = NULL;
  size_t least = strlen(key) > 3 ? 3 : 2;
  for (const char *const *known = keys; *known; known++) {
    size_t distance = edit_distance(key, *known);
    if (distance < least && strcmp(*known, "1") != 0) {
      least = distance;
      nearest = *known;
    }
  }
  if (nearest)
    bind_usage(L, "%s has no key '%s'; did you mean '%s'?", what, key, nearest);
  bind_usage(L, "%s has no key '%s'; its keys are %s", what, key, push_choices(L, keys));
}

void bind_check_keys(lua_State *L, int index, const char *what, const char *const *keys) {
  bind_check_table(L, index, what);
  index = lua_absindex(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) == LUA_TSTRING) {
      const char *key = lua_tostring(L, -2);
      if (find_choice(key, keys) < 0 || strlen(key) != lua_rawlen(L, -2))
        unknown_key(L, what, key, keys);
    } else if (!lua_isinteger(L, -2) || lua_tointeger(L, -2) != 1 || find_choice("1", keys) < 0) {
      bind_usage(L, "%s has an item with no name; its keys are %s", what, push_choices(L, keys));
    }
  }
}
