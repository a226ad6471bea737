// The files under lua/, which the build compiles into gpulua.
#ifndef GPULUA_BIND_EMBEDDED_H
#define GPULUA_BIND_EMBEDDED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *path; // Such as "gpulua/init.lua".
  const unsigned char *bytes;
  size_t size;
  bool is_module; // The bytes are Lua bytecode.
} EmbeddedFile;

// Ends with an entry whose path is NULL.
extern const EmbeddedFile embedded_files[];

// NULL if there is none.
const EmbeddedFile *embedded_file(const char *path);

#endif
