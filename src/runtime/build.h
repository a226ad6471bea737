// A program compiled for one lane of its context, and loaded there when a kernel is first needed.
#pragma once

#include "compile/compilation.h"
#include "runtime/program.h"

// The binary of a compilation, or of one of its instances, in the driver.
typedef struct {
  const Compilation *of;
  DeviceModule *module;
  Artifact *fresh; // The compile that took the place of a refused binary, or NULL.
} Loaded;

typedef struct {
  size_t references;
  Program *program;
  size_t lane;
  Compilation *compilation;
  LIST(Loaded) loaded;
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

// Where to find one kernel. Both pointers hold while the build lives.
typedef struct {
  const Symbol *symbol;
  DeviceModule *module; // Loaded on the queue of the build's lane.
} KernelCode;

// Opens the lane and loads the binary at first use, and compiles again if the driver refuses it.
bool build_kernel_code(Build *build, const char *name, KernelCode *code, Error *error);
