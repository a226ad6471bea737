#include "compile/included.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/limits.h"

#include <string.h>

static bool add_from_disk(const Unit *unit, const SeenPath *seen, Pairs *files, Error *error) {
  const UnitRoot *root = seen->root == MANIFEST_ABSOLUTE ? NULL : &unit->roots.items[seen->root];
  char *path = manifest_real_path(seen, unit);
  char *name = mem_format("%s%s", root ? root->label : "", seen->path);
  Text text = {0};
  bool ok = file_read(path, LIMIT_SOURCE_BYTES, &text, NULL, error);
  Digest digest =
      (manifest_is_quick(seen) ? digest_quick : digest_of)(text_string(&text), text.size);
  if (ok && digest_equal(&digest, &seen->digest))
    pairs_add(files, name, text_string(&text));
  else
    ok = FAIL(error, ERROR_DRIVER, "%s changed since it was compiled; build again", name);
  text_free(&text);
  free(name);
  free(path);
  return ok;
}

static bool is_users(const Device *device, const Pair *header) {
  const char *ours = strcmp(header->name, PORTABLE_HEADER) == 0
                         ? embedded_find(embedded_kernels, PORTABLE_HEADER)->bytes
                         : pairs_get(&device->system_headers, header->name);
  return !ours || strcmp(ours, header->value) != 0;
}

// As in `#include NAME(x)`, which can name any header.
static bool includes_by_macro(const char *text) {
  const size_t size = strlen("include");
  for (const char *at = text; (at = strchr(at, '#'));) {
    at += 1 + strspn(at + 1, " \t");
    if (starts_with(at, "include") && !strchr("\"<", at[size + strspn(at + size, " \t")]))
      return true;
  }
  return false;
}

static bool mentions(const char *text, const char *name) {
  for (const char *at = text; (at = strstr(at, name)); at++)
    if (at == text || strchr("\"</(,= \t", at[-1]))
      return true;
  return includes_by_macro(text);
}

static bool is_named(const CompileInputs *inputs, const Pairs *files, const char *header) {
  const char *slash = strrchr(header, '/'), *name = slash ? slash + 1 : header;
  bool named = false;
  for (size_t i = 0; !named && i < inputs->unit.parts.count; i++)
    named = mentions(inputs->unit.parts.items[i].text, name);
  for (size_t i = 0; !named && i < files->count; i++)
    named = mentions(files->items[i].value, name);
  for (size_t i = 0; !named && i < inputs->screening.passed.count; i++)
    named = mentions(inputs->screening.passed.items[i], name);
  return named;
}

static void add_from_map(const Compilation *compilation, Pairs *files) {
  const Pairs *map = &compilation->inputs->unit.headers;
  bool *added = mem_zeroed(map->count * sizeof *added);
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t i = 0; i < map->count; i++) {
      const Pair *header = &map->items[i];
      if (added[i] || !is_users(compilation->device, header) ||
          !is_named(compilation->inputs, files, header->name))
        continue;
      pairs_add(files, header->name, header->value);
      added[i] = grew = true;
    }
  }
  free(added);
}

bool included_files(const Compilation *compilation, const Manifest *manifest, Pairs *files,
                    Pairs *system_files, Error *error) {
  const Unit *unit = &compilation->inputs->unit;
  for (size_t i = 0; i < manifest->paths.count; i++) {
    const SeenPath *seen = &manifest->paths.items[i];
    if (seen->kind != SEEN_FILE || (seen->same_as && seen->same_as != i + 1))
      continue;
    bool is_system = manifest_is_quick(seen) || manifest_is_system(seen, unit);
    if ((!is_system || system_files) &&
        !add_from_disk(unit, seen, is_system ? system_files : files, error))
      return false;
  }
  add_from_map(compilation, files);
  return true;
}
