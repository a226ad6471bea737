// Finds and starts gpulua's other programs.
#pragma once

#include <sys/types.h>

// Where a child finds the socket or file that joins it to its parent.
#define CHILD_DESCRIPTOR 3
// Set in the processes of an application under `gpulua run`, to the path of the run's journal.
#define RUN_VARIABLE "GPULUA_RUN"

// The real directory of the executable or library that holds this code, or "" if it is unknown.
// Every build and installation keeps the other programs there.
const char *install_directory(void);

// Starts `words[0]` with default signals, no input, and no open file but `link`. It has a process
// group of its own, so that Ctrl-C reaches only its parent. What it prints is added to the file
// `output`, or for NULL goes to standard error. The hooks of `gpulua run` stay out of it, and
// it gets the application's OpenCL loader. Returns 0 or an error number.
int process_start(char *const *words, char *const *environment, int link, const char *output,
                  pid_t *child);
