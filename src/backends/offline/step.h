// Runs nvcc or hipcc, in a worker and in its current directory.
//
// These compilers are programs, so the worker cannot answer their questions about files directly.
// Each of their processes is given gpulua-relay.so, which passes the questions to the worker over
// a socket, one at a time.
#pragma once

#include "backends/backend.h"

// A question is the asker's process number, then a path. The answer is one of these bytes, then the
// path to use instead, if there is one.
#define RELAY_PRESENT '+'
#define RELAY_ABSENT '-'

// Appends `input`'s options to `words`, once fpguard_verify has passed them. It leaves out -D and
// -U, which the source has as lines. Both compilers hand their options to a shell, so a word that a
// shell would change is a `usage` error.
bool step_add_options(const CompileInput *input, Strings *words, Error *error);
// Writes `input`'s source as LOG_MAIN_FILE. For each name expression, it adds a variable that holds
// the kernel's address, named `prefix` and a number from 1.
bool step_write_source(const CompileInput *input, const char *prefix, Error *error);
bool step_write(const char *name, const Text *bytes, Error *error);
// Runs the program `words[0]` and appends what it printed to `log`. Its reads go to `watch`, unless
// that is NULL. If it succeeds, `output` is replaced by the file `made`; if not, it is a `compile`
// error, or a `crash` after a signal.
bool step_run(const Strings *words, Watcher *watch, const char *made, Text *output, Text *log,
              Error *error);
void step_add_words(Strings *words, const char *const *more);
#define STEP_ADD(words, ...) step_add_words(words, (const char *const[]){__VA_ARGS__, NULL})
