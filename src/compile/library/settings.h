// Reads the settings that the public header describes.
#pragma once

#include "compile/compilation.h"

// Starts as all zeroes.
typedef struct {
  CompileRequest request; // Points to the two below, and has no device.
  Source source;
  Policy policy;
  const char *device;  // Borrowed, or NULL.
  const char *library; // Likewise.
} LibrarySettings;

// Replaces an earlier value, unless the key may be repeated.
void library_settings_add(Pairs *pairs, const char *key, const char *value);
// Fails if the policy passes the ceiling. Call library_settings_free either way.
bool library_settings_read(const Pairs *pairs, const Ceiling *ceiling, LibrarySettings *settings,
                           Error *error);
void library_settings_free(LibrarySettings *settings);
