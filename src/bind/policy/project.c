// The project's policy: the default for every build, and a ceiling on every other policy.
#include "base/file.h"
#include "base/limits.h"
#include "bind/policy/policy.h"

#include <string.h>

#define VARIABLE "GPULUA_POLICY"
#define REGISTRY_KEY "gpulua.project_policy"

// In a userdata of the registry, whose user value is the policy once it is loaded.
typedef struct {
  char *spelling, *path; // The variable's value, and where that pointed when it was first seen.
  bool loading, loaded;
} Project;

static int collect_project(lua_State *L) {
  Project *project = lua_touserdata(L, 1);
  free(project->spelling);
  free(project->path);
  *project = (Project){0};
  return 0;
}

// The command line's --policy sets the variable after start-up. Unsetting it lifts no ceiling.
static void follow_variable(Project *project) {
  const char *value = getenv(VARIABLE);
  if (!value || !*value || (project->spelling && strcmp(project->spelling, value) == 0))
    return;
  free(project->spelling);
  free(project->path);
  project->spelling = mem_string(value);
  project->path = file_absolute_path(value);
}

void project_locate(lua_State *L) {
  if (lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY) == LUA_TNIL) {
    Project *project = lua_newuserdatauv(L, sizeof(*project), 1);
    *project = (Project){0};
    lua_newtable(L);
    lua_pushcfunction(L, collect_project);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
    follow_variable(project);
  }
  lua_pop(L, 1);
}

static Project *get_project(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  Project *project = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return project;
}

static void free_text(void *text) {
  text_free(text);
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
  const Project *project = get_project(L);
  Text *text = bind_scope(L, sizeof(*text), free_text);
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
  policy_push_new(L, -1, NULL);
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

const ScriptPolicy *project_push(lua_State *L) {
  Project *project = get_project(L);
  if (!project->loaded && !project->loading) {
    follow_variable(project);
    if (project->path)
      load(L, project);
  }
  lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  lua_getiuservalue(L, -1, 1);
  lua_remove(L, -2);
  return bind_test(L, -1, &policy_type);
}

// The registry keeps the result alive.
static const ScriptPolicy *get_ceiling(lua_State *L) {
  const ScriptPolicy *ceiling = project_push(L);
  lua_pop(L, 1);
  return ceiling;
}

// Raises the refusal whose end `error` holds.
_Noreturn static void forbid(lua_State *L, Error *error) {
  error_prefix(error, "the project's policy %s ", get_project(L)->spelling);
  bind_raise(L, error);
}

static bool check_waivers(const ScriptPolicy *policy, const ScriptPolicy *ceiling, Error *error) {
  RuleSet beyond = policy->policy.waived & ~ceiling->policy.waived;
  if (!beyond || (policy->for_experiment && ceiling->experiments))
    return true;
  char *rules = rules_phrase(beyond);
  if (policy->for_experiment)
    error_format(error, ERROR_FP_POLICY,
                 "lets no experiment waive %s, unless it says experiments = true", rules);
  else
    error_format(error, ERROR_FP_POLICY, "lets no script waive %s", rules);
  error->rule = mem_string(rule_name(rules_foremost(beyond)));
  free(rules);
  return false;
}

static bool check_trust(const Policy *policy, const Policy *ceiling, Error *error) {
  if (ceiling->waived & RULE_BIT(RULE_KNOWN_OPTIONS))
    return true;
  for (size_t i = 0; i < policy->trusted.count; i++) {
    const char *option = policy->trusted.items[i];
    if (!strings_contain(&ceiling->trusted, option)) {
      error_format(error, ERROR_FP_POLICY, "lets no script trust the option %s", option);
      error->rule = mem_string(rule_name(RULE_KNOWN_OPTIONS));
      error->option = mem_string(option);
      return false;
    }
  }
  return true;
}

static bool check_settings(const ScriptPolicy *policy, const ScriptPolicy *ceiling, Error *error) {
  const char *loosened =
      ceiling->policy.refuse_intrinsics && !policy->policy.refuse_intrinsics
          ? "intrinsics = \"allow\""
      : ceiling->policy.warnings_are_errors && !policy->policy.warnings_are_errors
          ? "warnings = \"warn\""
      : policy->binaries && !ceiling->binaries       ? "binaries = true"
      : policy->experiments && !ceiling->experiments ? "experiments = true"
                                                     : NULL;
  return !loosened || FAIL(error, ERROR_FP_POLICY, "lets no script say %s", loosened);
}

void project_check_ceiling(lua_State *L, const ScriptPolicy *policy) {
  const ScriptPolicy *ceiling = get_ceiling(L);
  Error error = {0};
  if (ceiling && !(check_waivers(policy, ceiling, &error) &&
                   check_trust(&policy->policy, &ceiling->policy, &error) &&
                   check_settings(policy, ceiling, &error)))
    forbid(L, &error);
}

void bind_check_binaries_allowed(lua_State *L) {
  const ScriptPolicy *ceiling = get_ceiling(L);
  if (ceiling && !ceiling->binaries) {
    Error error = {0};
    error_format(&error, ERROR_FP_POLICY,
                 "forbids programs made from binaries, whose arithmetic cannot be verified, unless "
                 "it says binaries = true");
    forbid(L, &error);
  }
}
