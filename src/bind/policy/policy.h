// What the bindings of the policy share.
#pragma once

#include "bind/types.h"

// Its object is a Policy, and its user value is the list of its custom rules.
extern const BindType policy_type;

// Pushes a new policy made from the value at `index`: a policy, a table for gpu.policy, or nil for
// the strict one. What a table leaves unsaid is made as strict as `ceiling`.
Policy *policy_push_new(lua_State *L, int index, const Ceiling *ceiling);
// Reads the reason at `index`, which a policy with waivers must have.
void policy_read_reason(lua_State *L, int index, Policy *policy);
// The rules named at `index`: a list, or "all".
RuleSet policy_check_rules(lua_State *L, int index, const char *what);
void policy_push_rules(lua_State *L, RuleSet rules);

// Pushes the list that a handle keeps for the `rules` table at `index`.
void custom_rules_push_list(lua_State *L, int index);
// Pushes a `rules` table for the list at `index`.
void custom_rules_push_table(lua_State *L, int index);
// As bind_has_custom_rules and bind_run_custom_rules, for the list or nil at the absolute index
// `list`. They may leave values on the stack.
bool custom_rules_exist(lua_State *L, int list, const char *stage);
bool custom_rules_run(lua_State *L, int list, const char *stage, int subject, int control);
// Whether the error at the absolute index is Ctrl-C. It may push.
bool custom_rule_was_interrupted(lua_State *L, int index);
