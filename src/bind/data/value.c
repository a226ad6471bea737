// The type of typed scalars, vectors, structs and shared memory, and gpu.null.
#include "bind/launch/launch.h"

static const BindType null_type;
static Value null_value = {.references = 1, .kind = VALUE_NULL};

// All scripts share gpu.null, so it works even after one has closed it.
Value *bind_test_value(lua_State *L, int index) {
  Value *value = bind_test(L, index, &value_type);
  return value || bind_type_name(L, index) != null_type.name ? value : &null_value;
}

ScalarType bind_test_scalar(lua_State *L, int index, uint64_t *bits) {
  const Value *value = bind_test(L, index, &value_type);
  if (!value || value->kind != VALUE_SCALAR)
    return SCALAR_NONE;
  *bits = element_load(value->bytes, value->size, 0);
  return value->type;
}

void bind_push_element(lua_State *L, ScalarType type, uint64_t bits) {
  Number number = element_decode(type, bits);
  if (number.kind == NUMBER_REAL)
    lua_pushnumber(L, number.real);
  else
    lua_pushinteger(L, number.integer);
}

static const Value *self(lua_State *L) {
  const Value *value = bind_test_value(L, 1);
  return value ? value : bind_check(L, 1, &value_type, "self");
}

static int field_kind(lua_State *L) {
  static const char *const kinds[] = {"scalar", "vec", "struct", "shared", "null"};
  lua_pushstring(L, kinds[self(L)->kind]);
  return 1;
}

static int field_type(lua_State *L) {
  ScalarType type = self(L)->type;
  lua_pushstring(L, type ? scalar_name(type) : NULL);
  return 1;
}

static uint64_t lane_bits(const Value *value, size_t lane) {
  return element_load(value->bytes, scalar_size(value->type), lane);
}

static int field_value(lua_State *L) {
  if (self(L)->kind == VALUE_VEC)
    lua_createtable(L, (int)self(L)->lanes, 0);
  const Value *value = self(L);
  for (size_t i = 0; i < value->lanes; i++) {
    bind_push_element(L, value->type, lane_bits(value, i));
    if (value->kind == VALUE_VEC)
      lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return value->lanes > 0;
}

static int field_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)self(L)->size);
  return 1;
}

static void release(void *value) {
  value_release(value);
}

static void describe(const void *object, Text *out) {
  const Value *value = object;
  value_describe_type(value, out);
  for (size_t i = 0; i < value->lanes; i++) {
    text_add(out, i ? ", " : "(");
    element_describe(value->type, lane_bits(value, i), out);
  }
  text_add(out, value->lanes ? ")" : "");
}

static const luaL_Reg fields[] = {
    {"kind", field_kind}, {"type", field_type}, {"value", field_value}, {"size", field_size}, {0}};

const BindType value_type = {
    .name = "value", .fields = fields, .release = release, .describe = describe};

static void describe_null(const void *value, Text *out) {
  (void)value;
  text_add(out, "pointer");
}

static const BindType null_type = {
    .name = "null", .fields = fields, .release = release, .describe = describe_null};

void bind_open_value(lua_State *L) {
  bind_register(L, &value_type);
  bind_register(L, &null_type);
  void **slot = bind_new(L, &null_type);
  *slot = value_retain(&null_value);
  lua_setfield(L, -2, "null");
}
