// Code for a launch, from the cache or else from a worker.
#pragma once

#include "compile/compilation.h"

// As CodeSource.get, for a finished Compilation. GPULUA_CACHE=require does not forbid it.
bool generate_for_launch(const void *compilation, const CodeRequest *request, Text *code,
                         Error *error);
