// What the environment says of the cache.
#pragma once

#include "cache/cache.h"

// The parts of GPULUA_REMOTE. `address` is "HOST:PORT", or NULL if no server is to be used.
typedef struct {
  char *address, *host;
  int port;
  char *user, *password, *database; // Each may be NULL.
} Server;

typedef struct {
  CacheMode mode;
  uint64_t size_limit;
  char *directory; // Absolute; NULL if no variable names one.
  Strings bundles;
  Server server;
  char *remote_secret; // May be NULL.
  Error malformed;     // Of kind ERROR_NONE unless a variable has a bad value.
} Settings;

// The names of the modes, in the order of CacheMode. The list ends with NULL.
extern const char *const cache_mode_names[];

// `settings` starts as all zeroes.
void cache_settings_read(Settings *settings);
void cache_settings_free(Settings *settings);
// They never change.
const Settings *cache_settings(const Cache *cache);

// Reads a size such as "4096", "500M" or "1.5G". The error names `what`.
bool parse_size(const char *text, const char *what, uint64_t *size, Error *error);
