// A project's policy, for a process that has no Lua. The policy is a Lua file, so the gpulua
// executable runs it, with lua/gpulua/project.lua.
#pragma once

#include "compile/compilation.h"

// All zeroes is no project. Everything is owned.
typedef struct {
  char *path; // Absolute.
  bool has_custom_rules;
  Error error; // Why it could not be loaded.
} Project;

// Sets the session's ceiling from GPULUA_POLICY.
void project_load(Project *project, Session *session);
// Has the executable build what the settings ask for, since only Lua can check custom rules.
Compilation *project_compile(const Project *project, Session *session, const Device *device,
                             const Pairs *settings, Error *error);
void project_free(Project *project);
