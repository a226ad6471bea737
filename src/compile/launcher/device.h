// The step that compiles one architecture's device code from its preprocessed source.
#pragma once

#include "backends/backend.h"
#include "compile/launcher/launcher.h"

// Everything is borrowed.
typedef struct {
  Target target;
  const char *preprocessed; // The file.
  const char *output;
  const Strings *original; // The command as the driver has it.
  // One that compiles edited text. The word at `input` is replaced by the name of that.
  const Strings *command;
  size_t input;
  const char *root; // An exact square root to define after the source, or "".
} DeviceStep;

// Screens the source, compiles it with the repairs, and checks the code. Gives a status as
// launcher_run does.
int device_compile(Launcher *launcher, const DeviceStep *step);
// The word after the last `option` in a step's command, or "". Borrowed.
const char *step_value(const Strings *step, const char *option);
