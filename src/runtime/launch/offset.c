#include "runtime/launch/offset.h"

#include "runtime/variable.h"

bool offset_prepare(Kernel *kernel, Error *error) {
  if (kernel->shifted.function)
    return true;
  Build *build = kernel->build;
  if (build->compilation->inputs->is_foreign)
    return FAIL(error, ERROR_UNAVAILABLE,
                "an offset needs a second compile of kernel %s, which a build from a binary or "
                "from edited PTX cannot have",
                kernel->symbol->name);
  const Compilation *shifted = compilation_shift(build->compilation, kernel->owner, error);
  if (!shifted)
    return false;
  const Symbol *symbol = artifact_find_symbol(shifted->artifact, kernel->symbol->name);
  if (!symbol)
    return FAIL(error, ERROR_COMPILE, "kernel %s is missing from the code for an offset",
                kernel->symbol->name);
  KernelCode code = {.loaded = build_load(build, shifted, error)};
  code.offset = code.loaded ? variable_of_offset(build, code.loaded, symbol, error) : NULL;
  if (!code.offset || !variables_share_all(build, kernel->plain.loaded, error))
    return false;
  const Lane *lane = kernel->lane;
  code.function = lane->runtime->find_function(lane->queue->handle, code.loaded->module, symbol,
                                               &(size_t){0}, error);
  kernel->shifted = code;
  return code.function != NULL;
}

static bool fill_words(const Kernel *kernel, size_t first, size_t count, uint32_t word,
                       Error *error) {
  const Lane *lane = kernel->lane;
  return queue_make_room(lane->queue, error) &&
         lane->runtime->fill(lane->queue->handle, kernel->shifted.offset, first * sizeof word,
                             count * sizeof word, &word, sizeof word, NULL, error);
}

// Fills carry their values into a graph, as a copy from the host would not. Any replay of one may
// have changed the variable, so all of it is set each time.
bool offset_set(const Kernel *kernel, const size_t offset[3], Error *error) {
  uint32_t words[6];
  memcpy(words, offset, sizeof words);
  bool ok = fill_words(kernel, 0, COUNT_OF(words), 0, error);
  for (size_t i = 0; ok && i < COUNT_OF(words); i++)
    ok = words[i] == 0 || fill_words(kernel, i, 1, words[i], error);
  return ok;
}
