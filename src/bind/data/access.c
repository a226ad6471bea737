// The type of arrays, and reading and writing their elements: one by one, from nested lists, and by
// the fields of a record, which may be arrays in their turn.
#include "bind/launch/launch.h"

#include <stdio.h>

// What indexing an array of records gives. Its user value is an array of that one record.
#define PLACE "gpulua.place"

static const Array *test_place(lua_State *L, int index) {
  if (!luaL_testudata(L, index, PLACE))
    return NULL;
  lua_getiuservalue(L, index, 1);
  const Array *array = bind_check(L, -1, &array_type, "the record");
  lua_pop(L, 1);
  return array;
}

void bind_check_match(lua_State *L, const Layout *wanted, const Layout *given, const char *what) {
  Error error = {0};
  if (!layout_match(wanted, given, what, &error))
    bind_raise(L, &error);
}

// The first item at each depth gives the length there; read_list holds the others to it. Below the
// outer list, a table with no items is a record where those are wanted.
void bind_measure_lists(lua_State *L, int index, Layout *layout) {
  lua_pushvalue(L, index);
  while (lua_istable(L, -1) && !(layout->record && layout->rank > 0 && lua_rawlen(L, -1) == 0)) {
    if (layout->rank == LAYOUT_MAX_RANK)
      bind_fail(L, ERROR_LIMIT, "lists may be nested at most %d deep", LAYOUT_MAX_RANK);
    layout->lengths[layout->rank++] = lua_rawlen(L, -1);
    lua_rawgeti(L, -1, 1);
    lua_replace(L, -2);
  }
  lua_pop(L, 1);
  Error error = {0};
  if (!layout_measure(layout, &error))
    bind_raise(L, &error);
}

// The readers take the value on top of the stack, and write to bytes that are zeros.

typedef struct {
  const Layout *layout;
  char *data;
  ScalarType written_as;
  size_t size;
  const char *field; // For errors, if the list is the value of one.
} ListReader;

static void read_record(lua_State *L, Record *record, char *to, const char *what);

static void read_element(lua_State *L, const ListReader *reader, size_t position) {
  Element bits = 0;
  if (reader->layout->record || !bind_test_element(L, -1, reader->written_as, &bits)) {
    char what[256];
    snprintf(what, sizeof what, "element %zu%s%.200s", position + 1, reader->field ? " of " : "",
             reader->field ? reader->field : "");
    if (reader->layout->record) {
      read_record(L, reader->layout->record, reader->data + position * reader->size, what);
      return;
    }
    bits = bind_check_element(L, lua_gettop(L), reader->written_as, what);
  }
  element_store(reader->data, reader->size, position, bits);
}

// The table is number `ordinal` of those at its depth.
static void read_list(lua_State *L, const ListReader *reader, size_t depth, size_t ordinal) {
  const Layout *layout = reader->layout;
  size_t length = layout->lengths[depth], seen = 0;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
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

static void read_field(lua_State *L, const Layout *layout, char *to, const char *what) {
  const Array *array = bind_test(L, -1, &array_type);
  if (layout->rank == 0 && layout->record) {
    read_record(L, layout->record, to, what);
  } else if (layout->rank == 0) {
    element_store(to, scalar_size(layout->type), 0,
                  bind_check_element(L, lua_gettop(L), layout->type, what));
  } else if (array) {
    bind_check_match(L, layout, &array->layout, what);
    memcpy(to, array->data, layout_bytes(layout));
  } else if (lua_istable(L, -1)) {
    Layout given = {.type = layout->type, .record = layout->record};
    bind_measure_lists(L, -1, &given);
    bind_check_match(L, layout, &given, what);
    read_list(L, &(ListReader){&given, to, given.type, layout_element_size(&given), what}, 0, 0);
  } else {
    bind_type_error(L, -1, what, "a list or an array");
  }
}

const RecordField *bind_check_field(lua_State *L, int index, const Record *record) {
  Error error = {0};
  const RecordField *field =
      record_find(record, bind_check_string(L, index, "the name of a field"), &error);
  if (!field)
    bind_raise(L, &error);
  return field;
}

static void read_record(lua_State *L, Record *record, char *to, const char *what) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  const Array *place = test_place(L, -1);
  if (place) {
    bind_check_match(L, &(Layout){.record = record, .count = 1}, &place->layout, what);
    memcpy(to, place->data, record->size);
    return;
  }
  if (!lua_istable(L, -1))
    bind_type_error(L, -1, what, "a table of fields");
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    const RecordField *field = bind_check_field(L, -2, record);
    char name[256];
    snprintf(name, sizeof name, "field '%.40s' of %.200s", field->name, what);
    read_field(L, &field->layout, to + field->offset, name);
  }
}

