// nvcc and hipcc as a session knows them, which never runs either: where they are, what identifies
// them, and the devices that compile with them.
#pragma once

#include "backends/backend.h"

// One installation. Everything is owned.
struct Installation {
  const OfflineCompiler *compiler;
  char *program, *companion; // As in Target.
  int major, minor;
  int llvm_version; // 0 where it is not known.
  Pairs identity;
  Strings system_dirs;
  Devices bases, devices; // Each of `devices` stands in for the base with its index.
};

// Lists end with NULL.
struct OfflineCompiler {
  const char *name;            // "nvcc"
  const char *replaced;        // What `compiler` calls the back end's own, such as "nvrtc".
  const char *variable;        // Names the program.
  const char *const *prefixes; // Tried after PATH: variables that name a prefix, and prefixes.
  const char *advice;          // What to install.
  // The variables that add options at the start and at the end of its command, or NULL.
  const char *options_before, *options_after;
  // What starts the text with which the vendor names a build of its programs, or NULL. It serves as
  // a build ID, since hashing them takes longer than a cache hit may.
  const char *stamp;
  ToolchainKind kind;
  const OptionTable *option_table;
  // Whether this is the compiler itself, and not a wrapper that would hide it. May be NULL.
  bool (*is_real)(const char *program);
  // The path of Target.companion, which the caller frees; or NULL after an `unavailable` error.
  char *(*find_companion)(const char *program, const Strings *options, Error *error);
  // Fills the versions, the identity and the system directories.
  bool (*identify)(Installation *installation, Hashes *hashes, Error *error);
  // The compiler is kept from including its own header first, so that macros and repairs can come
  // before the C++ library. These lines define __host__ and __device__, and include that header.
  const char *qualifiers, *built_ins;
  const Compiler *compiler;
};

// The device that is `base` in all but its compiler. `options` are those for the host, which may
// choose its compiler. Fails with an `unavailable` error that says what to install.
const Device *offline_device(Inventory *inventory, const Device *base, const Strings *options,
                             Error *error);

// Whether this name or path leads to the compiler itself, and not to a wrapper or to nothing.
bool offline_is_compiler(const OfflineCompiler *compiler, const char *name);

// Frees all that it holds but its devices.
void installation_free(Installation *installation);

// For the compilers' own files. Each string that these give is the caller's to free.

// The real path of the program that a shell would run for `name`, passing over links to ccache; or
// NULL.
char *offline_find_program(const char *name);
// Adds the files that match `pattern` under `directory` to the identity. Says whether any did.
bool offline_identify(Installation *installation, Hashes *hashes, const char *label,
                      const char *directory, const char *pattern);
// Adds the first of these directories that has `header`, and gives it. Where the host's compiler
// searches that anyway, or none has it, a directory that does not exist stands in. Borrowed.
const char *offline_add_headers(Installation *installation, const char *directory,
                                const char *pattern, const char *header);
