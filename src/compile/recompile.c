// Compiling the inputs of a finished compilation once more. Its results never change, so these fail
// with a `driver` error if a file that it read has changed since.
#include "compile/compilation.h"

#include <string.h>

#define LISTED_KERNELS 20

static void no_such_kernel(const Compilation *compilation, const char *name, Error *error) {
  const Artifact *artifact = compilation->artifact;
  Text known = {0};
  for (size_t i = 0; i < artifact->symbols.count && i < LISTED_KERNELS; i++)
    text_format(&known, "%s%s", i ? ", " : "", artifact->symbols.items[i].name);
  error_format(error, ERROR_USAGE, "%s has no kernel named '%s'; it has %s%s",
               compilation->inputs->name, name, known.size ? known.data : "none",
               artifact->symbols.count > LISTED_KERNELS ? " and more" : "");
  text_free(&known);
}

// `later` is the manifest of the other compile, or NULL before it. Both are held to one reading of
// the disk, since a file may have changed for that compile and changed back.
static bool inputs_unchanged(const Compilation *compilation, const Manifest *later,
                             const char *purpose, Error *error) {
  Strings changes = {0};
  Readings readings = {0};
  const Unit *unit = &compilation->inputs->unit;
  bool same = manifest_matches(&compilation->manifest, unit, &readings, &changes) &&
              (!later || manifest_matches(later, unit, &readings, &changes));
  readings_free(&readings);
  if (!same) {
    char *list = strings_join(&changes, "; ");
    error_format(error, ERROR_DRIVER,
                 "%s needs another compile %s, but %s since it was built; build it again",
                 compilation->inputs->name, purpose, list);
    free(list);
  }
  strings_free(&changes);
  return same;
}

static Compilation *instantiate(Compilation *compilation, const char *expression, Error *error) {
  Compilation *instance =
      compilation_new(compilation->session, compilation->device, compilation->inputs, true);
  strings_add(&instance->kernels, expression);
  key_seal(instance);
  const char *purpose = "to instantiate a kernel";
  Error failure = {0};
  bool ok = inputs_unchanged(compilation, NULL, purpose, error) &&
            compilations_complete(compilation->session, &instance, &failure, 1, 0, error) &&
            failure.kind == ERROR_NONE &&
            inputs_unchanged(compilation, &instance->manifest, purpose, error);
  if (failure.kind != ERROR_NONE) {
    error_move(error, &failure);
    error_prefix(error, "cannot instantiate %s: ", expression);
  }
  if (!ok) {
    compilation_free(instance);
    return NULL;
  }
  *LIST_ADD(&compilation->instances) = instance;
  for (size_t i = 0; i < instance->warnings.count; i++)
    if (!strings_contain(&compilation->warnings, instance->warnings.items[i]))
      strings_add(&compilation->warnings, instance->warnings.items[i]);
  return instance;
}

const Symbol *compilation_find_symbol(Compilation **owner, const char *name, Error *error) {
  Compilation *compilation = *owner;
  const Symbol *symbol = artifact_find_symbol(compilation->artifact, name);
  for (size_t i = 0; !symbol && i < compilation->instances.count; i++) {
    *owner = compilation->instances.items[i];
    symbol = artifact_find_symbol((*owner)->artifact, name);
  }
  if (!symbol && strchr(name, '<') && !compilation->inputs->is_foreign &&
      compilation->device->target.backend->front_end.is_cpp) {
    *owner = instantiate(compilation, name, error);
    if (!*owner)
      return NULL;
    symbol = artifact_find_symbol((*owner)->artifact, name);
  }
  if (!symbol)
    no_such_kernel(compilation, name, error);
  return symbol;
}

bool compilation_run_again(const Compilation *compilation, const char *purpose, Job *job,
                           Error *error) {
  CacheMode mode;
  session_lock(compilation->session);
  bool ok = cache_mode(session_cache(compilation->session), &mode, error);
  session_unlock(compilation->session);
  const char *name = compilation->inputs->name;
  if (ok && mode == CACHE_REQUIRE && error->kind != ERROR_NONE)
    error_prefix(error, "GPULUA_CACHE=require forbids compiling %s again: ", name);
  else if (ok && mode == CACHE_REQUIRE)
    error_format(error, ERROR_UNAVAILABLE, "GPULUA_CACHE=require forbids compiling %s again", name);
  if (!ok || mode == CACHE_REQUIRE)
    return false;
  error_free(error);
  return inputs_unchanged(compilation, NULL, purpose, error) &&
         session_run(compilation->session, job, error) &&
         inputs_unchanged(compilation, &job->manifest, purpose, error);
}

bool compilation_repeat(const Compilation *compilation, Job *job, Error *error) {
  *job = compilation_job(compilation);
  job->wants_served = compilation->device->target.backend->loads_source;
  return error->kind == ERROR_DRIVER && !compilation->inputs->is_foreign &&
         (compilation->level != FOUND_NOWHERE || job->wants_served) &&
         compilation_run_again(compilation, "because the driver refuses its binary", job, error);
}

void compilation_replace_entry(const Compilation *compilation, const Job *job) {
  if (!compilation->cached || job->uncacheable)
    return;
  session_lock(compilation->session);
  cache_store(session_cache(compilation->session),
              &(CacheResult){&compilation->request, &job->manifest, job->artifact}, 1);
  session_unlock(compilation->session);
}
