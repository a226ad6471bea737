// Types and shapes, between Lua and C. A record is the one type that is an object; gpu.record lays
// it out in Lua.
#include "bind/launch/launch.h"

ScalarType bind_check_scalar_type(lua_State *L, int index, const char *what) {
  const char *names[SCALAR_COUNT] = {0};
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    names[type - SCALAR_FIRST] = scalar_name(type);
  return (ScalarType)(SCALAR_FIRST + bind_check_choice(L, index, what, names));
}

Layout bind_check_type(lua_State *L, int index, const char *what) {
  Record *record = bind_test(L, index, &record_type);
  ScalarType type = record ? SCALAR_NONE : bind_check_scalar_type(L, index, what);
  return (Layout){.type = type, .record = record, .count = 1};
}

void bind_push_type(lua_State *L, const Layout *layout) {
  if (layout->record) {
    void **slot = bind_new(L, &record_type);
    *slot = record_retain(layout->record);
  } else {
    lua_pushstring(L, scalar_name(layout->type));
  }
}

void bind_check_shape(lua_State *L, int index, Layout *layout) {
  layout->rank = bind_check_list(L, index, "the shape");
  if (layout->rank > LAYOUT_MAX_RANK)
    bind_fail(L, ERROR_LIMIT, "a shape may have at most %d dimensions", LAYOUT_MAX_RANK);
  for (size_t i = 0; i < layout->rank; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    layout->lengths[i] = (size_t)bind_check_integer(L, -1, "each length", 0, LUA_MAXINTEGER);
    lua_pop(L, 1);
  }
  Error error = {0};
  if (!layout_measure(layout, &error))
    bind_raise(L, &error);
}

void bind_push_shape(lua_State *L, const Layout *layout) {
  lua_createtable(L, (int)layout->rank, 0);
  for (size_t i = 0; i < layout->rank; i++) {
    lua_pushinteger(L, (lua_Integer)layout->lengths[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

// Of the table on top of the stack, which it pops.
static void add_field(lua_State *L, Record *record) {
  int top = lua_gettop(L);
  bind_check_table(L, top, "a field");
  static const char *const keys[] = {"name", "type", "shape", "offset"};
  for (size_t i = 0; i < COUNT_OF(keys); i++)
    if (!bind_field(L, top, keys[i]))
      bind_usage(L, "a field needs its %s", keys[i]);
  RecordField field = {
      .name = (char *)bind_check_string(L, top + 1, "a field's name"),
      .layout = bind_check_type(L, top + 2, "a field's type"),
      .offset = (size_t)bind_check_integer(L, top + 4, "a field's offset", 0, LUA_MAXINTEGER)};
  bind_check_shape(L, top + 3, &field.layout);
  Error error = {0};
  if (!record_add(record, &field, &error))
    bind_raise(L, &error);
  lua_settop(L, top - 1);
}

static int core_new_record(lua_State *L) {
  void **slot = bind_result(L, 3, &record_type);
  size_t count = bind_check_list(L, 1, "the fields");
  Record *record = *slot = record_new();
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i);
    add_field(L, record);
  }
  size_t size = (size_t)bind_check_integer(L, 2, "size", 0, LUA_MAXINTEGER);
  size_t alignment = (size_t)bind_check_integer(L, 3, "align", 1, RECORD_MAX_ALIGNMENT);
  Error error = {0};
  if (!record_finish(record, size, alignment, &error))
    bind_raise(L, &error);
  return 1;
}

static const Record *self(lua_State *L) {
  return bind_check(L, 1, &record_type, "self");
}

static int field_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)self(L)->size);
  return 1;
}

static int field_alignment(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)self(L)->alignment);
  return 1;
}

static int field_fields(lua_State *L) {
  const Record *record = self(L);
  lua_newtable(L);
  for (size_t i = 0; i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    lua_newtable(L);
    bind_set_string(L, "name", field->name);
    bind_set_integer(L, "offset", (lua_Integer)field->offset);
    bind_push_type(L, &field->layout);
    lua_setfield(L, -2, "type");
    bind_push_shape(L, &field->layout);
    lua_setfield(L, -2, "shape");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int meta_equal(lua_State *L) {
  const Record *a = bind_test(L, 1, &record_type), *b = bind_test(L, 2, &record_type);
  lua_pushboolean(L, a && b && record_equal(a, b));
  return 1;
}

static void release(void *record) {
  record_release(record);
}

static void describe(const void *record, Text *out) {
  text_add(out, strchr(((const Record *)record)->name, '('));
}

const BindType record_type = {
    .name = "record",
    .fields =
        (const luaL_Reg[]){
            {"size", field_size}, {"alignment", field_alignment}, {"fields", field_fields}, {0}},
    .metamethods = (const luaL_Reg[]){{"__eq", meta_equal}, {0}},
    .release = release,
    .describe = describe,
};

void bind_open_record(lua_State *L) {
  bind_register(L, &record_type);
  bind_add_internals(L, (const luaL_Reg[]){{"new_record", core_new_record}, {0}});
}
