// A program compiled for one lane of its context, and loaded there when a kernel is first needed.
#pragma once

#include "compile/compilation.h"
#include "runtime/program.h"

// A variable in one module.
typedef struct {
  Variable variable;
  DeviceMemory *memory; // NULL until it is needed.
  // Where the build keeps it, once it is shared: `memory`, or that of another module.
  DeviceMemory *home;
} LoadedVariable;

// The binary of a compilation, or of one of its instances, in the driver.
typedef struct {
  const Compilation *of;
  DeviceModule *module;
  Artifact *fresh; // The compile that took the place of a refused binary, or NULL.
  bool has_run;

  // The rest is kept by runtime/variable.c.
  bool is_listed;
  LIST(LoadedVariable) variables;
  size_t shared_seen; // How many of the build's shared variables it has looked for.
} Loaded;

typedef struct {
  size_t references;
  Program *program;
  size_t lane;
  Compilation *compilation;
  LIST(Loaded *) loaded;
  LIST(const LoadedVariable *) shared; // The home of each variable that its modules share.
} Build;

// Takes over the compilation.
Build *build_new(Program *program, size_t lane, Compilation *compilation);
// As compilation_prepare, with the device and source of the program. A failure is recorded there.
Build *build_prepare(Program *program, size_t lane, CompileRequest *request, Error *error);
// As compilations_complete. Each result or error is recorded in its program.
bool builds_complete(Session *session, Build *const *builds, Error *errors, size_t count,
                     size_t jobs, Error *error);
Build *build_retain(Build *build);
void build_release(Build *build);

// Roughly the bytes that a finished build keeps.
size_t build_footprint(const Build *build);

// Opens the lane and loads the binary of the build's compilation, or of an instance, at first use.
// It compiles again if the driver refuses that. The result holds while the build lives.
Loaded *build_load(Build *build, const Compilation *owner, Error *error);
