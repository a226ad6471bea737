// Options as scripts give them, and the questions about them that need no device.
#include "backends/offline/offline.h"
#include "bind/policy/policy.h"
#include "compile/choice/choice.h"
#include "fpguard/options/command_line.h"

#define MOST_BACKENDS 8

static const Backend *check_backend(lua_State *L, int index) {
  Error error = {0};
  const Backend *backend = backend_named(bind_check_string(L, index, "backend"), &error);
  if (!backend)
    bind_raise(L, &error);
  return backend;
}

static void add_options(lua_State *L, int index, Strings *out) {
  Error error = {0};
  if (lua_istable(L, index))
    bind_check_strings(L, index, "options", out);
  else if (lua_type(L, index) != LUA_TSTRING)
    bind_type_error(L, index, "options", "a list or a string");
  else if (!options_split(bind_check_string(L, index, "options"), out, &error))
    bind_raise(L, &error);
}

void bind_check_options(lua_State *L, int index, const Backend *backend, Strings *out) {
  if (lua_isnoneornil(L, index))
    return;
  index = lua_absindex(L, index);
  if (!lua_istable(L, index) || lua_rawlen(L, index) > 0) {
    add_options(L, index, out);
    return;
  }
  const char *names[MOST_BACKENDS + 1] = {0};
  for (size_t i = 0; i < MOST_BACKENDS && backends[i]; i++)
    names[i] = backends[i]->name;
  bind_check_keys(L, index, "options", names);
  if (bind_field(L, index, backend->name)) {
    add_options(L, lua_gettop(L), out);
    lua_pop(L, 1);
  }
}

typedef struct {
  Strings words;
  Screening screening;
  CommandLine line;
} Scratch;

static void free_scratch(void *block) {
  Scratch *scratch = block;
  strings_free(&scratch->words);
  screening_free(&scratch->screening);
  command_line_free(&scratch->line);
}

// The scratch goes above `arguments` values.
static Scratch *push_scratch(lua_State *L, int arguments) {
  lua_settop(L, arguments);
  return bind_scope(L, sizeof(Scratch), free_scratch);
}