void bind_read_lists(lua_State *L, int index, Array *array, bool as_bits) {
  const Layout *layout = &array->layout;
  ListReader reader = {layout, array->data,
                       as_bits ? bind_check_bits_type(L, layout) : layout->type,
                       layout_element_size(layout), NULL};
  lua_pushvalue(L, index);
  read_list(L, &reader, 0, 0);
  lua_pop(L, 1);
}

// With a copy, a value that is refused changes nothing, and one may hold parts of its target.
static const char *check_copy(lua_State *L, int index, const Layout *layout, const char *what) {
  char *copy = bind_scope(L, layout_bytes(layout), NULL);
  lua_pushvalue(L, index);
  read_field(L, layout, copy, what);
  lua_pop(L, 1);
  return copy;
}

const char *bind_check_record(lua_State *L, int index, Record *record, const char *what) {
  return check_copy(L, index, &(Layout){.record = record, .count = 1}, what);
}

// Pushes the lists from `depth` on, of which this is number `ordinal`.
static void push_lists(lua_State *L, const Layout *layout, const char *data, size_t depth,
                       size_t ordinal) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (depth == layout->rank) {
    bind_push_copy(L, layout, data, ordinal);
    return;
  }
  size_t length = layout->lengths[depth];
  lua_createtable(L, (int)length, 0);
  for (size_t i = 0; i < length; i++) {
    push_lists(L, layout, data, depth + 1, ordinal * length + i);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

void bind_push_copy(lua_State *L, const Layout *layout, const char *data, size_t index) {
  const Record *record = layout->record;
  if (!record) {
    bind_push_element(L, layout->type, element_load(data, scalar_size(layout->type), index));
    return;
  }
  lua_createtable(L, 0, (int)record->fields.count);
  for (size_t i = 0; i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    push_lists(L, &field->layout, data + index * record->size + field->offset, 0, 0);
    lua_setfield(L, -2, field->name);
  }
}

// Pushes a scalar, or a place or an array that shares these bytes.
static void push_part(lua_State *L, const Array *array, size_t offset, const Layout *layout) {
  if (layout->rank == 0 && !layout->record) {
    bind_push_copy(L, layout, array->data + offset, 0);
    return;
  }
  void **slot = bind_new(L, &array_type);
  *slot = array_view((Array *)array, offset, layout);
  if (layout->rank == 0) {
    lua_newuserdatauv(L, 0, 1);
    lua_insert(L, -2);
    lua_setiuservalue(L, -2, 1);
    luaL_setmetatable(L, PLACE);
  }
}

static const Array *place_self(lua_State *L) {
  const Array *array = test_place(L, 1);
  if (!array)
    bind_type_error(L, 1, "self", "an element of an array of records");
  return array;
}

static int place_index(lua_State *L) {
  const Array *array = place_self(L);
  const RecordField *field = bind_check_field(L, 2, array->layout.record);
  push_part(L, array, field->offset, &field->layout);
  return 1;
}

static int place_newindex(lua_State *L) {
  lua_settop(L, 3);
  const Array *array = place_self(L);
  const RecordField *field = bind_check_field(L, 2, array->layout.record);
  const char *what = lua_pushfstring(L, "field '%s'", field->name);
  memcpy(array->data + field->offset, check_copy(L, 3, &field->layout, what),
         layout_bytes(&field->layout));
  return 0;
}

static int place_next(lua_State *L) {
  const Array *array = place_self(L);
  const Record *record = array->layout.record;
  const RecordField *field =
      lua_isnoneornil(L, 2) ? record->fields.items : bind_check_field(L, 2, record) + 1;
  if (field == record->fields.items + record->fields.count)
    return 0;
  lua_pushstring(L, field->name);
  push_part(L, array, field->offset, &field->layout);
  return 2;
}

static int place_pairs(lua_State *L) {
  lua_settop(L, 1);
  lua_pushcfunction(L, place_next);
  lua_insert(L, 1);
  return 2;
}

static int place_tostring(lua_State *L) {
  const Array *array = place_self(L);
  Text *text = bind_scope(L, sizeof *text, bind_free_text);
  record_describe(array->layout.record, array->data, text);
  bind_push_owned(L, printable(text->data, text->size));
  return 1;
}

static Array *self(lua_State *L) {
  return bind_check(L, 1, &array_type, "self");
}

// Listing the arrays of a file reads none of them.
static const Layout *layout_of_self(lua_State *L) {
  const Array *array = bind_peek(L, 1, &array_type);
  return &(array ? array : self(L))->layout;
}

static int field(lua_State *L) {
  return bind_layout_field(L, *layout_of_self(L));
}

static int meta_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)layout_of_self(L)->count);
  return 1;
}

