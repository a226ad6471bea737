// The type of typed scalars, vectors, structs and shared memory, and gpu.null.
#include "bind/launch/launch.h"

static const BindType null_type;
static Value null_value = {.references = 1, .kind = VALUE_NULL};

// All scripts share gpu.null, so it works even after one has closed it.
Value *bind_test_value(lua_State *L, int index) {
  Value *value = bind_test(L, index, &value_type);
  return value || bind_type_name(L, index) != null_type.name ? value : &null_value;
}

ScalarType bind_test_scalar(lua_State *L, int index, Element *bits) {
  const Value *value = bind_test(L, index, &value_type);
  if (!value || value->kind != VALUE_SCALAR)
    return SCALAR_NONE;
  *bits = element_load(value->bytes, value->size, 0);
  return value->type;
}

void bind_push_element(lua_State *L, ScalarType type, Element bits) {
  if (scalar_parts(type) > 1) {
    void **slot = bind_new(L, &value_type);
    *slot = value_of_elements(type, &bits, 1);
    return;
  }
  Number number = element_decode(type, bits);
  if (type == SCALAR_BOOL)
    lua_pushboolean(L, bits != 0);
  else if (number.kind == NUMBER_REAL)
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

static int field_value(lua_State *L) {
  size_t count = self(L)->lanes * scalar_parts(self(L)->type);
  if (count > 1)
    lua_createtable(L, (int)count, 0);
  const Value *value = self(L);
  ScalarType part = scalar_part(value->type);
  for (size_t i = 0; i < count; i++) {
    bind_push_element(L, part, element_load(value->bytes, scalar_size(part), i));
    if (count > 1)
      lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return count > 0;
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
    element_describe(value->type, element_load(value->bytes, scalar_size(value->type), i), out);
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
