// Reads the settings that the public header describes.
#ifndef GPULUA_COMPILE_LIBRARY_SETTINGS_H
#define GPULUA_COMPILE_LIBRARY_SETTINGS_H

#include "compile/compilation.h"

// Starts as all zeroes.
typedef struct {
  CompileRequest request; // Points to the two below, and has no device.
  Source source;
  Policy policy;
  const char *device; // Borrowed, or NULL.
} Settings;

// Replaces an earlier value, unless the key may be repeated.
void settings_add(Pairs *pairs, const char *key, const char *value);
// Fails if the policy passes the ceiling. Call settings_free either way.
bool settings_read(const Pairs *pairs, const Ceiling *ceiling, Settings *settings, Error *error);
void settings_free(Settings *settings);

#endif
