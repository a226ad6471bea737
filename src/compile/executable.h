// Puts a question to the gpulua executable, for work that needs Lua, or a process of its own. Its
// other end is lua/gpulua/answer.lua.
#pragma once

#include "base/error.h"

// Calls the function that `module` returns, with no project's policy, and appends its two results.
// What it raises becomes `error`.
bool executable_ask(const char *module, const Pairs *question, double seconds, Pairs *answer,
                    Text *bytes, Error *error);
