// Custom rules, which are Lua functions. A policy keeps them as a list of { name, stage, check },
// sorted by name, which no script can reach.
#include "base/limits.h"
#include "bind/policy/policy.h"

#include <limits.h>
#include <string.h>

static const char *const stages[] = {"source", "build", NULL};

// The list keeps the result alive.
static const char *rule_string(lua_State *L, int rule, const char *key) {
  lua_getfield(L, rule, key);
  const char *value = lua_tostring(L, -1);
  lua_pop(L, 1);
  return value;
}

// Pushes a checked copy of the rule at `index`.
static void push_rule(lua_State *L, int index, const char *name) {
  static const char *const keys[] = {"stage", "check", NULL};
  Rule built_in = 0;
  if (rule_from_name(name, &built_in))
    bind_usage(L, "%s is one of gpulua's rules; give yours another name", name);
  const char *what = lua_pushfstring(L, "rules.%s", name);
  bind_check_keys(L, index, what, keys);
  if (!bind_field(L, index, "stage"))
    bind_usage(L, "%s needs a stage: \"source\" or \"build\"", what);
  const char *stage = stages[bind_check_choice(L, -1, "a rule's stage", stages)];
  if (!bind_field(L, index, "check") || !lua_isfunction(L, -1))
    bind_usage(L, "%s needs a function as its check", what);
  lua_createtable(L, 0, 3);
  lua_insert(L, -2);
  lua_setfield(L, -2, "check");
  bind_set_string(L, "name", name);
  bind_set_string(L, "stage", stage);
  lua_replace(L, -3);
  lua_pop(L, 1);
}

// Pops a rule into its place in the list.
static void insert_rule(lua_State *L, int list) {
  const char *name = rule_string(L, -1, "name");
  lua_Integer at = (lua_Integer)lua_rawlen(L, list) + 1;
  for (; at > 1; at--) {
    lua_rawgeti(L, list, at - 1);
    if (strcmp(rule_string(L, -1, "name"), name) < 0) {
      lua_pop(L, 1);
      break;
    }
    lua_rawseti(L, list, at);
  }
  lua_rawseti(L, list, at);
}

void custom_rules_push_list(lua_State *L, int index) {
  bind_check_table(L, index, "rules");
  lua_newtable(L);
  int list = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_rawlen(L, list) == LIMIT_LIST_ITEMS)
      bind_fail(L, ERROR_LIMIT, "a policy has more than %zu rules", LIMIT_LIST_ITEMS);
    push_rule(L, lua_gettop(L), bind_check_string(L, -2, "a rule's name"));
    insert_rule(L, list);
  }
}

void custom_rules_push_table(lua_State *L, int index) {
  lua_newtable(L);
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, index); i++) {
    lua_rawgeti(L, index, i);
    lua_newtable(L);
    bind_set_string(L, "stage", rule_string(L, -2, "stage"));
    lua_getfield(L, -2, "check");
    lua_setfield(L, -2, "check");
    lua_setfield(L, -3, rule_string(L, -2, "name"));
    lua_pop(L, 1);
  }
}

// Pushes the next rule of that stage after position `*at`, or returns false.
static bool push_next_rule(lua_State *L, int list, const char *stage, lua_Integer *at) {
  while (++*at <= (lua_Integer)lua_rawlen(L, list)) {
    lua_rawgeti(L, list, *at);
    if (strcmp(rule_string(L, -1, "stage"), stage) == 0)
      return true;
    lua_pop(L, 1);
  }
  return false;
}

bool custom_rules_exist(lua_State *L, int list, const char *stage) {
  return push_next_rule(L, list, stage, &(lua_Integer){0});
}

// The text in the value at `index`, a string or an error's table, or NULL. It may push.
static const char *message_at(lua_State *L, int index) {
  if (lua_istable(L, index) && bind_field(L, index, "message"))
    index = -1;
  return lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : NULL;
}

bool custom_rule_was_interrupted(lua_State *L, int index) {
  return lua_istable(L, index) && bind_field(L, index, "kind") && lua_type(L, -1) == LUA_TSTRING &&
         strcmp(lua_tostring(L, -1), error_kind_name(ERROR_INTERRUPTED)) == 0;
}

// Takes the file and line from an objection that is a table, such as an error's.
static void read_place(lua_State *L, int index, const char **file, lua_Integer *line) {
  if (!lua_istable(L, index) || !bind_field(L, index, "file") || lua_type(L, -1) != LUA_TSTRING)
    return;
  *file = lua_tostring(L, -1);
  lua_Integer given = bind_field(L, index, "line") ? lua_tointeger(L, -1) : 0;
  *line = given > 0 && given <= INT_MAX ? given : 0;
}

// Calls the rule on top of the stack. If it objects, leaves the error's table on top. Ctrl-C
// is no objection to one build, so it is raised.
static bool run_rule(lua_State *L, int subject) {
  int result = lua_gettop(L) + 1;
  const char *name = rule_string(L, -1, "name");
  lua_getfield(L, -1, "check");
  lua_pushvalue(L, subject);
  bool raised = lua_pcall(L, 1, 2, 0) != LUA_OK;
  if (raised && custom_rule_was_interrupted(L, result)) {
    lua_settop(L, result);
    lua_error(L);
  }
  bool denies = lua_isboolean(L, result) && !lua_toboolean(L, result);
  int objection = lua_toboolean(L, result) || raised ? result : result + 1;
  const char *why = message_at(L, objection), *file = NULL;
  if (!raised && !denies && !why)
    return true;
  lua_Integer line = 0;
  read_place(L, objection, &file, &line);
  Error error = {0};
  error_format(&error, ERROR_FP_POLICY, "the custom rule %s %s%s%s", name,
               raised ? "raised an error" : "is broken", why ? ": " : "", why ? why : "");
  error.rule = mem_string(name);
  error.file = mem_string(file);
  error.line = (int)line;
  if (file)
    error_prefix(&error, line ? "%s:%d: " : "%s: ", file, error.line);
  bind_push_error(L, &error);
  return false;
}

static bool objects_to_control(lua_State *L, int rule, int control) {
  if (!control)
    return false;
  lua_pushvalue(L, rule);
  return !run_rule(L, control);
}

bool custom_rules_run(lua_State *L, int list, const char *stage, int subject, int control) {
  int top = lua_gettop(L);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  for (lua_Integer at = 0; push_next_rule(L, list, stage, &at); lua_settop(L, top)) {
    if (run_rule(L, subject))
      continue;
    int objection = lua_gettop(L);
    if (!objects_to_control(L, top + 1, control)) {
      lua_settop(L, objection);
      return false;
    }
  }
  return true;
}
