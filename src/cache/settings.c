#include "cache/settings.h"

#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_SIZE_LIMIT ((uint64_t)2 << 30)

const char *const cache_mode_names[] = {"on", "off", "readonly", "require", NULL};

// An empty variable counts as unset.
static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// Unlike strtod, this does not depend on the locale.
static double parse_decimal(const char **text) {
  double value = 0, scale = 1;
  for (; isdigit((unsigned char)**text); ++*text)
    value = value * 10 + (**text - '0');
  if (**text == '.')
    for (++*text; isdigit((unsigned char)**text); ++*text)
      value += (**text - '0') * (scale /= 10);
  return value;
}

bool parse_size(const char *text, const char *what, uint64_t *size, Error *error) {
  static const char units[] = "KMGT";
  const char *rest = text;
  double value = parse_decimal(&rest);
  rest += *rest == ' ';
  const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
  if (unit) {
    value *= (double)((uint64_t)1 << (10 * (unit - units + 1)));
    rest += rest[1] == 'i' ? 2 : 1;
  }
  if (!isdigit((unsigned char)*text) || (*rest && strcasecmp(rest, "B") != 0) || value >= 0x1p62)
    return FAIL(error, ERROR_USAGE, "%s must be a size such as 500M or 2G, not \"%s\"", what, text);
  *size = (uint64_t)value;
  return true;
}

static void read_mode(Settings *settings) {
  const char *name = variable("GPULUA_CACHE");
  if (!name)
    return;
  for (CacheMode mode = CACHE_ON; cache_mode_names[mode]; mode++)
    if (strcmp(cache_mode_names[mode], name) == 0) {
      settings->mode = mode;
      return;
    }
  error_format(&settings->malformed, ERROR_USAGE,
               "GPULUA_CACHE must be on, off, readonly or require, not \"%s\"", name);
}

static char *find_directory(void) {
  const char *chosen = variable("GPULUA_CACHE_DIR");
  const char *caches = variable("XDG_CACHE_HOME");
  const char *home = variable("HOME");
  if (chosen)
    return file_absolute_path(chosen);
  // The XDG specification says to ignore a relative path.
  if (caches && caches[0] == '/')
    return mem_format("%s/gpulua", caches);
  return home ? mem_format("%s/.cache/gpulua", home) : NULL;
}

static void read_bundles(Strings *bundles) {
  char *list = mem_string(variable("GPULUA_BUNDLES"));
  for (char *rest = list; rest;) {
    const char *path = strsep(&rest, ":");
    if (*path)
      strings_adopt(bundles, file_absolute_path(path));
  }
  free(list);
}

static void read_settings(Settings *settings) {
  read_mode(settings);
  settings->size_limit = DEFAULT_SIZE_LIMIT;
  const char *size = variable("GPULUA_CACHE_SIZE");
  if (size)
    parse_size(size, "GPULUA_CACHE_SIZE", &settings->size_limit, &settings->malformed);
  settings->directory = find_directory();
  if (settings->directory)
    settings->home = mem_format("%s/v1", settings->directory);
  read_bundles(&settings->bundles);
  settings->remote = mem_string(variable("GPULUA_REMOTE"));
  settings->remote_secret = mem_string(variable("GPULUA_REMOTE_KEY"));
}

Cache *cache_of_process(void) {
  static Cache cache;
  return &cache;
}

const Settings *cache_settings(void) {
  static Settings settings;
  static bool is_read;
  if (!is_read)
    read_settings(&settings);
  is_read = true;
  return &settings;
}

bool home_fail(const char *cause, Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE, "cannot use the cache in %s: %s",
              cache_settings()->directory, cause);
}

static HomeState check_directory(const char *path, Error *error) {
  struct stat status;
  const char *objection = NULL;
  if (stat(path, &status) != 0) {
    if (errno == ENOENT)
      return HOME_ABSENT;
    objection = strerror(errno);
  } else if (!S_ISDIR(status.st_mode)) {
    objection = strerror(ENOTDIR);
  } else if (status.st_uid != geteuid() && status.st_uid != 0) {
    objection = "it belongs to another user, and its entries are code";
  } else if (status.st_mode & (S_IWGRP | S_IWOTH)) {
    objection = "others can write to it, and its entries are code (chmod -R go-w mends that)";
  }
  if (!objection)
    return HOME_TRUSTED;
  home_fail(objection, error);
  return HOME_REFUSED;
}

HomeState home_check(Error *error) {
  const Settings *settings = cache_settings();
  if (!settings->directory) {
    error_format(error, ERROR_UNAVAILABLE,
                 "the cache has no directory: set GPULUA_CACHE_DIR, XDG_CACHE_HOME or HOME");
    return HOME_REFUSED;
  }
  HomeState outer = check_directory(settings->directory, error);
  return outer == HOME_TRUSTED ? check_directory(settings->home, error) : outer;
}

bool home_make(Error *error) {
  HomeState state = home_check(error);
  if (state != HOME_ABSENT)
    return state == HOME_TRUSTED;
  if (!file_make_directories(cache_settings()->home))
    return home_fail(strerror(errno), error);
  // Somebody else may have made it first.
  state = home_check(error);
  return state == HOME_ABSENT ? home_fail(strerror(ENOENT), error) : state == HOME_TRUSTED;
}

char *home_path(const char *name) {
  const char *home = cache_settings()->home;
  return home ? mem_format("%s/%s", home, name) : mem_string("");
}

int home_open(const char *name, Error *error) {
  if (!home_make(error))
    return -1;
  char *path = home_path(name);
  int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0)
    home_fail(strerror(errno), error);
  free(path);
  return descriptor;
}
