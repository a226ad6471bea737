// The sizes past which input is refused with a `limit` error. docs/reference/limits.md lists them.
#pragma once

#include <stddef.h>

// One source file or header, and all of a program's own text together.
#define LIMIT_SOURCE_BYTES ((size_t)64 << 20)
// Everything that one compile includes.
#define LIMIT_INCLUDED_BYTES ((size_t)256 << 20)
#define LIMIT_INCLUDED_FILES ((size_t)16384)
#define LIMIT_INCLUDE_DEPTH 197
// Entries in any one list or map: options, defines, headers, files, include directories.
#define LIMIT_LIST_ITEMS ((size_t)4096)
// All options together.
#define LIMIT_OPTION_BYTES ((size_t)256 << 10)
#define LIMIT_BINARY_BYTES ((size_t)1 << 30)
