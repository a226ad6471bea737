// The policy object.
#include "bind/policy/policy.h"

#include <string.h>

// In each, the second word stands for true.
static const char *const conflict_words[] = {"refuse", "override", NULL};
static const char *const intrinsics_words[] = {"allow", "refuse", NULL};
static const char *const warnings_words[] = {"warn", "error", NULL};

static RuleSet check_rule_names(lua_State *L, int index) {
  const char *names[RULE_COUNT + 2] = {[RULE_COUNT] = "all"};
  for (Rule rule = 0; rule < RULE_COUNT; rule++)
    names[rule] = rule_name(rule);
  RuleSet rules = 0;
  const char *rest = bind_check_string(L, index, "a waived rule");
  while (*(rest += strspn(rest, RULE_SEPARATORS))) {
    rest += strlen(lua_pushlstring(L, rest, strcspn(rest, RULE_SEPARATORS)));
    int choice = bind_check_choice(L, -1, "a waived rule", names);
    rules |= choice == RULE_COUNT ? RULES_ALL : RULE_BIT(choice);
    lua_pop(L, 1);
  }
  return rules;
}

RuleSet policy_check_rules(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) == LUA_TSTRING)
    return check_rule_names(L, index);
  if (!lua_istable(L, index))
    bind_type_error(L, index, what, "a list of rules or \"all\"");
  index = lua_absindex(L, index);
  RuleSet rules = 0;
  for (size_t i = bind_check_list(L, index, what); i > 0; i--) {
    lua_rawgeti(L, index, (lua_Integer)i);
    rules |= check_rule_names(L, -1);
    lua_pop(L, 1);
  }
  return rules;
}

void policy_push_rules(lua_State *L, RuleSet rules) {
  lua_newtable(L);
  lua_Integer count = 0;
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    if (rules & RULE_BIT(rule)) {
      lua_pushstring(L, rule_name(rule));
      lua_rawseti(L, -2, ++count);
    }
  }
}

void policy_read_reason(lua_State *L, int index, Policy *policy) {
  const char *reason = lua_isnoneornil(L, index) ? NULL : bind_check_string(L, index, "reason");
  free(policy->reason);
  policy->reason = mem_string(reason);
  Error error = {0};
  if (!policy_check_reason(policy, &error))
    bind_raise(L, &error);
}

// The screen compares words, so an entry such as "-mllvm -x" vouches for both of its own.
static void read_trust(lua_State *L, int index, Strings *trusted) {
  size_t count = bind_check_list(L, index, "trust");
  for (size_t i = 1; i <= count; i++) {
    Error error = {0};
    lua_rawgeti(L, index, (lua_Integer)i);
    if (!options_split(bind_check_string(L, -1, "a trusted option"), trusted, &error))
      bind_raise(L, &error);
    lua_pop(L, 1);
  }
}

// Without `words`, the field is a boolean.
static void read_switch(lua_State *L, int table, const char *key, const char *const *words,
                        bool *value) {
  if (bind_field(L, table, key)) {
    *value = words ? bind_check_choice(L, -1, key, words) : bind_check_boolean(L, -1, key);
    lua_pop(L, 1);
  }
}

// Fills the policy on top of the stack.
static void read_table(lua_State *L, int table, Policy *policy) {
  static const char *const keys[] = {"waive",       "reason",       "on_conflict", "trust",
                                     "intrinsics",  "warnings",     "rules",       "binaries",
                                     "experiments", "reproducible", NULL};
  int handle = lua_gettop(L);
  bind_check_keys(L, table, "gpu.policy", keys);
  if (bind_field(L, table, "waive"))
    policy->waived = policy_check_rules(L, -1, "waive");
  if (!bind_field(L, table, "reason"))
    lua_pushnil(L);
  policy_read_reason(L, -1, policy);
  if (bind_field(L, table, "trust"))
    read_trust(L, lua_gettop(L), &policy->trusted);
  read_switch(L, table, "on_conflict", conflict_words, &policy->override);
  read_switch(L, table, "intrinsics", intrinsics_words, &policy->refuse_intrinsics);
  read_switch(L, table, "warnings", warnings_words, &policy->warnings_are_errors);
  read_switch(L, table, "reproducible", NULL, &policy->reproducible);
  read_switch(L, table, "binaries", NULL, &policy->allows_binaries);
  read_switch(L, table, "experiments", NULL, &policy->allows_experiments);
  if (bind_field(L, table, "rules")) {
    custom_rules_push_list(L, lua_gettop(L));
    lua_setiuservalue(L, handle, 1);
  }
  lua_settop(L, handle);
}