static void push_violations(lua_State *L, Screening *screening) {
  lua_newtable(L);
  for (size_t i = 0; i < screening->violations.count; i++) {
    ceiling_amend_advice(bind_ceiling(L), &screening->violations.items[i]);
    bind_push_error(L, &screening->violations.items[i]);
    policy_push_rules(L, screening->broken.items[i]);
    lua_setfield(L, -2, "rules");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static int policy_check(lua_State *L) {
  Scratch *scratch = push_scratch(L, 3);
  const Policy *policy = bind_check(L, 1, &policy_type, "self");
  const Backend *backend = check_backend(L, 2);
  bind_check_options(L, 3, backend, &scratch->words);
  Screening *screening = &scratch->screening;
  FpTarget target = {.table = backend->option_table};
  fpguard_screen(policy, &target, &scratch->words, NULL, screening);

  lua_newtable(L);
  bind_set_boolean(L, "ok", !screening->violations.count);
  push_violations(L, screening);
  lua_setfield(L, -2, "violations");
  bind_push_strings(L, &screening->warnings);
  lua_setfield(L, -2, "warnings");
  bind_push_strings(L, &screening->effective);
  lua_setfield(L, -2, "options");
  return 1;
}

static int core_rules_relaxed_by(lua_State *L) {
  Scratch *scratch = push_scratch(L, 2);
  const Backend *backend = check_backend(L, 1);
  bind_check_options(L, 2, backend, &scratch->words);
  OptionEffect effect;
  Error error = {0};
  if (!choice_offline_effect(backend, &scratch->words, &effect) &&
      !fpguard_effect(backend->option_table, &scratch->words, &effect, &error))
    bind_raise(L, &error);
  policy_push_rules(L, effect.relaxed);
  return 1;
}

static int push_explanation(lua_State *L, const Backend *backend, const OptionEffect *effect) {
  lua_newtable(L);
  bind_set_string(L, "backend", backend->name);
  bind_set_string(L, "verdict",
                  effect->refused   ? "refused"
                  : effect->relaxed ? "overridden"
                                    : "accepted");
  policy_push_rules(L, effect->relaxed);
  lua_setfield(L, -2, "rules");
  return 1;
}

static int core_explain_option(lua_State *L) {
  Scratch *scratch = push_scratch(L, 2);
  const Backend *chosen = lua_isnil(L, 2) ? NULL : check_backend(L, 2);
  strings_add(&scratch->words, bind_check_string(L, 1, "option"));
  for (const Backend *const *backend = backends; *backend; backend++) {
    OptionEffect effect;
    Error error = {0};
    bool parsed = fpguard_effect((*backend)->option_table, &scratch->words, &effect, &error);
    error_free(&error);
    if (parsed && (chosen ? *backend == chosen && effect.listed : effect.native))
      return push_explanation(L, *backend, &effect);
  }
  lua_pushnil(L);
  return 1;
}

static int core_option_names(lua_State *L) {
  Scratch *scratch = push_scratch(L, 1);
  fpguard_option_names(check_backend(L, 1)->option_table, &scratch->words);
  bind_push_strings(L, &scratch->words);
  return 1;
}

static int core_split_options(lua_State *L) {
  Scratch *scratch = push_scratch(L, 2);
  if (lua_isnil(L, 2))
    add_options(L, 1, &scratch->words);
  else
    bind_check_options(L, 1, check_backend(L, 2), &scratch->words);
  bind_push_strings(L, &scratch->words);
  return 1;
}

static void set_strings(lua_State *L, const char *name, const Strings *strings) {
  bind_push_strings(L, strings);
  lua_setfield(L, -2, name);
}

static int core_sort_command(lua_State *L) {
  Scratch *scratch = push_scratch(L, 3);
  const OptionTable *table = command_line_table(bind_check_string(L, 1, "compiler"));
  if (!table)
    return 0;
  bind_check_strings(L, 2, "arguments", &scratch->words);
  const char *directory = lua_isnil(L, 3) ? NULL : bind_check_string(L, 3, "directory");
  const CommandLine *line = &scratch->line;
  Error error = {0};
  if (!command_line_sort(table, &scratch->words, directory, &scratch->line, &error))
    bind_raise(L, &error);
  lua_newtable(L);
  bind_set_string(L, "compiler", table == &nvcc_option_table ? "nvcc" : "hipcc");
  if (line->output)
    bind_set_string(L, "output", line->output);
  bind_set_boolean(L, "needs_linking", line->needs_linking);
  set_strings(L, "sources", &line->sources);
  set_strings(L, "inputs", &line->inputs);
  set_strings(L, "architectures", &line->architectures);
  set_strings(L, "device_options", &line->device_options);
  set_strings(L, "host_options", &line->host_options);
  set_strings(L, "files", &line->files);
  return 1;
}

static int core_is_offline_compiler(lua_State *L) {
  const OfflineCompiler *compiler = check_backend(L, 1)->offline;
  lua_pushboolean(L, compiler && offline_is_compiler(compiler, bind_check_string(L, 2, "path")));
  return 1;
}

void bind_open_options(lua_State *L) {
  static const luaL_Reg methods[] = {{"check", policy_check}, {0}};
  static const luaL_Reg internals[] = {{"rules_relaxed_by", core_rules_relaxed_by},
                                       {"explain_option", core_explain_option},
                                       {"option_names", core_option_names},
                                       {"split_options", core_split_options},
                                       {"sort_command", core_sort_command},
                                       {"is_offline_compiler", core_is_offline_compiler},
                                       {0}};
  bind_add_methods(L, &policy_type, methods);
  bind_add_internals(L, internals);
}
