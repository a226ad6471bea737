// What the child processes of experiments and checks need of builds. Users are not promised it.
#include "bind/types.h"

#include "compile/included.h"

static Compilation *check_build(lua_State *L) {
  return ((Build *)bind_check(L, 1, &build_type, "the build"))->compilation;
}

static int export_build(lua_State *L) {
  Text *bytes = bind_scope(L, sizeof *bytes, bind_free_text);
  compilation_export(check_build(L), bytes);
  lua_pushlstring(L, bytes->data, bytes->size);
  return 1;
}

static int import_build(lua_State *L) {
  size_t size, binary_size = 0;
  const char *binary =
      lua_isnoneornil(L, 3) ? NULL : bind_check_bytes(L, 3, "the binary", &binary_size);
  const char *bytes = bind_check_bytes(L, 2, "the exported build", &size);
  void **slot = bind_new(L, &build_type);
  Error error = {0};
  Context *context = bind_check(L, 1, &context_type, "the context");
  Compilation *imported =
      compilation_import(context->session, context->lanes[0].device, bytes, size, &error);
  if (!imported)
    bind_raise(L, &error);
  if (binary)
    compilation_replace_binary(imported, binary, binary_size);
  Program *program = program_from_source(context, &(Source){0});
  *slot = build_new(program, 0, imported);
  program_release(program);
  return 1;
}

static int source_file(lua_State *L) {
  const Unit *unit = &check_build(L)->inputs->unit;
  const char *name = bind_check_string(L, 2, "the name");
  UnitFile file = unit_find_file(unit, name);
  if (!file.root || file.root->system)
    return 0;
  bind_push_owned(L, unit_translate(unit, name));
  lua_pushstring(L, file.text);
  if (file.path && file.root->directory)
    lua_pushfstring(L, "%s/%s", file.root->directory, file.path);
  else
    lua_pushnil(L);
  return 3;
}

static void free_pairs(void *pairs) {
  pairs_free(pairs);
}

static int source_texts(lua_State *L) {
  lua_settop(L, 2);
  Pairs *files = bind_scope(L, sizeof *files, free_pairs);
  const Compilation *build = check_build(L);
  const Unit *unit = &build->inputs->unit;
  // The first part is made from the defines.
  for (size_t i = 1; i < unit->parts.count; i++)
    pairs_add(files, unit->parts.items[i].label, unit->parts.items[i].text);
  Error error = {0};
  if (!included_files(build, &build->manifest, files, lua_toboolean(L, 2) ? files : NULL, &error))
    bind_raise(L, &error);
  lua_newtable(L);
  for (size_t i = 0; i < files->count; i++) {
    lua_pushstring(L, files->items[i].value);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int silence_warnings(lua_State *L) {
  (void)L;
  bind_session()->warnings.report = NULL;
  return 0;
}

void bind_open_lab(lua_State *L) {
  static const luaL_Reg internals[] = {
      {"export_build", export_build},         {"import_build", import_build},
      {"source_file", source_file},           {"source_texts", source_texts},
      {"silence_warnings", silence_warnings}, {0}};
  bind_add_internals(L, internals);
}
