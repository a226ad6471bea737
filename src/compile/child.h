// One gpulua-worker process, from its start to its end.
#pragma once

#include "fpguard/options/options.h"

#include <sys/types.h>

typedef struct {
  pid_t pid;  // Also its process group.
  int socket; // Never blocks.
  char *scratch;
} Child;

bool child_start(Child *child, const FpTarget *target, Error *error);
// Lets it go on, if something has stopped it.
void child_resume(const Child *child);
// Whether something has deleted its scratch directory.
bool child_lost_files(const Child *child);
// Kills it and whatever it started, without waiting. Returns false if it was already reaped.
bool child_kill(const Child *child);
// Kills it, waits, and removes its scratch directory. If `crash` is not NULL, it
// gets an error that tells how the process had ended and what it last printed.
void child_stop(Child *child, Error *crash);
// Lets go of a process that belongs to the parent of a fork.
void child_forget(Child *child);
