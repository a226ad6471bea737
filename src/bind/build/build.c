// Finished builds. A build's user value is its program.
#include "bind/types.h"
#include "compile/reproducible.h"
#include "compile/unchecked.h"

static Compilation *check_self(lua_State *L) {
  return ((Build *)bind_check(L, 1, &build_type, "self"))->compilation;
}

void bind_push_binary(lua_State *L, const Artifact *artifact) {
  if (artifact && artifact->binary.size > 0)
    lua_pushlstring(L, artifact->binary.data, artifact->binary.size);
  else
    lua_pushnil(L);
}

static void push_param(lua_State *L, const Param *declared) {
  const Param whole = param_with_resolved(declared), *param = &whole;
  static const char *const kinds[PARAM_KIND_COUNT] = {"unknown", "value", "buffer",
                                                      "shared",  "image", "sampler"};
  lua_newtable(L);
  bind_set_string(L, "name", param->name);
  bind_set_string(L, "type", param->type_name);
  bind_set_string(L, "kind", kinds[param->kind]);
  if (param->scalar != SCALAR_NONE)
    bind_set_string(L, "scalar", scalar_name(param->scalar));
  if (param->lanes > 0)
    bind_set_integer(L, "lanes", param->lanes);
  if (param->size > 0)
    bind_set_integer(L, "size", param->size);
  if (param->resolved.is_pointer && param->resolved.size > 0)
    bind_set_integer(L, "element_size", param->resolved.size);
  bind_set_boolean(L, "read_only", param->read_only);
}

