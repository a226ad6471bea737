#include "intercept/capture/request.h"

#include "base/file.h"
#include "base/limits.h"
#include "compile/library/result.h"

#include <string.h>

#define HEADER_KEY "header:"

// Its name is its path from the directory that it was found in, unless another header has that.
static bool add_from_disk(CaptureProgram *program, const Unit *unit, const SeenPath *seen,
                          Error *error) {
  char *path = manifest_real_path(seen, unit);
  Text text = {0};
  bool ok = file_read(path, LIMIT_SOURCE_BYTES, &text, NULL, error);
  Digest digest = digest_of(text_string(&text), text.size);
  if (ok && !digest_equal(&digest, &seen->digest))
    ok = FAIL(error, ERROR_USAGE, "%s has changed", path);
  const char *other = pairs_get(&program->headers, seen->path);
  if (ok && (!other || strcmp(other, text_string(&text)) != 0))
    pairs_set(&program->headers, other ? path : seen->path, text_string(&text));
  text_free(&text);
  free(path);
  return ok;
}

static bool add_setting(CaptureProgram *program, const Pair *pair, Error *error) {
  if (!pair->value)
    return true;
  if (strcmp(pair->name, "source") == 0)
    text_add(&program->source, pair->value);
  else if (starts_with(pair->name, HEADER_KEY))
    pairs_set(&program->headers, pair->name + strlen(HEADER_KEY), pair->value);
  else if (strcmp(pair->name, "include") == 0)
    strings_adopt(&program->options, mem_format("-I%s", pair->value));
  else if (strcmp(pair->name, "options") == 0)
    return options_split(pair->value, &program->options, error);
  return true;
}

void capture_set_request(Capture *capture, const Pairs *request, const GpuluaResult *result) {
  const Compilation *compilation = result_compilation(result);
  const Unit *unit = &compilation->inputs->unit;
  CaptureProgram program = {0};
  Error error = {0};
  bool ok = true;
  for (size_t i = 0; ok && i < request->count; i++)
    ok = add_setting(&program, &request->items[i], &error);
  for (size_t i = 0; ok && i < compilation->manifest.paths.count; i++) {
    const SeenPath *seen = &compilation->manifest.paths.items[i];
    if (seen->kind == SEEN_FILE && !manifest_is_quick(seen) && !manifest_is_system(seen, unit))
      ok = add_from_disk(&program, unit, seen, &error);
  }
  if (ok)
    capture_set_program(capture, &program);
  else
    capture_refuse(capture, "a header is no longer as it was compiled: %s", error.message);
  error_free(&error);
  capture_program_free(&program);
}
