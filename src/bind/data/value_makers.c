// gpu.f32 and the other typed scalars, gpu.vec, gpu.struct and gpu.shared.
#include "bind/launch/launch.h"

#define MOST_LANES 16

static int gpu_scalar(lua_State *L) {
  ScalarType type = (ScalarType)lua_tointeger(L, lua_upvalueindex(1));
  void **slot = bind_result(L, 2, &value_type);
  ScalarType part = scalar_part(type);
  bool is_pair = part != type && !lua_isnil(L, 2);
  Element bits = bind_check_element(L, 1, is_pair ? part : type, "the value");
  if (is_pair)
    bits |= bind_check_element(L, 2, part, "the imaginary part") << 8 * scalar_size(part);
  *slot = value_of_elements(type, &bits, 1);
  return 1;
}

// Leaves the items from `first` on, given in a list or one by one, in a list at `first`.
static size_t gather(lua_State *L, int first, const char *what) {
  int count = lua_gettop(L) - first + 1;
  if (count != 1 || !lua_istable(L, first)) {
    lua_createtable(L, count > 0 ? count : 0, 0);
    lua_insert(L, first);
    for (int i = count; i > 0; i--)
      lua_rawseti(L, first, i);
  }
  return bind_check_list(L, first, what);
}

static int gpu_vec(lua_State *L) {
  ScalarType type = bind_check_scalar_type(L, 1, "the type");
  size_t lanes = gather(L, 2, "the elements");
  if (lanes < 2 || (lanes > 4 && lanes != 8 && lanes != MOST_LANES))
    bind_usage(L, "a vec has 2, 3, 4, 8 or 16 elements, not %zu", lanes);
  Element elements[MOST_LANES];
  for (size_t i = 0; i < lanes; i++) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    elements[i] = bind_check_element(L, 3, type, "each element");
    lua_pop(L, 1);
  }
  void **slot = bind_new(L, &value_type);
  *slot = value_of_elements(type, elements, lanes);
  return 1;
}

// Of the member on top of the stack.
static void add_member(lua_State *L, StructLayout *layout, size_t number) {
  const Value *value = bind_test(L, -1, &value_type);
  const Array *array = bind_test(L, -1, &array_type);
  if (array ? array->layout.count == 0 : !value || value->kind == VALUE_SHARED)
    bind_usage(L,
               "member %zu of a struct must be a typed scalar such as gpu.f32(x), a vec, a struct "
               "or an array with elements, not %s",
               number, value ? "shared memory" : bind_type_name(L, -1));
  Error error = {0};
  if (array ? !struct_add(layout, array->data, layout_bytes(&array->layout),
                          layout_alignment(&array->layout), &error)
            : !struct_add(layout, value->bytes, value->size, value->alignment, &error))
    bind_raise(L, &error);
}

static void free_struct_layout(void *layout) {
  text_free(&((StructLayout *)layout)->bytes);
}

static int gpu_struct(lua_State *L) {
  size_t count = gather(L, 1, "the members");
  if (count == 0)
    bind_usage(L, "a struct needs at least one member");
  StructLayout *layout = bind_scope(L, sizeof *layout, free_struct_layout);
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i);
    add_member(L, layout, i);
    lua_pop(L, 1);
  }
  void **slot = bind_new(L, &value_type);
  *slot = value_of_struct(layout);
  return 1;
}

static int gpu_shared(lua_State *L) {
  void **slot = bind_result(L, 1, &value_type);
  lua_Integer bytes = bind_check_integer(L, 1, "the size in bytes", 0, LUA_MAXINTEGER);
  *slot = value_of_size(VALUE_SHARED, (size_t)bytes);
  return 1;
}

void bind_open_value_makers(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"vec", gpu_vec}, {"struct", gpu_struct}, {"shared", gpu_shared}, {0}};
  luaL_setfuncs(L, functions, 0);
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++) {
    lua_pushinteger(L, type);
    lua_pushcclosure(L, gpu_scalar, 1);
    lua_setfield(L, -2, scalar_name(type));
  }
}
