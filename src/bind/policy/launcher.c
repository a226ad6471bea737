// What lua/gpulua/commands/cc.lua needs to run a compiler.
#include "compile/launcher/launcher.h"
#include "bind/policy/policy.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
  Launcher launcher;
  Strings command;
  Text output;
  lua_State *L;
  const Pairs *files;
  const char *backend, *arch;
} Scope;

static void free_scope(void *block) {
  Scope *scope = block;
  launcher_free(&scope->launcher);
  strings_free(&scope->command);
  text_free(&scope->output);
}

static Scope *push_scope(lua_State *L, int command) {
  Scope *scope = bind_scope(L, sizeof *scope, free_scope);
  // A link step may have more words than other lists have items.
  bind_check_table(L, command, "the command");
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, command); i++, lua_pop(L, 1)) {
    lua_rawgeti(L, command, i);
    strings_add(&scope->command, bind_check_string(L, -1, "a word of the command"));
  }
  if (scope->command.count == 0)
    bind_usage(L, "the command is empty");
  fflush(NULL);
  return scope;
}

// Called with the scope and the policy. It raises the first objection.
static int run_rules(lua_State *L) {
  const Scope *scope = lua_touserdata(L, 1);
  const Pairs *files = scope->files;
  lua_newtable(L);
  bind_set_string(L, "name", files->count ? files->items[0].name : "");
  bind_set_string(L, "source", files->count ? files->items[0].value : "");
  static const char *const empty[] = {"defines", "headers", "included"};
  for (size_t i = 0; i < COUNT_OF(empty); i++) {
    lua_newtable(L);
    lua_setfield(L, -2, empty[i]);
  }
  bind_push_strings(L, &scope->command);
  lua_setfield(L, -2, "options");
  lua_newtable(L);
  bind_set_string(L, "backend", scope->backend);
  bind_set_string(L, "arch", scope->arch);
  lua_setfield(L, -2, "device");
  Pairs headers = {.items = files->items + 1, .count = files->count ? files->count - 1 : 0};
  if (!bind_run_custom_rules(L, 2, "source", 3, 0) || !bind_run_rules_on_files(L, 2, 3, &headers))
    lua_error(L);
  return 0;
}

static bool accepts(void *context, const Pairs *files, const char *backend, const char *arch) {
  Scope *scope = context;
  lua_State *L = scope->L;
  scope->files = files, scope->backend = backend, scope->arch = arch;
  int top = lua_gettop(L);
  lua_pushcfunction(L, run_rules);
  lua_pushlightuserdata(L, scope);
  lua_pushvalue(L, 1);
  bool ok = lua_pcall(L, 2, 0, 0) == LUA_OK;
  if (!ok && custom_rule_was_interrupted(L, top + 1))
    error_format(&scope->launcher.error, ERROR_INTERRUPTED, "interrupted");
  else if (!ok)
    error_format(&scope->launcher.error, ERROR_FP_POLICY, "%s", luaL_tolstring(L, top + 1, NULL));
  lua_settop(L, top);
  return ok;
}

// The build system must see the signal that ended the compiler.
static int push_status(lua_State *L, Scope *scope, int status) {
  if (status < 0) {
    free_scope(scope);
    signal(-status, SIG_DFL);
    raise(-status);
    _exit(128 - status);
  }
  lua_pushinteger(L, status);
  return 1;
}

static void add_news(lua_State *L, const Launcher *launcher, const char *message) {
  if (launcher_is_news(launcher, message)) {
    lua_pushstring(L, message);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
}

static int core_launch(lua_State *L) {
  bool is_step = lua_toboolean(L, 3);
  lua_settop(L, 2);
  const Policy *policy = bind_push_policy(L, 1);
  lua_replace(L, 1);
  Scope *scope = push_scope(L, 2);
  Launcher *launcher = &scope->launcher;
  scope->L = L;
  *launcher = (Launcher){policy, .accepts = bind_has_custom_rules(L, 1, "source") ? accepts : NULL,
                         .context = scope, .skips_rules = bind_has_custom_rules(L, 1, "build")};
  int status = (is_step ? launcher_cicc : launcher_compile)(launcher, &scope->command);
  Error *error = &launcher->error;
  if (error->kind != ERROR_NONE && error->kind != ERROR_FP_POLICY && status >= 0)
    bind_raise(L, error);
  push_status(L, scope, error->kind == ERROR_FP_POLICY ? LAUNCHER_REFUSED : status);
  lua_newtable(L);
  for (size_t i = 0; i < launcher->warnings.count; i++)
    add_news(L, launcher, launcher->warnings.items[i]);
  lua_newtable(L);
  ceiling_amend_advice(bind_ceiling(L), error);
  for (size_t i = 0; error->kind != ERROR_NONE && i <= error->others.count; i++)
    add_news(L, launcher, error_at(error, i)->message);
  return 3;
}

static int core_run_command(lua_State *L) {
  bool captures = lua_toboolean(L, 2);
  lua_settop(L, 1);
  Scope *scope = push_scope(L, 1);
  int status = launcher_run(&scope->launcher, &scope->command, captures ? &scope->output : NULL);
  if (scope->launcher.error.kind != ERROR_NONE)
    bind_raise(L, &scope->launcher.error);
  push_status(L, scope, status);
  lua_pushstring(L, text_string(&scope->output));
  return 2;
}

void bind_open_launcher(lua_State *L) {
  static const luaL_Reg internals[] = {
      {"launch", core_launch}, {"run_command", core_run_command}, {0}};
  bind_add_internals(L, internals);
}
