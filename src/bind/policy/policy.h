// What the bindings of the policy share.
#ifndef GPULUA_BIND_POLICY_POLICY_H
#define GPULUA_BIND_POLICY_POLICY_H

#include "bind/types.h"

// The object behind a policy's handle, whose user value lists the team's rules.
typedef struct {
  Policy policy;
  bool binaries, experiments; // What a project's policy permits.
  bool for_experiment;        // Its waivers may pass the ceiling if the project permits that.
} ScriptPolicy;

extern const BindType policy_type;

// Pushes a new policy made from the value at `index`: a policy, a table for gpu.policy, or nil for
// the strict one. What a table leaves unsaid is made as strict as `project`, which may be NULL.
ScriptPolicy *policy_push_new(lua_State *L, int index, const ScriptPolicy *project);

// Remembers where GPULUA_POLICY points, before a script can change directory.
void project_locate(lua_State *L);
// Pushes the project's policy, which is loaded at first use, and gives it. If there is none, pushes
// nil and gives NULL. A file that cannot be loaded raises an error every time.
const ScriptPolicy *project_push(lua_State *L);
// Raises `fp_policy` if `policy` is looser than the project's.
void project_check_ceiling(lua_State *L, const ScriptPolicy *policy);

// Pushes the list that a handle keeps for the `rules` table at `index`.
void team_rules_push_list(lua_State *L, int index);
// Pushes a `rules` table for the list at `index`.
void team_rules_push_table(lua_State *L, int index);

// The rules named at `index`: a list, or "all".
RuleSet policy_check_rules(lua_State *L, int index, const char *what);
void policy_push_rules(lua_State *L, RuleSet rules);

// policy:check, and the functions of "gpulua.core" that answer questions about options.
int policy_check_method(lua_State *L);
extern const luaL_Reg policy_option_functions[];

#endif
