// Compiling the inputs of a finished compilation once more. Its results never change, so these fail
// with a `driver` error if a file that it read has changed since.
#include "compile/compilation.h"

#include "base/embedded.h"

#include <string.h>

#define LISTED_KERNELS 20
#define TYPE_KERNEL "gpulua_variable"
// A kernel's mangled name spells out the types of its parameters.
#define TYPE_QUESTION                                                                              \
  "\n\ntemplate <class gpulua_T> struct gpulua_element { typedef gpulua_T gpulua_type; };\n"       \
  "template <class gpulua_T, unsigned long gpulua_N>\n"                                            \
  "struct gpulua_element<gpulua_T[gpulua_N]> : gpulua_element<gpulua_T> {};\n"                     \
  "__global__ void " TYPE_KERNEL "(gpulua_element<decltype(::%s)>::gpulua_type *) {}\n"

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

// Gives a new instance of `compilation` its result, or frees it.
static bool complete(const Compilation *compilation, Compilation *instance, const char *purpose,
                     Error *error) {
  key_seal(instance);
  Error failure = {0};
  bool ok = inputs_unchanged(compilation, NULL, purpose, error) &&
            compilations_complete(compilation->session, &instance, &failure, 1, 0, error) &&
            failure.kind == ERROR_NONE &&
            inputs_unchanged(compilation, &instance->manifest, purpose, error);
  if (failure.kind != ERROR_NONE) {
    error_move(error, &failure);
    if (instance->owns_unit)
      error_prefix(error, "cannot compile %s again %s: ", compilation->inputs->name, purpose);
    else
      error_prefix(error, "cannot instantiate %s: ", instance->kernels.items[0]);
  }
  if (!ok)
    compilation_free(instance);
  return ok;
}

static Compilation *adopt(Compilation *compilation, Compilation *instance) {
  *LIST_ADD(&compilation->instances) = instance;
  for (size_t i = 0; i < instance->warnings.count; i++)
    if (!strings_contain(&compilation->warnings, instance->warnings.items[i]))
      strings_add(&compilation->warnings, instance->warnings.items[i]);
  return instance;
}

static Compilation *instantiate(Compilation *compilation, const char *expression, Error *error) {
  Compilation *instance =
      compilation_new(compilation->session, compilation->device, compilation->inputs, true);
  strings_add(&instance->kernels, expression);
  return complete(compilation, instance, "to instantiate a kernel", error)
             ? adopt(compilation, instance)
             : NULL;
}

// An instance whose texts may be changed before it is completed.
static Compilation *with_own_unit(const Compilation *compilation) {
  CompileInputs *inputs = mem_zeroed(sizeof *inputs);
  *inputs = *compilation->inputs;
  inputs->unit = (Unit){0};
  Text bytes = {0};
  unit_encode(&bytes, &compilation->inputs->unit);
  Reader in = wire_reader(bytes.data, bytes.size);
  unit_decode(&in, &inputs->unit);
  text_free(&bytes);
  Compilation *instance = compilation_new(compilation->session, compilation->device, inputs, true);
  instance->owns_unit = true;
  return instance;
}

// The header itself is in every key, so it cannot change; and kernels with no offset pay nothing.
const Compilation *compilation_shift(Compilation *whole, Compilation *owner, Error *error) {
  if (owner->shifted)
    return owner->shifted;
  Compilation *instance = with_own_unit(whole);
  Pairs *headers = &instance->inputs->unit.headers;
  char *header = mem_format("%s\n%s", pairs_get(headers, PORTABLE_HEADER),
                            embedded_find(embedded_kernels, "offset.h")->bytes);
  pairs_set(headers, PORTABLE_HEADER, header);
  free(header);
  strings_add_all(&instance->kernels, &owner->kernels);
  if (complete(whole, instance, "for a launch with an offset", error))
    owner->shifted = adopt(whole, instance);
  return owner->shifted;
}

bool compilation_variable_type(const Compilation *compilation, const char *name, Param *pointer,
                               Error *error) {
  *pointer = (Param){0};
  if (compilation->inputs->is_foreign)
    return true;
  Compilation *instance = with_own_unit(compilation);
  const Unit *unit = &instance->inputs->unit;
  UnitPart *last = &unit->parts.items[unit->parts.count - 1];
  char *text = mem_format("%s" TYPE_QUESTION, last->text, name);
  free(last->text);
  last->text = text;
  if (!complete(compilation, instance, "to learn the type of a variable", error)) {
    // Such as a function's own static variable, which nothing outside it can name.
    if (error->kind == ERROR_COMPILE)
      error_free(error);
    return error->kind == ERROR_NONE;
  }
  const Symbol *symbol = artifact_find_symbol(instance->artifact, TYPE_KERNEL);
  if (symbol && symbol->params.count == 1)
    *pointer = param_with_resolved(&symbol->params.items[0]);
  pointer->name = pointer->type_name = NULL;
  compilation_free(instance);
  return true;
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