void bind_push_symbols(lua_State *L, const Artifact *artifact) {
  lua_newtable(L);
  for (size_t i = 0; artifact && i < artifact->symbols.count; i++) {
    const Symbol *symbol = &artifact->symbols.items[i];
    lua_newtable(L);
    bind_set_string(L, "name", symbol->name);
    lua_newtable(L);
    for (size_t k = 0; k < symbol->params.count; k++) {
      push_param(L, &symbol->params.items[k]);
      lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    lua_setfield(L, -2, "args");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static int build_binary(lua_State *L) {
  bind_push_binary(L, check_self(L)->artifact);
  return 1;
}

static int build_symbols(lua_State *L) {
  bind_push_symbols(L, check_self(L)->artifact);
  return 1;
}

static int build_listing(lua_State *L) {
  Compilation *build = check_self(L);
  const char *name = lua_isnoneornil(L, 2) ? NULL : bind_check_string(L, 2, "the kernel's name");
  Text listing = {0};
  Error error = {0};
  if ((name && !compilation_find_symbol(&build, name, &error)) ||
      !compilation_disassemble(build, &listing, &error))
    bind_raise(L, &error);
  bind_push_owned(L, text_take(&listing));
  return 1;
}

static int build_explain(lua_State *L) {
  bind_push_reasons(L, &check_self(L)->miss_reasons);
  return 1;
}

static int build_cache(lua_State *L) {
  lua_pushstring(L, compilation_cache_result(check_self(L)));
  return 1;
}

static int build_key(lua_State *L) {
  DigestHex hex = digest_hex(&check_self(L)->key);
  lua_pushstring(L, hex.string);
  return 1;
}

static int build_options(lua_State *L) {
  bind_push_strings(L, &check_self(L)->inputs->screening.effective);
  return 1;
}

static int build_log(lua_State *L) {
  lua_pushstring(L, check_self(L)->log);
  return 1;
}

static void free_unchecked(void *unchecked) {
  unchecked_free(unchecked);
}

static const Unchecked *push_unchecked(lua_State *L) {
  Unchecked *unchecked = bind_scope(L, sizeof *unchecked, free_unchecked);
  unchecked_find(check_self(L), unchecked);
  return unchecked;
}

static int build_warnings(lua_State *L) {
  const Unchecked *unchecked = push_unchecked(L);
  bind_push_strings(L, &check_self(L)->warnings);
  // This one is not printed, since the script asked for the binary.
  if (check_self(L)->inputs->is_foreign) {
    lua_pushliteral(L, "every rule is unverified, since the program was made from a binary; "
                       "build it from its source to have them enforced");
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  for (size_t i = 0; i < unchecked->count; i++) {
    lua_pushstring(L, unchecked->items[i].warning);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  return 1;
}

static int build_uninstantiated(lua_State *L) {
  const Unchecked *unchecked = push_unchecked(L);
  lua_newtable(L);
  for (size_t i = 0; i < unchecked->count; i++) {
    lua_newtable(L);
    bind_set_string(L, "name", unchecked->items[i].name);
    bind_set_string(L, "file", unchecked->items[i].file);
    bind_set_integer(L, "line", unchecked->items[i].line);
    bind_set_string(L, "message", unchecked->items[i].warning);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int build_compile_seconds(lua_State *L) {
  lua_pushnumber(L, check_self(L)->artifact->compile_seconds);
  return 1;
}

static int build_device(lua_State *L) {
  bind_push_device(L, check_self(L)->device);
  return 1;
}

static int build_program(lua_State *L) {
  check_self(L);
  lua_getiuservalue(L, 1, 1);
  return 1;
}

static int build_fp(lua_State *L) {
  const Compilation *build = check_self(L);
  lua_createtable(L, 0, RULE_COUNT);
  for (Rule rule = 0; rule < RULE_COUNT; rule++)
    bind_set_string(L, rule_name(rule), rule_state_name(compilation_rule_state(build, rule)));
  return 1;
}

static int build_conformant(lua_State *L) {
  lua_pushboolean(L, compilation_is_conformant(check_self(L)));
  return 1;
}

static void free_differences(void *differences) {
  differences_free(differences);
}

void bind_push_differences(lua_State *L, const Compilation *build,
                           void (*find)(const Compilation *, Differences *)) {
  Differences *found = bind_scope(L, sizeof *found, free_differences);
  find(build, found);
  lua_newtable(L);
  for (size_t i = 0; i < found->count; i++) {
    const Difference *difference = &found->items[i];
    lua_newtable(L);
    bind_set_string(L, "name", difference->name);
    bind_set_string(L, "file", difference->file);
    if (difference->file)
      bind_set_integer(L, "line", difference->line);
    bind_push_owned(L, difference_describe(difference));
    lua_setfield(L, -2, "message");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static int build_differences(lua_State *L) {
  bind_push_differences(L, check_self(L), reproducible_find_differences);
  return 1;
}

static int build_reproducible(lua_State *L) {
  build_differences(L);
  lua_pushboolean(L, lua_rawlen(L, -1) == 0);
  return 1;
}

static void release(void *build) {
  build_release(build);
}

static void describe(const void *object, Text *out) {
  const Compilation *build = ((const Build *)object)->compilation;
  Unchecked unchecked = {0};
  unchecked_find(build, &unchecked);
  text_format(out, "of %s for %s (%s, %s)", build->inputs->name, build->device->id,
              build->cached ? compilation_cache_result(build) : "not cached",
              !compilation_is_conformant(build) ? "not conformant"
              : unchecked.count                 ? "templates not checked"
                                                : "conformant");
  unchecked_free(&unchecked);
}

static const luaL_Reg methods[] = {{"binary", build_binary},
                                   {"symbols", build_symbols},
                                   {"disassemble", build_listing},
                                   {"explain", build_explain},
                                   {0}};

static const luaL_Reg fields[] = {{"cache", build_cache},
                                  {"key", build_key},
                                  {"options", build_options},
                                  {"log", build_log},
                                  {"warnings", build_warnings},
                                  {"uninstantiated", build_uninstantiated},
                                  {"compile_seconds", build_compile_seconds},
                                  {"device", build_device},
                                  {"program", build_program},
                                  {"fp", build_fp},
                                  {"conformant", build_conformant},
                                  {"reproducible", build_reproducible},
                                  {"differences", build_differences},
                                  {0}};

const BindType build_type = {.name = "build",
                             .methods = methods,
                             .fields = fields,
                             .release = release,
                             .describe = describe};

static int reasons_tostring(lua_State *L) {
  Strings *reasons = bind_scope(L, sizeof *reasons, bind_free_strings);
  bind_check_strings(L, 1, "the reasons", reasons);
  char *lines = reasons->count ? strings_join(reasons, "\n") : mem_string("a hit");
  char *shown = printable(lines, strlen(lines));
  free(lines);
  bind_push_owned(L, shown);
  return 1;
}

void bind_push_reasons(lua_State *L, const Strings *reasons) {
  static const luaL_Reg metamethods[] = {{"__tostring", reasons_tostring}, {0}};
  bind_push_strings(L, reasons);
  if (luaL_newmetatable(L, "gpulua.reasons"))
    luaL_setfuncs(L, metamethods, 0);
  lua_setmetatable(L, -2);
}

void bind_open_build(lua_State *L) {
  bind_register(L, &build_type);
}
