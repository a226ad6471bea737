// Changes where a library's functions are found, in this process's copy of its symbol table.
//
// The loader's own way, la_symbind64, misses a caller that was built with -fno-plt or that takes a
// function's address. Every way of finding a function reads this table.
#pragma once

#include <link.h>
#include <stdbool.h>

// Gives the address that `name` is to have, which may be the one that it has.
typedef void *Replace(const char *name, void *address, const char *library);

// For a library that is mapped, but that nothing has been bound to. Returns false if it cannot.
bool exports_replace(const struct link_map *library, Replace *replace);
