// The types of parameters in an artifact whose compiler has not told them.
#include "compile/compilation.h"

static Artifact *copy_of(const Artifact *artifact) {
  Text bytes = {0};
  artifact_encode(&bytes, artifact);
  Reader in = wire_reader(bytes.data, bytes.size);
  Artifact *copy = artifact_decode(&in);
  text_free(&bytes);
  return copy;
}

// The entry keeps its code and its verdict, and takes only the types from the new compile.
static Artifact *with_types_of(const Artifact *old, Artifact *fresh) {
  Artifact *typed = copy_of(old);
  typed->types_asked = true;
  for (size_t i = 0; i < typed->symbols.count; i++) {
    Symbol *symbol = &typed->symbols.items[i];
    const Symbol *same = artifact_find_lowered(fresh, symbol->lowered);
    for (size_t k = 0; same && k < same->params.count && k < symbol->params.count; k++)
      if (param_is_unresolved(&symbol->params.items[k]))
        symbol->params.items[k].resolved = same->params.items[k].resolved;
  }
  return typed;
}

static void warn_unchecked(const Compilation *compilation, const char *what, const char *cause) {
  session_lock(compilation->session);
  warn_once(&compilation->session->warnings,
            "some arguments of %s are not checked against their types: %s", what, cause);
  session_unlock(compilation->session);
}

// Fails only for an interrupt.
static bool add_types(Compilation *compilation, Error *error) {
  Job job = compilation_job(compilation);
  if (compilation_run_again(compilation, "to learn its types", &job, error) &&
      (job.artifact->types_asked ||
       FAIL(error, ERROR_CRASH, "the compiler crashed or passed its time limit when asked"))) {
    compilation->typed = with_types_of(compilation->artifact, job.artifact);
    compilation_replace_entry(
        compilation, &(Job){.manifest = compilation->manifest, .artifact = compilation->typed});
  } else if (error->kind != ERROR_INTERRUPTED) {
    warn_unchecked(compilation, compilation->inputs->name, error->message);
    error_free(error);
    compilation->typed = artifact_retain(compilation->artifact);
  }
  job_free(&job);
  return compilation->typed != NULL;
}

const Symbol *compilation_typed_symbol(Compilation *compilation, const char *name, Error *error) {
  const Symbol *symbol = compilation_find_symbol(&compilation, name, error);
  if (!symbol || compilation->artifact->types_asked || !symbol_has_unresolved(symbol))
    return symbol;
  if (compilation->inputs->is_foreign) {
    // A C++ binary has every value's size, and a mangled name has no typedefs.
    if (!compilation->device->target.backend->front_end.is_cpp)
      warn_unchecked(compilation, symbol->name, "its program was made from a binary");
    return symbol;
  }
  if (!compilation->typed && !add_types(compilation, error))
    return NULL;
  return artifact_find_lowered(compilation->typed, symbol->lowered);
}
