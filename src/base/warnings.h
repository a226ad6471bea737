// Where warnings go. Nothing below the bindings prints.
#pragma once

#include "base/memory.h"

// Set the first two and zero the rest.
typedef struct {
  void (*report)(const char *message, void *context); // May be NULL.
  void *context;
  // Hashes of the messages so far. A fixed table keeps memory flat; a collision repeats a warning.
  uint64_t reported[4096];
} Warnings;

// Reports a message, unless it has been reported before.
void warn_once(Warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
