// Elements, lists of them and their layouts, between Lua and C.
#include "bind/launch/launch.h"

#include <string.h>

#include <stdio.h>

ScalarType bind_check_scalar_type(lua_State *L, int index, const char *what) {
  const char *names[SCALAR_COUNT] = {0};
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    names[type - SCALAR_FIRST] = scalar_name(type);
  return (ScalarType)(SCALAR_FIRST + bind_check_choice(L, index, what, names));
}

// SCALAR_NONE if no integer is that wide.
static ScalarType bits_type(ScalarType type) {
  for (ScalarType bits = SCALAR_FIRST; bits < SCALAR_COUNT; bits++)
    if (scalar_rows[bits].kind == KIND_UNSIGNED && scalar_size(bits) == scalar_size(type))
      return bits;
  return SCALAR_NONE;
}

ScalarType bind_check_bits_type(lua_State *L, ScalarType type) {
  if (!bits_type(type))
    bind_usage(L, "the bits of %s do not fit an integer; view the array as u64", scalar_name(type));
  return bits_type(type);
}

// Sets `element_types` in "gpulua.core".
void bind_open_elements(lua_State *L) {
  static const char *const kinds[] = {"unsigned", "signed", "float", "boolean"};
  bind_push_core(L);
  luaL_getsubtable(L, -1, "element_types");
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++) {
    lua_pushstring(L, scalar_name(type));
    lua_rawseti(L, -2, type);
    luaL_getsubtable(L, -1, scalar_name(type));
    bind_set_integer(L, "size", (lua_Integer)scalar_size(type));
    bind_set_string(L, "kind", scalar_parts(type) > 1 ? "complex" : kinds[scalar_rows[type].kind]);
    bind_set_string(L, "bits", bits_type(type) ? scalar_name(bits_type(type)) : NULL);
    bind_set_string(L, "part", scalar_name(scalar_part(type)));
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
}

Number bind_to_number(lua_State *L, int index) {
  if (lua_isinteger(L, index))
    return (Number){.kind = NUMBER_SIGNED, .integer = lua_tointeger(L, index)};
  return (Number){.kind = NUMBER_REAL, .real = lua_tonumber(L, index)};
}

// Lua has no unsigned integers, so a u64 takes the bits of a signed one.
static bool test_element(lua_State *L, int index, ScalarType type, Element *bits) {
  if (type == SCALAR_BOOL && lua_isboolean(L, index)) {
    *bits = lua_toboolean(L, index);
    return true;
  }
  if (lua_type(L, index) != LUA_TNUMBER)
    return bind_test_scalar(L, index, bits) == type;
  Number number = bind_to_number(L, index);
  if (type == SCALAR_U64 && number.kind == NUMBER_SIGNED)
    number.kind = NUMBER_UNSIGNED;
  return element_encode(type, number, bits);
}

Element bind_check_element(lua_State *L, int index, ScalarType type, const char *what) {
  Element bits = 0;
  if (test_element(L, index, type, &bits))
    return bits;
  if (lua_type(L, index) == LUA_TNUMBER) {
    Error error = {0};
    element_misfit(type, bind_to_number(L, index), what, &error);
    bind_raise(L, &error);
  }
  ScalarType given = bind_test_scalar(L, index, &bits);
  bind_usage(L, "%s must be a %s or gpu.%s(x), not %s", what,
             type == SCALAR_BOOL ? "boolean" : "number", scalar_name(type),
             given ? scalar_name(given) : bind_type_name(L, index));
}

// The first item at each depth gives the length there; read_list holds the others to it.
void bind_measure_lists(lua_State *L, int index, Layout *layout) {
  lua_pushvalue(L, index);
  while (lua_istable(L, -1)) {
    if (layout->rank == LAYOUT_MAX_RANK)
      bind_fail(L, ERROR_LIMIT, "lists may be nested at most %d deep", LAYOUT_MAX_RANK);
    layout->lengths[layout->rank++] = lua_rawlen(L, -1);
    lua_rawgeti(L, -1, 1);
    lua_replace(L, -2);
  }
  lua_pop(L, 1);
}

typedef struct {
  Array *array;
  ScalarType written_as;
  size_t size;
} ListReader;

static void read_element(lua_State *L, const ListReader *reader, size_t position) {
  Element bits = 0;
  if (!test_element(L, -1, reader->written_as, &bits)) {
    char what[32];
    snprintf(what, sizeof what, "element %zu", position + 1);
    bits = bind_check_element(L, lua_gettop(L), reader->written_as, what);
  }
  element_store(reader->array->data, reader->size, position, bits);
}

// Reads the table on top of the stack, which is number `ordinal` of those at its depth.
static void read_list(lua_State *L, const ListReader *reader, size_t depth, size_t ordinal) {
  const Layout *layout = &reader->array->layout;
  size_t length = layout->lengths[depth], seen = 0;
  if (!lua_istable(L, -1) || lua_rawlen(L, -1) != length)
    bind_usage(L, "nested lists must be alike: each at depth %zu needs %zu items, as the first has",
               depth + 1, length);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1), seen++) {
    size_t offset = lua_isinteger(L, -2) ? (size_t)lua_tointeger(L, -2) - 1 : length;
    if (offset >= length)
      bind_usage(L, "the data must be a list, with no gaps and no other keys");
    if (depth + 1 < layout->rank)
      read_list(L, reader, depth + 1, ordinal * length + offset);
    else
      read_element(L, reader, ordinal * length + offset);
  }
  if (seen != length)
    bind_usage(L, "the data must be a list, with no gaps and no other keys");
}

void bind_read_lists(lua_State *L, int index, Array *array, bool as_bits) {
  ScalarType type = array->layout.type;
  ListReader reader = {array, as_bits ? bind_check_bits_type(L, type) : type, scalar_size(type)};
  luaL_checkstack(L, 2 * LAYOUT_MAX_RANK + LUA_MINSTACK, NULL);
  lua_pushvalue(L, index);
  read_list(L, &reader, 0, 0);
  lua_pop(L, 1);
}

Layout bind_check_slice(lua_State *L, int index, const Layout *layout, size_t *offset) {
  lua_Integer count = (lua_Integer)layout->count;
  lua_Integer first = bind_check_integer(L, index, "first", 1, count + 1);
  lua_Integer last =
      lua_isnil(L, index + 1) ? count : bind_check_integer(L, index + 1, "last", first - 1, count);
  *offset = (size_t)(first - 1) * scalar_size(layout->type);
  return layout_flat(layout->type, (size_t)(last - first + 1));
}

Layout bind_check_retype(lua_State *L, int index, const Layout *layout) {
  Layout retyped;
  Error error = {0};
  if (!layout_retype(layout, bind_check_scalar_type(L, index, "the type"), &retyped, &error))
    bind_raise(L, &error);
  return retyped;
}

int bind_layout_field(lua_State *L, Layout layout) {
  if (strcmp(lua_tostring(L, 2), "type") == 0) {
    lua_pushstring(L, scalar_name(layout.type));
    return 1;
  }
  lua_createtable(L, (int)layout.rank, 0);
  for (size_t i = 0; i < layout.rank; i++) {
    lua_pushinteger(L, (lua_Integer)layout.lengths[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}
