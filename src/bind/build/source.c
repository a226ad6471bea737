// A program's text, from and to the table that ctx:program takes.
#include "bind/types.h"

#include "base/limits.h"
#include "compile/source/source.h"

#include <string.h>

static void write_define_value(lua_State *L, const char *name, Text *out) {
  Element bits = 0;
  ScalarType type = bind_test_scalar(L, -1, &bits);
  if (type != SCALAR_NONE) {
    literal_write(out, type, &bits);
  } else if (lua_isinteger(L, -1)) {
    literal_write_integer(out, lua_tointeger(L, -1));
  } else if (lua_type(L, -1) == LUA_TNUMBER) {
    literal_write(out, SCALAR_F64, &(double){lua_tonumber(L, -1)});
  } else if (lua_isboolean(L, -1)) {
    literal_write_integer(out, lua_toboolean(L, -1));
  } else {
    bind_usage(L, "define %s must be a string, number, boolean or typed scalar, not %s", name,
               bind_type_name(L, -1));
  }
}

static bool add_define(lua_State *L, const char *name, Source *source, Error *error) {
  if (lua_type(L, -1) == LUA_TSTRING)
    return source_add_define(source, name, bind_check_string(L, -1, "a define"), error);
  Text value = {0};
  write_define_value(L, name, &value);
  bool ok = source_add_define(source, name, value.data, error);
  text_free(&value);
  return ok;
}

static bool add_header(lua_State *L, const char *name, Source *source, Error *error) {
  if (lua_type(L, -1) != LUA_TSTRING)
    bind_usage(L, "header %s must be a string, not %s", name, bind_type_name(L, -1));
  return source_add_header(source, name, lua_tostring(L, -1), lua_rawlen(L, -1), error);
}

// `add` finds each value on top of the stack.
static void read_map(lua_State *L, int table, const char *key, Source *source,
                     bool (*add)(lua_State *, const char *, Source *, Error *)) {
  if (!bind_field(L, table, key))
    return;
  bind_check_table(L, -1, key);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (++count > LIMIT_LIST_ITEMS)
      bind_fail(L, ERROR_LIMIT, "%s has more than the limit of %zu items", key, LIMIT_LIST_ITEMS);
    if (lua_type(L, -2) != LUA_TSTRING)
      bind_usage(L, "%s must map names to values, but it has a key of type %s", key,
                 bind_type_name(L, -2));
    Error error = {0};
    if (!add(L, bind_check_string(L, -2, "a name"), source, &error))
      bind_raise(L, &error);
  }
  lua_pop(L, 1);
}

void bind_read_defines_and_headers(lua_State *L, int index, Source *source) {
  read_map(L, index, "defines", source, add_define);
  read_map(L, index, "headers", source, add_header);
}

// Each of these reads the value on top of the stack.

static void add_text(lua_State *L, const char *label, Source *source) {
  size_t size;
  const char *text = bind_check_bytes(L, -1, "source", &size);
  Error error = {0};
  if (!source_add_text(source, label, text, size, &error))
    bind_raise(L, &error);
}

static void add_file(lua_State *L, Source *source) {
  Error error = {0};
  if (!source_add_file(source, bind_check_string(L, -1, "a file's name"), &error))
    bind_raise(L, &error);
}

static void add_part(lua_State *L, Source *source) {
  static const char *const keys[] = {"name", "text", "file", NULL};
  int part = lua_gettop(L);
  bind_check_keys(L, part, "an item of sources", keys);
  const char *name = bind_field(L, part, "name") ? bind_check_string(L, -1, "name") : NULL;
  bool has_text = bind_field(L, part, "text");
  if (has_text == bind_field(L, part, "file"))
    bind_usage(L, "an item of sources needs either text or file");
  if (has_text) {
    add_text(L, name ? name : "<source>", source);
  } else {
    add_file(L, source);
    char **label = &source->parts.items[source->parts.count - 1].label;
    if (name) {
      free(*label);
      *label = mem_string(name);
    }
  }
  lua_settop(L, part);
}

static void add_include_dir(lua_State *L, Source *source) {
  source_add_include_dir(source, bind_check_string(L, -1, "an include directory"));
}

static bool read_list(lua_State *L, int table, const char *key, Source *source,
                      void (*add)(lua_State *, Source *)) {
  if (!bind_field(L, table, key))
    return false;
  size_t count = bind_check_list(L, -1, key);
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i);
    add(L, source);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return true;
}

static void read_table(lua_State *L, int table, Source *source) {
  static const char *const keys[] = {"source",  "file",    "files",        "sources",  "name",
                                     "defines", "headers", "include_dirs", "compiler", NULL};
  bind_check_keys(L, table, "ctx:program", keys);
  if (bind_field(L, table, "name"))
    source->name = mem_string(bind_check_string(L, -1, "name"));
  if (bind_field(L, table, "compiler"))
    source->compiler = mem_lower_case(bind_check_string(L, -1, "compiler"));
  int forms = read_list(L, table, "files", source, add_file);
  forms += read_list(L, table, "sources", source, add_part);
  if (bind_field(L, table, "source")) {
    add_text(L, source->name ? source->name : "<source>", source);
    forms++;
  }
  if (bind_field(L, table, "file")) {
    add_file(L, source);
    forms++;
  }
  if (forms != 1 || source->parts.count == 0)
    bind_usage(L, "ctx:program needs just one of source, file, files and sources, and not empty");
  read_list(L, table, "include_dirs", source, add_include_dir);
  bind_read_defines_and_headers(L, table, source);
}

void bind_read_source(lua_State *L, int index, Source *source) {
  int top = lua_gettop(L);
  if (lua_istable(L, index)) {
    read_table(L, index, source);
  } else if (lua_type(L, index) == LUA_TSTRING) {
    lua_pushvalue(L, index);
    add_text(L, "<source>", source);
  } else {
    bind_type_error(L, index, "the program", "source text or a table");
  }
  if (!source->name)
    source->name = mem_string(source->parts.items[source->parts.count - 1].label);
  lua_settop(L, top);
}

void bind_push_source(lua_State *L, const Source *source) {
  lua_newtable(L);
  bind_set_string(L, "name", source->name);
  if (source->compiler)
    bind_set_string(L, "compiler", source->compiler);
  lua_newtable(L);
  for (size_t i = 0; i < source->parts.count; i++) {
    const SourcePart *part = &source->parts.items[i];
    lua_newtable(L);
    bind_set_string(L, "name", part->label);
    bind_set_string(L, part->path ? "file" : "text", part->path ? part->path : part->text);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "sources");
  bind_push_pairs(L, &source->defines);
  lua_setfield(L, -2, "defines");
  bind_push_pairs(L, &source->headers);
  lua_setfield(L, -2, "headers");
  lua_newtable(L);
  for (size_t i = 0; i < source->include_dirs.count; i++) {
    lua_pushstring(L, source->include_dirs.items[i].value);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "include_dirs");
}
