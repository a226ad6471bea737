// The worker's private directory, which its parent made.
#pragma once

#include <stdbool.h>

// Absolute paths that last as long as the process.
typedef struct {
  const char *top;
  const char *work;     // The current directory, where a compiler finds nothing.
  const char *served;   // What the watch gives a compiler to read.
  const char *compiler; // The compiler's own files.
} Scratch;

extern Scratch scratch;

// Lays it out and moves into it. On failure the cause is in errno.
bool scratch_enter(const char *top);
// Removes what a job has left, but not the directories that a compiler made when it started.
void scratch_empty(void);

// Remembers the directories that scratch_empty keeps.
void scratch_note(void);
// Whether they are all still there. Something that cleans TMPDIR may delete any of them.
bool scratch_is_whole(void);
