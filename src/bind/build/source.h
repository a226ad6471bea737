// A program's text, from and to the table that ctx:program takes.
#pragma once

#include "bind/bind.h"
#include "compile/source/source.h"

// Fills an empty source, which the caller owns through a scope, from a string or a table.
void bind_read_source(lua_State *L, int index, Source *source);
// Adds just the `defines` and `headers` of the table at `index`.
void bind_read_defines_and_headers(lua_State *L, int index, Source *source);
// Pushes a table of plain data from which bind_read_source makes the same source, in any directory.
void bind_push_source(lua_State *L, const Source *source);
