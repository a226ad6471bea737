// The makers and methods of arrays.
#include "bind/launch/launch.h"

#include "data/array.h"

#include <limits.h>

// What one number takes in a Lua table.
#define TABLE_SLOT_BYTES 16

static Array *self(lua_State *L) {
  return bind_check(L, 1, &array_type, "self");
}

static Array *allocate(lua_State *L, const Layout *layout, Context *pinned_in) {
  Error error = {0};
  Array *array =
      pinned_in ? pinned_array_new(pinned_in, layout, &error) : array_new(layout, &error);
  if (!array)
    bind_raise(L, &error);
  return array;
}

static int give(lua_State *L, const Array *array) {
  bind_account(L, layout_bytes(&array->layout));
  return 1;
}

Layout bind_check_layout(lua_State *L, int index, const Layout *type, const char *what) {
  const Array *array = bind_test(L, index, &array_type);
  Layout layout = array ? array->layout : (Layout){0};
  layout.type = type->type;
  layout.record = type->record;
  if (lua_istable(L, index))
    bind_measure_lists(L, index, &layout);
  else if (lua_type(L, index) == LUA_TNUMBER)
    layout = layout_flat_like(type,
                              (size_t)bind_check_integer(L, index, "the count", 0, LUA_MAXINTEGER));
  else if (!array)
    bind_type_error(L, index, what, "a count, a list or an array");
  Error error = {0};
  if (!layout_measure(&layout, &error))
    bind_raise(L, &error);
  return layout;
}

static void release_held(void *held) {
  array_release(*(Array **)held);
}

Array **bind_array_scope(lua_State *L, int arguments) {
  lua_settop(L, arguments);
  return bind_scope(L, sizeof(Array *), release_held);
}

const Array *bind_check_data(lua_State *L, int index, const Layout *type, const char *what,
                             Array **held) {
  Array *array = bind_test(L, index, &array_type);
  if (array && !layout_same_type(&array->layout, type))
    bind_usage(L, "%s must hold %s, not %s; gpu.array(%s%s%s, array) converts it", what,
               layout_type_name(type), layout_type_name(&array->layout), type->record ? "" : "\"",
               type->record ? "record" : scalar_name(type->type), type->record ? "" : "\"");
  if (array)
    return *held = array_retain(array);
  if (!lua_istable(L, index))
    bind_type_error(L, index, what, "a list or an array");
  Layout layout = bind_check_layout(L, index, type, what);
  *held = allocate(L, &layout, NULL);
  bind_read_lists(L, index, *held, false);
  return *held;
}

const Array *bind_check_contents(lua_State *L, int index, const Layout *layout, Array **held) {
  bind_check_match(L, layout, &bind_check_data(L, index, layout, "the data", held)->layout,
                   "the data");
  return *held;
}

static void fill_records(lua_State *L, int index, Array *array) {
  size_t size = array->layout.record->size;
  if (lua_type(L, index) == LUA_TNUMBER && lua_tonumber(L, index) == 0) {
    memset(array->data, 0, layout_bytes(&array->layout));
    return;
  }
  const char *bytes = bind_check_record(L, index, array->layout.record, "the value");
  for (size_t i = 0; i < array->layout.count; i++)
    memcpy(array->data + i * size, bytes, size);
}

const Array *bind_repeat_record(lua_State *L, int index, const Layout *layout, Array **held) {
  *held = allocate(L, layout, NULL);
  fill_records(L, index, *held);
  return *held;
}

int bind_read_method(lua_State *L, const Layout *(*layout_of_self)(lua_State *L),
                     bool (*read_self)(lua_State *L, void *host, Error *error)) {
  void **slot = bind_result(L, 2, &array_type);
  const Layout *layout = layout_of_self(L);
  Array *into;
  if (lua_isnil(L, 2)) {
    into = *slot = allocate(L, layout, NULL);
  } else {
    into = bind_check(L, 2, &array_type, "the array to read into");
    bind_check_match(L, layout, &into->layout, "the array to read into");
    lua_pushvalue(L, 2);
  }
  Error error = {0};
  if (!read_self(L, into->data, &error))
    bind_raise(L, &error);
  return *slot ? give(L, into) : 1;
}

