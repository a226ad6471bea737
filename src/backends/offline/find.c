#include "backends/offline/offline.h"

#include "backends/library.h"
#include "base/file.h"
#include "base/limits.h"

#include <string.h>
#include <unistd.h>

// Takes over `path`.
static char *real_program(char *path, bool (*accepts)(const char *)) {
  char *real = realpath(path, NULL);
  struct stat status;
  free(path);
  if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode) && access(real, X_OK) == 0 &&
      !ends_with(real, "ccache") && (!accepts || accepts(real)))
    return real;
  free(real);
  return NULL;
}

static char *along_path(const char *name, bool (*accepts)(const char *)) {
  if (strchr(name, '/'))
    return real_program(mem_string(name), accepts);
  char *found = NULL;
  for (const char *rest = getenv("PATH"); rest && *rest && !found; rest += *rest == ':') {
    int size = (int)strcspn(rest, ":");
    found = size ? real_program(mem_format("%.*s/%s", size, rest, name), accepts) : NULL;
    rest += size;
  }
  return found;
}

char *offline_find_program(const char *name) {
  return along_path(name, NULL);
}

bool offline_is_compiler(const OfflineCompiler *compiler, const char *name) {
  char *found = along_path(name, compiler->is_real);
  bool is_found = found != NULL;
  free(found);
  return is_found;
}

static char *find_compiler(const OfflineCompiler *compiler, Error *error) {
  const char *chosen = getenv(compiler->variable);
  bool is_chosen = chosen && *chosen;
  char *found = along_path(is_chosen ? chosen : compiler->name, compiler->is_real);
  for (const char *const *item = compiler->prefixes; !is_chosen && !found && *item; item++) {
    const char *prefix = **item == '/' ? *item : getenv(*item);
    if (prefix && *prefix)
      found = real_program(mem_format("%s/bin/%s", prefix, compiler->name), compiler->is_real);
  }
  if (!found && is_chosen && access(chosen, X_OK) == 0)
    error_format(error, ERROR_UNAVAILABLE, "%s=%s is not %s itself: name the program that it runs",
                 compiler->variable, chosen, compiler->name);
  else if (!found && is_chosen)
    error_format(error, ERROR_UNAVAILABLE, "%s is not at %s=%s: correct that, or %s",
                 compiler->name, compiler->variable, chosen, compiler->advice);
  else if (!found)
    error_format(error, ERROR_UNAVAILABLE, "%s was not found: %s, or set %s to its path",
                 compiler->name, compiler->advice, compiler->variable);
  return found;
}

static char *fingerprint(const char *path, const char *stamp, Hashes *hashes) {
  struct stat status;
  char *build = stamp && stat(path, &status) == 0 ? library_text(path, stamp) : NULL;
  char *of_program = build ? mem_format("%.*s, %jd bytes", (int)strcspn(build, "\n"), build,
                                        (intmax_t)status.st_size)
                           : library_fingerprint(path, hashes);
  free(build);
  if (of_program)
    return of_program;
  Text bytes = {0};
  Error unreadable = {0};
  file_read(path, LIMIT_SOURCE_BYTES, &bytes, NULL, &unreadable);
  Digest digest = digest_of(text_string(&bytes), bytes.size);
  error_free(&unreadable);
  text_free(&bytes);
  return mem_format("hash:%.32s", digest_hex(&digest).string);
}

bool offline_identify(Installation *installation, Hashes *hashes, const char *label,
                      const char *directory, const char *pattern) {
  Strings paths = {0}, fingerprints = {0};
  file_glob(directory, pattern, &paths);
  for (size_t i = 0; i < paths.count; i++)
    strings_adopt(&fingerprints,
                  fingerprint(paths.items[i], installation->compiler->stamp, hashes));
  bool found = paths.count > 0;
  if (found)
    *LIST_ADD(&installation->identity) =
        (Pair){mem_string(label), strings_join(&fingerprints, ", ")};
  strings_free(&fingerprints);
  strings_free(&paths);
  return found;
}

const char *offline_add_headers(Installation *installation, const char *directory,
                                const char *pattern, const char *header) {
  Strings paths = {0};
  char *whole = mem_format("%s/%s", pattern, header), *found = NULL;
  file_glob(directory, whole, &paths);
  if (paths.count > 0) {
    paths.items[0][strlen(paths.items[0]) - strlen(header)] = '\0';
    found = realpath(paths.items[0], NULL);
  }
  // Ahead of the C++ library, this would hide its wrappers of the C headers.
  bool is_usable = found && strcmp(found, "/usr/include") != 0;
  strings_add(&installation->system_dirs, is_usable ? found : "/nonexistent");
  free(found);
  free(whole);
  strings_free(&paths);
  return installation->system_dirs.items[installation->system_dirs.count - 1];
}

static Installation *find(Inventory *inventory, const OfflineCompiler *compiler,
                          const Strings *options, Error *error) {
  Installation found = {compiler, .program = find_compiler(compiler, error)};
  found.companion = found.program ? compiler->find_companion(found.program, options, error) : NULL;
  Installation *known = NULL;
  for (size_t i = 0; found.companion && !known && i < inventory->installations.count; i++) {
    Installation *other = inventory->installations.items[i];
    if (other->compiler == compiler && strcmp(other->program, found.program) == 0 &&
        strcmp(other->companion, found.companion) == 0)
      known = other;
  }
  if (!known && found.companion && compiler->identify(&found, inventory->hashes, error)) {
    known = *LIST_ADD(&inventory->installations) = mem_zeroed(sizeof *known);
    *known = found;
  } else {
    installation_free(&found);
  }
  return known;
}

static Device *stand_in_for(const Device *base, const Installation *installation) {
  const OfflineCompiler *compiler = installation->compiler;
  Device *device = mem_zeroed(sizeof *device);
  *device = *base;
  char **borrowed[] = {&device->id,
                       &device->name,
                       &device->vendor,
                       &device->driver,
                       (char **)&device->target.locator,
                       (char **)&device->target.fp.arch};
  for (size_t i = 0; i < COUNT_OF(borrowed); i++)
    *borrowed[i] = mem_string(*borrowed[i]);
  device->target.program = installation->program;
  device->target.companion = installation->companion;
  FpTarget *fp = &device->target.fp;
  fp->table = compiler->option_table;
  fp->kind = compiler->kind;
  fp->compiler = mem_string(compiler->name);
  fp->version = installation->major;
  fp->llvm_version = installation->llvm_version;
  device->toolchain =
      mem_format("%s %d.%d", compiler->name, installation->major, installation->minor);
  device->identity = device->system_headers = (Pairs){0};
  device->system_dirs = (Strings){0};
  pairs_add(&device->identity, "compiler", compiler->name);
  pairs_set_all(&device->identity, &installation->identity);
  pairs_add(&device->identity, "architecture", fp->arch);
  strings_add_all(&device->system_dirs, &installation->system_dirs);
  return device;
}

const Device *offline_device(Inventory *inventory, const Device *base, const Strings *options,
                             Error *error) {
  Installation *installation = find(inventory, base->target.backend->offline, options, error);
  if (!installation)
    return NULL;
  for (size_t i = 0; i < installation->bases.count; i++)
    if (installation->bases.items[i] == base)
      return installation->devices.items[i];
  *LIST_ADD(&installation->bases) = base;
  return *LIST_ADD(&installation->devices) = stand_in_for(base, installation);
}

void installation_free(Installation *installation) {
  free(installation->program);
  free(installation->companion);
  pairs_free(&installation->identity);
  strings_free(&installation->system_dirs);
  free((void *)installation->bases.items);
}