static int meta_index(lua_State *L) {
  const Array *array = self(L);
  Record *record = array->layout.record;
  size_t position = (size_t)lua_tointeger(L, 2) - 1;
  if (position >= array->layout.count)
    return 0;
  if (record)
    push_part(L, array, position * record->size, &(Layout){.record = record, .count = 1});
  else
    bind_push_element(L, array->layout.type, array_bits(array, position));
  return 1;
}

static int meta_newindex(lua_State *L) {
  lua_settop(L, 3);
  Array *array = self(L);
  const Layout *layout = &array->layout;
  size_t position =
      (size_t)bind_check_integer(L, 2, "the index", 1, (lua_Integer)layout->count) - 1;
  size_t size = layout_element_size(layout);
  if (layout->record)
    memcpy(array->data + position * size, bind_check_record(L, 3, layout->record, "an element"),
           size);
  else
    element_store(array->data, size, position,
                  bind_check_element(L, 3, layout->type, "an element"));
  return 0;
}

static void release(void *array) {
  array_release(array);
}

static void describe(const void *object, Text *out) {
  const Array *array = object;
  layout_describe(&array->layout, out);
  text_add(out, array->data ? " " : " (not read yet)");
  if (array->data)
    elements_describe(&array->layout, array->data, out);
}

static void prepare(lua_State *L, void *array) {
  if (((Array *)array)->data)
    return;
  Error error = {0};
  if (!array_fetch(array, &error))
    bind_raise(L, &error);
}

const BindType array_type = {
    .name = "array",
    .fields = (const luaL_Reg[]){{"type", field}, {"shape", field}, {0}},
    .metamethods =
        (const luaL_Reg[]){
            {"__len", meta_length}, {"__index", meta_index}, {"__newindex", meta_newindex}, {0}},
    .release = release,
    .describe = describe,
    .prepare = prepare,
};

void bind_open_access(lua_State *L) {
  static const luaL_Reg of_place[] = {{"__index", place_index},
                                      {"__newindex", place_newindex},
                                      {"__pairs", place_pairs},
                                      {"__tostring", place_tostring},
                                      {0}};
  bind_register(L, &array_type);
  luaL_newmetatable(L, PLACE);
  luaL_setfuncs(L, of_place, 0);
}
