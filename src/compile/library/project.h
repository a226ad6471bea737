// A project's policy, for a process that has no Lua. The policy is a Lua file, so the gpulua
// executable runs it, with lua/gpulua/project.lua.
#pragma once

#include "compile/compilation.h"

// All zeroes is no project. Everything is owned.
typedef struct {
  char *path; // Absolute.
  Ceiling ceiling;
  bool has_custom_rules;
  Error error; // Why it could not be loaded.
} Project;

// From GPULUA_POLICY.
void project_load(Project *project);
// Only Lua can check custom rules, so the executable builds what the settings ask for too.
bool project_check_rules(const Project *project, const Pairs *settings, const Digest *key,
                         Error *error);
void project_free(Project *project);
