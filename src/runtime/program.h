// A source, or a binary for each device, and how its latest builds went.
#pragma once

#include "compile/source/source.h"
#include "runtime/context.h"

typedef enum {
  STATUS_NONE,
  STATUS_SUCCESS,
  STATUS_ERROR,
} BuildStatus;

// Of the latest build for one lane. It holds no Build, which would make a cycle of references.
typedef struct {
  BuildStatus status;
  char *log;
  Strings options;
  Artifact *artifact; // NULL unless the status is STATUS_SUCCESS.
} Outcome;

typedef struct {
  size_t references;
  Context *context;
  Source source;       // Has only a name in a program made from binaries.
  Artifact **binaries; // One for each lane, or NULL in a program made from source.
  Outcome *outcomes;   // One for each lane.
  size_t live_kernels; // Kernels keep this count.
} Program;

// Takes over what `source` holds, and leaves it empty.
Program *program_from_source(Context *context, Source *source);
// Takes one binary for each lane, and has a worker load each first, since a bad one can crash a
// driver.
Program *program_from_binaries(Context *context, const Text *binaries, Error *error);
Program *program_retain(Program *program);
void program_release(Program *program);

// `artifact` is NULL for a failure. Copies or retains what it is given.
void program_record(Program *program, size_t lane, const Strings *options, const char *log,
                    Artifact *artifact);
