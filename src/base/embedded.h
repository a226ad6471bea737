// Files that the build compiles into gpulua. Each list ends with an entry whose path is NULL.
#pragma once

#include <stdbool.h>
#include <string.h>

typedef struct {
  const char *path;  // From its folder, such as "gpulua/init.lua" or "gpulua.h".
  const char *bytes; // A NUL follows them.
  size_t size;
  bool is_module; // The bytes are Lua bytecode.
} EmbeddedFile;

// The C library has kernels/. Only the bindings have lua/.
extern const EmbeddedFile embedded_kernels[], embedded_lua[];

// NULL if there is none.
static inline const EmbeddedFile *embedded_find(const EmbeddedFile *files, const char *path) {
  while (files->path && strcmp(files->path, path) != 0)
    files++;
  return files->path ? files : NULL;
}
