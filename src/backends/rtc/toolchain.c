#include "backends/rtc/toolchain.h"

#include "backends/elf.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

void toolchain_file_version(const char *path, int *major, int *minor) {
  char *next = strstr(basename(path), ".so.");
  *major = next ? (int)strtol(next + strlen(".so."), &next, 10) : -1;
  *minor = next && *next == '.' ? (int)strtol(next + 1, NULL, 10) : -1;
}

static char *in_directory(const Toolchain *toolchain, const char *directory) {
  char *found = NULL;
  for (const char *const *name = toolchain->libraries; *name && !found; name++)
    found = library_in(directory, *name);
  return found;
}

static char *under_prefix(const Toolchain *toolchain, const char *prefix) {
  static const char *const places[] = {".", "lib64", "lib"};
  char *found = NULL;
  for (size_t i = 0; prefix && prefix[0] && i < COUNT_OF(places) && !found; i++) {
    char *directory = mem_format("%s/%s", prefix, places[i]);
    found = in_directory(toolchain, directory);
    free(directory);
  }
  return found;
}

static char *search(const Toolchain *toolchain, Error *error) {
  char *found = NULL;
  for (const char *const *name = toolchain->libraries; *name && !found; name++)
    found = library_on_system(*name);
  for (const char *const *prefix = toolchain->prefixes; *prefix && !found; prefix++)
    found = under_prefix(toolchain, **prefix == '/' ? *prefix : getenv(*prefix));
  if (!found)
    error_format(error, ERROR_UNAVAILABLE, "%s was not found: %s, or set %s to its library",
                 toolchain->compiler, toolchain->advice, toolchain->variable);
  return found;
}

static char *find_chosen(const Toolchain *toolchain, const char *chosen, Error *error) {
  struct stat status;
  bool exists = stat(chosen, &status) == 0;
  const char *cause = exists ? "it has no such library" : strerror(errno);
  char *found = !exists                   ? (strchr(chosen, '/') ? NULL : library_on_system(chosen))
                : S_ISDIR(status.st_mode) ? under_prefix(toolchain, chosen)
                                          : mem_string(chosen);
  if (!found)
    error_format(error, ERROR_UNAVAILABLE, "%s is not at %s=%s (%s): correct that, or %s",
                 toolchain->compiler, toolchain->variable, chosen, cause, toolchain->advice);
  return found;
}

// A library's own name has its major version. Its file's name usually has the minor one too.
static bool read_version(Toolchain *toolchain, const char *library, Error *error) {
  char *soname = elf_soname(library);
  bool expected = false;
  for (const char *const *name = toolchain->libraries; soname && *name; name++)
    expected |= starts_with(soname, *name);
  if (expected) {
    int unused;
    toolchain_file_version(soname, &toolchain->major, &unused);
    toolchain_file_version(library, &unused, &toolchain->minor);
  }
  free(soname);
  return expected || FAIL(error, ERROR_UNAVAILABLE, "%s is not the library of %s; %s can name it",
                          library, toolchain->compiler, toolchain->variable);
}

bool toolchain_find(Toolchain *toolchain, Error *error) {
  if (toolchain->library)
    return true;
  const char *chosen = getenv(toolchain->variable);
  char *found =
      chosen && chosen[0] ? find_chosen(toolchain, chosen, error) : search(toolchain, error);
  if (!found)
    return false;
  // Workers run in another directory.
  char *library = realpath(found, NULL);
  if (read_version(toolchain, library ? library : found, error))
    toolchain->companion = toolchain->find_companion(library, error);
  free(found);
  if (!toolchain->companion) {
    free(library);
    return false;
  }
  int major, minor;
  toolchain_file_version(toolchain->companion, &major, &minor);
  if (toolchain->minor < 0 && major == toolchain->major)
    toolchain->minor = minor;
  toolchain->library = library;
  return true;
}

static void add_fingerprint(Toolchain *toolchain, const char *label, const char *path) {
  char *fingerprint = elf_fingerprint(path, toolchain->hashes);
  pairs_add(&toolchain->identity, label, fingerprint ? fingerprint : "unreadable");
  free(fingerprint);
}

static Device *new_device(Toolchain *toolchain, const char *arch) {
  if (!toolchain->identity.count) {
    add_fingerprint(toolchain, "compiler build", toolchain->library);
    add_fingerprint(toolchain, "compiler's libraries", toolchain->companion);
  }
  Device *device = mem_zeroed(sizeof *device);
  device->target = (Target){.backend = toolchain->backend,
                            .locator = toolchain->library,
                            .fp = {.table = toolchain->backend->option_table,
                                   .compiler = toolchain->compiler,
                                   .version = toolchain->major,
                                   .arch = mem_string(arch)}};
  device->vendor = mem_string(toolchain->vendor);
  device->toolchain = mem_format(toolchain->minor < 0 ? "%s %d" : "%s %d.%d", toolchain->compiler,
                                 toolchain->major, toolchain->minor);
  // The minor version comes from a file's name, so it is no part of the identity.
  pairs_add(&device->identity, "compiler", toolchain->compiler);
  pairs_set_all(&device->identity, &toolchain->identity);
  pairs_add(&device->identity, "architecture", arch);
  toolchain->add_headers(toolchain, device);
  device->arch_unchecked = !toolchain->has_arch(toolchain, arch);
  *LIST_ADD(&toolchain->devices) = device;
  return device;
}

static const Device *find_device(const Toolchain *toolchain, const char *arch, const Gpu *gpu) {
  for (size_t i = 0; i < toolchain->devices.count; i++) {
    const Device *device = toolchain->devices.items[i];
    if (device->native == gpu && strcmp(device->target.fp.arch, arch) == 0)
      return device;
  }
  return NULL;
}

static Device *new_gpu_device(Toolchain *toolchain, const char *arch, Gpu *gpu) {
  Device *device = new_device(toolchain, arch);
  device->id = mem_format("%s:%td", toolchain->backend->name, gpu - gpu->driver->gpus.items);
  gpu_describe(gpu, device);
  return device;
}

void toolchain_list(Toolchain *toolchain, Driver *driver, Devices *out) {
  for (size_t i = 0; i < driver->gpus.count; i++) {
    Gpu *gpu = &driver->gpus.items[i];
    // Code built without features runs under any, and is what a cross-compile stores.
    char *arch = mem_substring(gpu->arch, strcspn(gpu->arch, ":"));
    const Device *device = find_device(toolchain, arch, gpu);
    if (!device) {
      Device *made = new_gpu_device(toolchain, arch, gpu);
      made->arch_unchecked = false;
      device = made;
    }
    *LIST_ADD(out) = device;
    free(arch);
  }
}

const Device *toolchain_for_arch(Toolchain *toolchain, const char *arch, const Device *real,
                                 Error *error) {
  if (!toolchain_find(toolchain, error))
    return NULL;
  const Device *known = find_device(toolchain, arch, real ? real->native : NULL);
  if (known)
    return known;
  if (real)
    return new_gpu_device(toolchain, arch, real->native);
  Device *device = new_device(toolchain, arch);
  device->id = mem_format("%s:%s", toolchain->backend->name, arch);
  device->name = mem_string(arch);
  device->driver = mem_string("none");
  device->type = "target";
  return device;
}

bool toolchain_refuse_arch(const Target *target, Strings *known, Error *error) {
  char *list = strings_join(known, ", ");
  error_format(error, ERROR_USAGE, "%s %d has no architecture '%s'; it has %s", target->fp.compiler,
               target->fp.version, target->fp.arch, list);
  free(list);
  strings_free(known);
  return false;
}
