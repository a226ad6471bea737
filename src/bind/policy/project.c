// Loads the project's policy as this state's ceiling, and makes every other policy under it.
#include "base/file.h"
#include "base/limits.h"
#include "bind/policy/policy.h"

#include <string.h>

#define REGISTRY_KEY "gpulua.project_policy"

// In a userdata of the registry, whose user value is the policy once it is loaded.
typedef struct {
  char *spelling, *path; // The variable's value, and where that pointed when it was first seen.
  bool loading, loaded;
  Ceiling ceiling;
} Project;

static int collect_project(lua_State *L) {
  Project *project = lua_touserdata(L, 1);
  free(project->spelling);
  free(project->path);
  ceiling_free(&project->ceiling);
  *project = (Project){0};
  return 0;
}

// The command line's --policy sets the variable after start-up. Unsetting it lifts no ceiling.
static void follow_variable(Project *project) {
  const char *value = getenv(CEILING_VARIABLE);
  if (!value || !*value || (project->spelling && strcmp(project->spelling, value) == 0))
    return;
  free(project->spelling);
  free(project->path);
  project->spelling = mem_string(value);
  project->path = file_absolute_path(value);
}

static Project *get_project(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  Project *project = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return project;
}

// The file has globals of its own, in front of the script's, and `gpu` is among them.
static void push_environment(lua_State *L) {
  lua_newtable(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getfield(L, -1, "gpulua");
  lua_setfield(L, -3, "gpu");
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushglobaltable(L);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

// Runs the file and returns a private copy of its policy.
static int run_file(lua_State *L) {
  Project *project = get_project(L);
  Text *text = bind_scope(L, sizeof(*text), bind_free_text);
  Error error = {0};
  if (!file_read(project->path, LIMIT_SOURCE_BYTES, text, NULL, &error))
    bind_raise(L, &error);
  const char *code = text_string(text);
  size_t size = text->size;
  if (!source_check_text(project->spelling, &code, &size, &error))
    bind_raise(L, &error);
  if (luaL_loadbufferx(L, code, size, lua_pushfstring(L, "@%s", project->spelling), "t") != LUA_OK)
    return lua_error(L);
  push_environment(L);
  lua_setupvalue(L, -2, 1);
  lua_call(L, 0, 1);
  if (lua_isnil(L, -1))
    bind_usage(L, "it must return a policy, as in: return gpu.policy {}");
  ceiling_set(&project->ceiling, project->spelling, policy_push_new(L, -1, &(Ceiling){0}));
  return 1;
}

static void load(lua_State *L, Project *project) {
  lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  lua_pushcfunction(L, run_file);
  project->loading = true;
  int status = lua_pcall(L, 0, 1, 0);
  project->loading = false;
  if (status != LUA_OK) {
    if (lua_istable(L, -1))
      bind_field(L, -1, "message");
    bind_usage(L, "cannot load the project's policy %s: %s", project->spelling,
               luaL_tolstring(L, -1, NULL));
  }
  lua_setiuservalue(L, -2, 1);
  lua_pop(L, 1);
  project->loaded = true;
}

// Pushes the project's policy, or nil. It is loaded at first use, and a file that cannot be loaded
// raises an error every time.
static const Ceiling *push_project(lua_State *L) {
  Project *project = get_project(L);
  if (!project->loaded && !project->loading) {
    follow_variable(project);
    if (project->path)
      load(L, project);
  }
  lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  lua_getiuservalue(L, -1, 1);
  lua_remove(L, -2);
  return &project->ceiling;
}

static void check_ceiling(lua_State *L, const Policy *policy) {
  Error error = {0};
  if (!ceiling_admits(&get_project(L)->ceiling, policy, &error))
    bind_raise(L, &error);
}

const Ceiling *bind_ceiling(lua_State *L) {
  const Ceiling *ceiling = push_project(L);
  lua_pop(L, 1);
  return ceiling;
}

// With nil at `index`, the result is the project's policy if `by_default`, and else the strict one.
static Policy *push_within_ceiling(lua_State *L, int index, bool by_default) {
  index = lua_absindex(L, index);
  const Ceiling *ceiling = push_project(L);
  Policy *policy = policy_push_new(L, lua_isnil(L, index) && by_default ? -1 : index, ceiling);
  lua_remove(L, -2);
  check_ceiling(L, policy);
  return policy;
}

// Always a copy, so that closing a policy takes nothing from a context that was given it.
const Policy *bind_push_policy(lua_State *L, int index) {
  return push_within_ceiling(L, index, true);
}

// Pushes the project's custom rules and then the policy's. Nil stands for none, or the same again.
static void push_custom_rules(lua_State *L, int policy) {
  push_project(L);
  if (!lua_isnil(L, -1)) {
    lua_getiuservalue(L, -1, 1);
    lua_remove(L, -2);
  }
  lua_getiuservalue(L, policy, 1);
  if (lua_rawequal(L, -1, -2)) {
    lua_pop(L, 1);
    lua_pushnil(L);
  }
}

bool bind_has_custom_rules(lua_State *L, int policy, const char *stage) {
  int top = lua_gettop(L);
  push_custom_rules(L, policy);
  bool found = custom_rules_exist(L, top + 1, stage) || custom_rules_exist(L, top + 2, stage);
  lua_settop(L, top);
  return found;
}

bool bind_run_custom_rules(lua_State *L, int policy, const char *stage, int subject, int control) {
  int top = lua_gettop(L);
  push_custom_rules(L, policy);
  bool ok = custom_rules_run(L, top + 1, stage, subject, control) &&
            custom_rules_run(L, top + 2, stage, subject, control);
  lua_copy(L, -1, top + 1);
  lua_settop(L, top + !ok);
  return ok;
}

static int gpu_policy(lua_State *L) {
  lua_settop(L, 1);
  push_within_ceiling(L, 1, false);
  return 1;
}

static int core_default_policy(lua_State *L) {
  lua_pushnil(L);
  bind_push_policy(L, -1);
  return 1;
}

static int core_experiment_policy(lua_State *L) {
  lua_settop(L, 4);
  RuleSet more = policy_check_rules(L, 2, "waive");
  Policy *policy = push_within_ceiling(L, 1, true);
  if (more & ~policy->waived) {
    policy->waived |= more;
    policy->for_experiment = true;
    policy_read_reason(L, 3, policy);
  }
  if (!lua_isnil(L, 4))
    policy->reproducible = bind_check_boolean(L, 4, "reproducible");
  check_ceiling(L, policy);
  return 1;
}

void bind_open_project(lua_State *L) {
  static const luaL_Reg internals[] = {
      {"default_policy", core_default_policy}, {"experiment_policy", core_experiment_policy}, {0}};
  lua_pushcfunction(L, gpu_policy);
  lua_setfield(L, -2, "policy");
  bind_add_internals(L, internals);
  if (lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY) != LUA_TNIL)
    return;
  Project *project = lua_newuserdatauv(L, sizeof(*project), 1);
  *project = (Project){0};
  lua_newtable(L);
  lua_pushcfunction(L, collect_project);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_setfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  // Now, before a script can change directory.
  follow_variable(project);
}
