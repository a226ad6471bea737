// gpu.load, gpu.save and array:save.
#include "bind/launch/launch.h"

#include "data/files/files.h"

static void free_contents(void *contents) {
  contents_free(contents);
}

// The first release took no options, so scripts may pass what else gsub or assert returns.
static void check_options(lua_State *L, int options, const char *const *keys) {
  if (lua_istable(L, options))
    bind_check_keys(L, options, "the options", keys);
}

// These leave what they read on the stack.

static bool has_option(lua_State *L, int options, const char *key) {
  return lua_istable(L, options) && bind_field(L, options, key);
}

static FileFormat format_option(lua_State *L, int options, FileFormat otherwise) {
  return has_option(L, options, "format")
             ? (FileFormat)bind_check_choice(L, lua_gettop(L), "format", file_format_names)
             : otherwise;
}

static char check_delimiter(lua_State *L, int index) {
  const char *delimiter = bind_check_string(L, index, "delimiter");
  if (strlen(delimiter) != 1 || !strchr(",;\t |:", delimiter[0]))
    bind_usage(L, "delimiter must be a comma, semicolon, tab, space, bar or colon");
  return delimiter[0];
}

static void push_array(lua_State *L, Array *array) {
  void **slot = bind_new(L, &array_type);
  *slot = array_retain(array);
}

static int push_contents(lua_State *L, const FileContents *contents) {
  size_t bytes = 0;
  if (file_format_has_names(contents->format))
    lua_newtable(L);
  for (size_t i = 0; i < contents->arrays.count; i++) {
    const NamedArray *named = &contents->arrays.items[i];
    push_array(L, named->array);
    bytes += layout_bytes(&named->array->layout);
    if (file_format_has_names(contents->format))
      lua_setfield(L, -2, named->name);
  }
  // Deferred arrays count too, so that dropped ones soon close their file.
  bind_account(L, bytes);
  if (contents->metadata.count == 0)
    return 1;
  bind_push_pairs(L, &contents->metadata);
  return 2;
}

static int gpu_load(lua_State *L) {
  static const char *const keys[] = {"format", "names", "type", "shape", "skip", "delimiter", NULL};
  lua_settop(L, 2);
  FileContents *contents = bind_scope(L, sizeof *contents, free_contents);
  Strings *names = bind_scope(L, sizeof *names, bind_free_strings);
  const char *path = bind_check_string(L, 1, "the path");
  check_options(L, 2, keys);
  LoadOptions options = {.format = format_option(L, 2, FORMAT_UNSTATED)};
  Layout type, shape = {.type = SCALAR_U8};
  if (has_option(L, 2, "names")) {
    bind_check_strings(L, -1, "names", names);
    options.names = names;
  }
  if (has_option(L, 2, "type")) {
    type = bind_check_type(L, lua_gettop(L), "type");
    options.type = &type;
  }
  if (has_option(L, 2, "shape")) {
    bind_check_shape(L, lua_gettop(L), &shape);
    options.shape = &shape;
  }
  if (has_option(L, 2, "skip"))
    options.skip = (size_t)bind_check_integer(L, -1, "skip", 0, LUA_MAXINTEGER);
  if (has_option(L, 2, "delimiter"))
    options.delimiter = check_delimiter(L, -1);
  Error error = {0};
  if (!files_load(path, &options, contents, &error))
    bind_raise(L, &error);
  return push_contents(L, contents);
}

#define SAVE_OPTIONS 3

static void read_metadata(lua_State *L, int index, Pairs *metadata) {
  bind_check_table(L, index, "metadata");
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    pairs_add(metadata, bind_check_string(L, -2, "a key of the metadata"),
              bind_check_string(L, -1, "a value of the metadata"));
}

static void read_arrays(lua_State *L, int index, FileContents *contents) {
  if (!lua_istable(L, index))
    bind_type_error(L, index, "the data", "an array, or a table of arrays by name");
  if (!file_format_has_names(contents->format))
    bind_usage(L,
               "a table of arrays needs a name that ends in .npz or .safetensors, or that format");
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    const char *name = bind_check_string(L, -2, "the name of an array");
    Array *array = bind_test(L, -1, &array_type);
    if (!array)
      bind_usage(L, "'%s' must be an array, not %s", name, bind_type_name(L, -1));
    contents_add(contents, name, array_retain(array));
  }
}

static int save(lua_State *L, int path_index, int data_index) {
  static const char *const keys[] = {"format", "compress", "metadata", NULL};
  lua_settop(L, SAVE_OPTIONS);
  FileContents *contents = bind_scope(L, sizeof *contents, free_contents);
  const char *path = bind_check_string(L, path_index, "the path");
  check_options(L, SAVE_OPTIONS, keys);
  // Raw bytes lose the type and the shape, so a name alone never chooses them.
  FileFormat named = file_format_of(path);
  contents->format = format_option(L, SAVE_OPTIONS, named == FORMAT_RAW ? FORMAT_NPY : named);
  bool compress = has_option(L, SAVE_OPTIONS, "compress") && bind_check_boolean(L, -1, "compress");
  if (has_option(L, SAVE_OPTIONS, "metadata"))
    read_metadata(L, lua_gettop(L), &contents->metadata);
  Array *array = bind_test(L, data_index, &array_type);
  // That is NumPy's name for an array that was given none.
  if (array)
    contents_add(contents, "arr_0", array_retain(array));
  else
    read_arrays(L, data_index, contents);
  Error error = {0};
  if (!files_save(path, contents, compress, &error))
    bind_raise(L, &error);
  return 0;
}

static int gpu_save(lua_State *L) {
  return save(L, 1, 2);
}

static int method_save(lua_State *L) {
  bind_check(L, 1, &array_type, "self");
  return save(L, 2, 1);
}

void bind_open_files(lua_State *L) {
  bind_add_methods(L, &array_type, (const luaL_Reg[]){{"save", method_save}, {0}});
  luaL_setfuncs(L, (const luaL_Reg[]){{"load", gpu_load}, {"save", gpu_save}, {0}}, 0);
}