// The type is at `index`, and the data after it.
static int make(lua_State *L, int index, void **slot, Context *pinned_in) {
  Layout type = bind_check_type(L, index, "the type");
  Layout layout = bind_check_layout(L, index + 1, &type, "the data");
  Array *array = *slot = allocate(L, &layout, pinned_in);
  const Array *source = bind_test(L, index + 1, &array_type);
  Error error = {0};
  if (source && !array_convert(array, source, &error))
    bind_raise(L, &error);
  if (lua_istable(L, index + 1))
    bind_read_lists(L, index + 1, array, false);
  return give(L, array);
}

static int gpu_array(lua_State *L) {
  return make(L, 1, bind_result(L, 2, &array_type), NULL);
}

static int context_pinned_array(lua_State *L) {
  void **slot = bind_result(L, 3, &array_type);
  return make(L, 2, slot, bind_check(L, 1, &context_type, "self"));
}

static int gpu_from_bits(lua_State *L) {
  void **slot = bind_result(L, 2, &array_type);
  Layout type = bind_check_type(L, 1, "the type");
  bind_check_table(L, 2, "the bit patterns");
  Layout layout = bind_check_layout(L, 2, &type, "the bit patterns");
  *slot = allocate(L, &layout, NULL);
  bind_read_lists(L, 2, *slot, true);
  return give(L, *slot);
}

static int gpu_from_bytes(lua_State *L) {
  void **slot = bind_result(L, 2, &array_type);
  size_t size;
  const char *bytes = bind_check_bytes(L, 2, "the bytes", &size);
  Layout raw = layout_flat(SCALAR_U8, size), layout = bind_check_retype(L, 1, &raw);
  Array *array = *slot = allocate(L, &layout, NULL);
  memcpy(array->data, bytes, size);
  return give(L, *slot);
}

static int method_bits(lua_State *L) {
  const Array *array = self(L);
  bind_check_bits_type(L, &array->layout);
  lua_Integer index = bind_check_integer(L, 2, "the index", 1, (lua_Integer)array->layout.count);
  lua_pushinteger(L, (lua_Integer)array_bits(array, (size_t)index - 1));
  return 1;
}

static int method_bytes(lua_State *L) {
  const Array *array = self(L);
  lua_pushlstring(L, array->data, layout_bytes(&array->layout));
  return 1;
}

