// Scalar elements, types and layouts, between Lua and C.
#include "bind/launch/launch.h"

#include <string.h>

// SCALAR_NONE if no integer is that wide.
static ScalarType bits_type(ScalarType type) {
  for (ScalarType bits = SCALAR_FIRST; bits < SCALAR_COUNT; bits++)
    if (scalar_rows[bits].kind == KIND_UNSIGNED && scalar_size(bits) == scalar_size(type))
      return bits;
  return SCALAR_NONE;
}

ScalarType bind_check_scalars(lua_State *L, const Layout *layout, const char *what) {
  if (layout->record)
    bind_usage(L, "records have no %s; use array:field and array:set_field", what);
  return layout->type;
}

ScalarType bind_check_bits_type(lua_State *L, const Layout *layout) {
  ScalarType type = bind_check_scalars(L, layout, "bit patterns");
  if (!bits_type(type))
    bind_usage(L, "the bits of %s do not fit an integer; view the array as u64", scalar_name(type));
  return bits_type(type);
}

static int record_row(lua_State *L) {
  const Record *record = bind_test(L, 2, &record_type);
  if (!record)
    return 0;
  lua_newtable(L);
  bind_set_integer(L, "size", (lua_Integer)record->size);
  bind_set_string(L, "kind", "record");
  return 1;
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
  lua_newtable(L);
  lua_pushcfunction(L, record_row);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_pop(L, 2);
}

Number bind_to_number(lua_State *L, int index) {
  if (lua_isinteger(L, index))
    return (Number){.kind = NUMBER_SIGNED, .integer = lua_tointeger(L, index)};
  return (Number){.kind = NUMBER_REAL, .real = lua_tonumber(L, index)};
}

// Lua has no unsigned integers, so a u64 takes the bits of a signed one.
bool bind_test_element(lua_State *L, int index, ScalarType type, Element *bits) {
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
  if (bind_test_element(L, index, type, &bits))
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

Element bind_check_fill(lua_State *L, int index, const Layout *layout) {
  if (layout->record && (lua_type(L, index) != LUA_TNUMBER || lua_tonumber(L, index) != 0))
    bind_usage(L, "the value must be 0 here, since the buffer holds records");
  return layout->record ? 0 : bind_check_element(L, index, layout->type, "the value");
}

Layout bind_check_slice(lua_State *L, int index, const Layout *layout, size_t *offset) {
  lua_Integer count = (lua_Integer)layout->count;
  lua_Integer first = bind_check_integer(L, index, "first", 1, count + 1);
  lua_Integer last =
      lua_isnil(L, index + 1) ? count : bind_check_integer(L, index + 1, "last", first - 1, count);
  *offset = (size_t)(first - 1) * layout_element_size(layout);
  return layout_flat_like(layout, (size_t)(last - first + 1));
}

Layout bind_check_retype(lua_State *L, int index, const Layout *layout) {
  Layout type = bind_check_type(L, index, "the type"), retyped;
  Error error = {0};
  if (!layout_retype(layout, &type, &retyped, &error))
    bind_raise(L, &error);
  return retyped;
}

int bind_layout_field(lua_State *L, Layout layout) {
  if (strcmp(lua_tostring(L, 2), "type") == 0)
    bind_push_type(L, &layout);
  else
    bind_push_shape(L, &layout);
  return 1;
}
