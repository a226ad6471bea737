// The parts of the executable. Each adds its functions to the table of "gpulua.host", on top of the
// stack; a stock interpreter has no such module.
#pragma once

#include <lua.h>

// Also starts to turn Ctrl-C into an `interrupted` error in `L`, which must be the main thread.
void host_open_interrupt(lua_State *L);
void host_open_editor(lua_State *L);
void host_open_application(lua_State *L);
