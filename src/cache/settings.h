// What the environment says of the cache, read once, and the directory that it names.
#ifndef GPULUA_CACHE_SETTINGS_H
#define GPULUA_CACHE_SETTINGS_H

#include "cache/cache.h"

typedef struct {
  CacheMode mode;
  uint64_t size_limit;
  char *directory; // Absolute; NULL if no variable names one.
  char *home;      // The subdirectory that holds this version of the format.
  Strings bundles;
  char *remote, *remote_secret; // Either may be NULL.
  Error malformed;              // Of kind ERROR_NONE unless a variable has a bad value.
} Settings;

// The names of the modes, in the order of CacheMode. The list ends with NULL.
extern const char *const cache_mode_names[];

struct Cache {
  Hashes *hashes;
  Warnings *warnings;
};

Cache *cache_of_process(void);
const Settings *cache_settings(void);

// Reads a size such as "4096", "500M" or "1.5G". The error names `what`.
bool parse_size(const char *text, const char *what, uint64_t *size, Error *error);

typedef enum {
  HOME_TRUSTED,
  HOME_ABSENT,
  HOME_REFUSED, // It fills the error.
} HomeState;

// Entries are code, so the directory must be one that nobody else can write.
HomeState home_check(Error *error);
// The same, after making the directory if it is absent.
bool home_make(Error *error);
// The path of a file in the directory, which the caller frees. It is empty if there is none.
char *home_path(const char *name);
// Opens a file there for reading and writing, and makes it if need be. Gives -1 on failure.
int home_open(const char *name, Error *error);
// Fills the error that says why the directory cannot be used, and returns false.
bool home_fail(const char *cause, Error *error);

#endif
