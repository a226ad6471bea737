// Where NVRTC and hiprtc may be. The first that is found is the default, and keys hold its
// identity, so a new place goes last.
#include "backends/rtc/toolchain.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  const ToolchainSearch *search;
  ToolchainVisit *visit;
  void *context;
  bool done;
} Walk;

// Takes over `path`, which may be NULL.
static void offer(Walk *walk, char *path) {
  walk->done = path && walk->visit(walk->context, path);
  free(path);
}

// A NULL `directory` stands for the loader's.
static void in_directory(Walk *walk, const char *directory) {
  for (const char *const *name = walk->search->libraries; *name && !walk->done; name++)
    offer(walk, directory ? library_in(directory, *name) : library_on_system(*name));
}

static void under_prefix(Walk *walk, const char *prefix) {
  static const char *const places[] = {".", "lib64", "lib"};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    char *directory = mem_format("%s/%s", prefix, places[i]);
    in_directory(walk, directory);
    free(directory);
  }
}

// Matches are taken from the last, which has the highest version in its name.
static void deeper_under_prefix(Walk *walk, const char *prefix) {
  for (const char *const *place = walk->search->deeper; place && *place && !walk->done; place++) {
    char *directory = mem_format("%s/", prefix);
    Strings matches = {0};
    file_glob(directory, *place, &matches);
    for (size_t i = matches.count; i-- > 0;)
      in_directory(walk, matches.items[i]);
    strings_free(&matches);
    free(directory);
  }
}

static void each_prefix(Walk *walk, void (*look)(Walk *walk, const char *prefix)) {
  for (const char *const *item = walk->search->prefixes; *item; item++) {
    const char *prefix = **item == '/' ? *item : getenv(*item);
    if (prefix && prefix[0])
      look(walk, prefix);
  }
}

void toolchain_search(const ToolchainSearch *search, ToolchainVisit *visit, void *context) {
  Walk walk = {search, visit, context, .done = false};
  const char *chosen = getenv(search->variable);
  struct stat status;
  if (!chosen || !chosen[0]) {
    in_directory(&walk, NULL);
    each_prefix(&walk, under_prefix);
    each_prefix(&walk, deeper_under_prefix);
  } else if (stat(chosen, &status) != 0) {
    offer(&walk, strchr(chosen, '/') ? NULL : library_on_system(chosen));
  } else if (S_ISDIR(status.st_mode)) {
    under_prefix(&walk, chosen);
    deeper_under_prefix(&walk, chosen);
  } else {
    visit(context, chosen);
  }
}

void toolchain_not_found(const ToolchainSearch *search, Error *error) {
  const char *chosen = getenv(search->variable);
  if (!chosen || !chosen[0])
    error_format(error, ERROR_UNAVAILABLE, "%s was not found: %s, or set %s to its library",
                 search->compiler, search->advice, search->variable);
  else
    error_format(error, ERROR_UNAVAILABLE, "%s is not at %s=%s (%s): correct that, or %s",
                 search->compiler, search->variable, chosen,
                 stat(chosen, &(struct stat){0}) == 0 ? "it has no such library" : strerror(errno),
                 search->advice);
}