Policy *policy_push_new(lua_State *L, int index, const Ceiling *ceiling) {
  bool given = !lua_isnoneornil(L, index);
  index = lua_absindex(L, index);
  void **slot = bind_new(L, &policy_type);
  Policy *policy = *slot = mem_zeroed(sizeof *policy);
  const Policy *original = given ? bind_test(L, index, &policy_type) : NULL;
  if (original) {
    policy_copy(policy, original);
    lua_getiuservalue(L, index, 1);
    lua_setiuservalue(L, -2, 1);
    return policy;
  }
  *policy = ceiling_strict_policy(ceiling);
  if (given && !lua_istable(L, index))
    bind_type_error(L, index, "policy", "a policy or a table");
  if (given)
    read_table(L, index, policy);
  return policy;
}

static int core_rules(lua_State *L) {
  lua_createtable(L, RULE_COUNT, 0);
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    lua_newtable(L);
    bind_set_string(L, "name", rule_name(rule));
    bind_set_string(L, "holds", rule_texts[rule].promise);
    bind_set_string(L, "consequence", rule_texts[rule].consequence);
    bind_set_string(L, "example", rule_texts[rule].example);
    lua_rawseti(L, -2, (lua_Integer)rule + 1);
  }
  return 1;
}

static void release(void *object) {
  policy_free(object);
  free(object);
}

static void describe(const void *object, Text *out) {
  const Policy *policy = object;
  if (policy->waived) {
    char *rules = policy->waived == RULES_ALL ? NULL : rules_phrase(policy->waived);
    text_format(out, "waives %s (%s)", rules ? rules : "all rules",
                policy->reason ? policy->reason : "");
    free(rules);
  } else {
    text_add(out, "strict");
  }
  text_add(out, policy->reproducible ? ", reproducible" : "");
  text_add(out, policy->override ? ", overrides conflicts" : "");
  text_add(out, policy->refuse_intrinsics ? ", refuses intrinsics" : "");
  text_add(out, policy->warnings_are_errors ? ", warnings are errors" : "");
  for (size_t i = 0; i < policy->trusted.count; i++)
    text_format(out, "%s %s", i ? "" : ", trusts", policy->trusted.items[i]);
}

static int field(lua_State *L) {
  const Policy *policy = bind_check(L, 1, &policy_type, "self");
  lua_getiuservalue(L, 1, 1);
  lua_newtable(L);
  custom_rules_push_table(L, lua_gettop(L) - 1);
  lua_setfield(L, -2, "rules");
  policy_push_rules(L, policy->waived);
  lua_setfield(L, -2, "waive");
  bind_push_strings(L, &policy->trusted);
  lua_setfield(L, -2, "trust");
  bind_set_string(L, "reason", policy->reason);
  bind_set_string(L, "on_conflict", conflict_words[policy->override]);
  bind_set_string(L, "intrinsics", intrinsics_words[policy->refuse_intrinsics]);
  bind_set_string(L, "warnings", warnings_words[policy->warnings_are_errors]);
  bind_set_boolean(L, "reproducible", policy->reproducible);
  bind_set_boolean(L, "binaries", policy->allows_binaries);
  bind_set_boolean(L, "experiments", policy->allows_experiments);
  return bind_pick_field(L);
}

static const luaL_Reg fields[] = {{"waive", field},
                                  {"reason", field},
                                  {"on_conflict", field},
                                  {"trust", field},
                                  {"intrinsics", field},
                                  {"warnings", field},
                                  {"rules", field},
                                  {"binaries", field},
                                  {"experiments", field},
                                  {"reproducible", field},
                                  {0}};

const BindType policy_type = {
    .name = "policy", .fields = fields, .release = release, .describe = describe};

void bind_open_policy(lua_State *L) {
  bind_register(L, &policy_type);
  bind_add_internals(L, (const luaL_Reg[]){{"rules", core_rules}, {0}});
}