static int method_totable(lua_State *L) {
  Array **held = bind_array_scope(L, 1);
  const Array *array = *held = array_retain(self(L));
  size_t count = array->layout.count;
  Error error = {0};
  if (count > INT_MAX)
    bind_fail(L, ERROR_LIMIT, "%zu elements are too many for a Lua table", count);
  const Record *record = array->layout.record;
  if (!host_memory_holds(count, TABLE_SLOT_BYTES * (record ? 4 + record->size : 1), &error))
    bind_raise(L, &error);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    bind_push_copy(L, &array->layout, array->data, i);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int method_fill(lua_State *L) {
  lua_settop(L, 2);
  Array *array = self(L);
  if (array->layout.record)
    fill_records(L, 2, array);
  else
    array_fill(array, bind_check_element(L, 2, array->layout.type, "the value"));
  return bind_self_or_raise(L, true, NULL);
}

static const RecordField *field_of_self(lua_State *L) {
  const Layout *layout = &self(L)->layout;
  if (!layout->record)
    bind_usage(L, "an array of %s has no fields", scalar_name(layout->type));
  return bind_check_field(L, 2, layout->record);
}

static int method_field(lua_State *L) {
  void **slot = bind_result(L, 2, &array_type);
  Error error = {0};
  *slot = array_get_field(self(L), field_of_self(L), &error);
  if (!*slot)
    bind_raise(L, &error);
  return give(L, *slot);
}

static int method_set_field(lua_State *L) {
  Array **held = bind_array_scope(L, 3);
  Array *array = self(L);
  const RecordField *field = field_of_self(L);
  Layout layout = layout_flat_like(&field->layout, array->layout.count * field->layout.count);
  const char *values = bind_check_contents(L, 3, &layout, held)->data;
  size_t bytes = layout_bytes(&layout);
  uintptr_t from = (uintptr_t)values, to = (uintptr_t)array->data;
  // Values in a view of these records would be overwritten before they are read.
  if (from < to + layout_bytes(&array->layout) && to < from + bytes)
    values = memcpy(bind_scope(L, bytes, NULL), values, bytes);
  array_set_field(array, field, values);
  return bind_self_or_raise(L, true, NULL);
}

static Number optional_number(lua_State *L, int index, const char *what, int64_t otherwise) {
  if (lua_isnoneornil(L, index))
    return (Number){.kind = NUMBER_SIGNED, .integer = otherwise};
  bind_check_number(L, index, what);
  return bind_to_number(L, index);
}

static int method_range(lua_State *L) {
  Array *array = self(L);
  Number start = optional_number(L, 2, "the start", 0), step = optional_number(L, 3, "the step", 1);
  if (bind_check_scalars(L, &array->layout, "ranges") == SCALAR_U64 && start.kind == NUMBER_SIGNED)
    start.kind = NUMBER_UNSIGNED;
  Error error = {0};
  return bind_self_or_raise(L, generate_range(array, start, step, &error), &error);
}

static uint64_t check_seed(lua_State *L) {
  return (uint64_t)bind_check_integer(L, 2, "the seed", LUA_MININTEGER, LUA_MAXINTEGER);
}

static int method_random(lua_State *L) {
  Array *array = self(L);
  uint64_t seed = check_seed(L);
  bool has_low = !lua_isnoneornil(L, 3), has_high = !lua_isnoneornil(L, 4);
  ScalarType part = scalar_part(bind_check_scalars(L, &array->layout, "random values"));
  Element low = has_low ? bind_check_element(L, 3, part, "low") : 0;
  Element high = has_high ? bind_check_element(L, 4, part, "high") : 0;
  Error error = {0};
  bool ok = generate_uniform(array, seed, has_low ? &low : NULL, has_high ? &high : NULL, &error);
  return bind_self_or_raise(L, ok, &error);
}

static int method_random_bits(lua_State *L) {
  Array *array = self(L);
  bind_check_scalars(L, &array->layout, "random bits");
  generate_bits(array, check_seed(L));
  return bind_self_or_raise(L, true, NULL);
}

static int method_write(lua_State *L) {
  Array **held = bind_array_scope(L, 2);
  Array *array = self(L);
  const Array *data = bind_check_contents(L, 2, &array->layout, held);
  Error error = {0};
  return bind_self_or_raise(L, array_convert(array, data, &error), &error);
}

static int method_slice(lua_State *L) {
  void **slot = bind_result(L, 3, &array_type);
  size_t offset;
  Layout layout = bind_check_slice(L, 2, &self(L)->layout, &offset);
  *slot = array_view(self(L), offset, &layout);
  return 1;
}

static int method_view(lua_State *L) {
  void **slot = bind_result(L, 2, &array_type);
  Layout layout = bind_check_retype(L, 2, &self(L)->layout);
  *slot = array_view(self(L), 0, &layout);
  return 1;
}

static int method_reshape(lua_State *L) {
  void **slot = bind_result(L, 2, &array_type);
  Array *array = self(L);
  Layout layout = array->layout;
  bind_check_shape(L, 2, &layout);
  bind_check_match(L, &array->layout, &layout, "the shape");
  *slot = array_view(array, 0, &layout);
  return 1;
}

void bind_open_array(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"array", gpu_array}, {"from_bits", gpu_from_bits}, {"from_bytes", gpu_from_bytes}, {0}};
  static const luaL_Reg methods[] = {
      {"bits", method_bits},           {"bytes", method_bytes},
      {"field", method_field},         {"fill", method_fill},
      {"random", method_random},       {"random_bits", method_random_bits},
      {"range", method_range},         {"reshape", method_reshape},
      {"set_field", method_set_field}, {"slice", method_slice},
      {"totable", method_totable},     {"view", method_view},
      {"write", method_write},         {0}};
  static const luaL_Reg of_context[] = {{"pinned_array", context_pinned_array}, {0}};
  bind_add_methods(L, &array_type, methods);
  bind_add_methods(L, &context_type, of_context);
  luaL_setfuncs(L, functions, 0);
}
