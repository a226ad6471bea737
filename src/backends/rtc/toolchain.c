#include "backends/rtc/toolchain.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

void toolchain_file_version(const char *path, int *major, int *minor) {
  char *next = strstr(basename(path), ".so.");
  *major = next ? (int)strtol(next + strlen(".so."), &next, 10) : -1;
  *minor = next && *next == '.' ? (int)strtol(next + 1, NULL, 10) : -1;
}

static char *under_prefix(const ToolchainSearch *search, const char *prefix) {
  static const char *const places[] = {".", "lib64", "lib"};
  char *found = NULL;
  for (size_t i = 0; prefix && prefix[0] && i < COUNT_OF(places) && !found; i++) {
    char *directory = mem_format("%s/%s", prefix, places[i]);
    for (const char *const *name = search->libraries; *name && !found; name++)
      found = library_in(directory, *name);
    free(directory);
  }
  return found;
}

static char *find_anywhere(const ToolchainSearch *search, Error *error) {
  char *found = NULL;
  for (const char *const *name = search->libraries; *name && !found; name++)
    found = library_on_system(*name);
  for (const char *const *prefix = search->prefixes; *prefix && !found; prefix++)
    found = under_prefix(search, **prefix == '/' ? *prefix : getenv(*prefix));
  if (!found)
    error_format(error, ERROR_UNAVAILABLE, "%s was not found: %s, or set %s to its library",
                 search->compiler, search->advice, search->variable);
  return found;
}

static char *find_chosen(const ToolchainSearch *search, const char *chosen, Error *error) {
  struct stat status;
  bool exists = stat(chosen, &status) == 0;
  const char *cause = exists ? "it has no such library" : strerror(errno);
  char *found = !exists                   ? (strchr(chosen, '/') ? NULL : library_on_system(chosen))
                : S_ISDIR(status.st_mode) ? under_prefix(search, chosen)
                                          : mem_string(chosen);
  if (!found)
    error_format(error, ERROR_UNAVAILABLE, "%s is not at %s=%s (%s): correct that, or %s",
                 search->compiler, search->variable, chosen, cause, search->advice);
  return found;
}

// A library's own name has its major version. Its file's name usually has the minor one too, or
// else its companion's does.
static bool identify(Toolchain *toolchain, Error *error) {
  const ToolchainSearch *search = toolchain->backend->search;
  char *soname = library_entry(toolchain->library, DT_SONAME, "");
  bool expected = false;
  for (const char *const *name = search->libraries; soname && *name; name++)
    expected |= starts_with(soname, *name);
  int major, minor;
  if (expected)
    toolchain_file_version(soname, &toolchain->major, &minor);
  free(soname);
  if (!expected)
    return FAIL(error, ERROR_UNAVAILABLE, "%s is not the library of %s; %s can name it",
                toolchain->library, search->compiler, search->variable);
  toolchain->companion = search->find_companion(toolchain->library, error);
  if (!toolchain->companion)
    return false;
  toolchain_file_version(toolchain->library, &major, &toolchain->minor);
  toolchain_file_version(toolchain->companion, &major, &minor);
  if (toolchain->minor < 0 && major == toolchain->major)
    toolchain->minor = minor;
  return true;
}

static Toolchain *find(const Backend *backend, Inventory *inventory, Error *error) {
  for (size_t i = 0; i < inventory->toolchains.count; i++)
    if (inventory->toolchains.items[i]->backend == backend)
      return inventory->toolchains.items[i];
  const ToolchainSearch *search = backend->search;
  const char *chosen = getenv(search->variable);
  char *found =
      chosen && chosen[0] ? find_chosen(search, chosen, error) : find_anywhere(search, error);
  if (!found)
    return NULL;
  // Workers run in another directory.
  char *real = realpath(found, NULL);
  Toolchain *toolchain = mem_zeroed(sizeof *toolchain);
  *toolchain = (Toolchain){backend, inventory->hashes, .library = real ? real : mem_string(found)};
  free(found);
  if (identify(toolchain, error))
    return *LIST_ADD(&inventory->toolchains) = toolchain;
  toolchain_free(toolchain);
  return NULL;
}

void toolchain_free(Toolchain *toolchain) {
  free(toolchain->library);
  free(toolchain->companion);
  pairs_free(&toolchain->identity);
  free(toolchain);
}

static void add_fingerprint(Toolchain *toolchain, const char *label, const char *path) {
  char *fingerprint = library_fingerprint(path, toolchain->hashes);
  pairs_add(&toolchain->identity, label, fingerprint ? fingerprint : "unreadable");
  free(fingerprint);
}

// `gpu` is NULL for a compile-only target.
static Device *device_for(Toolchain *toolchain, const char *arch, Gpu *gpu) {
  for (size_t i = 0; i < toolchain->devices.count; i++) {
    const Device *known = toolchain->devices.items[i];
    if (known->native == gpu && strcmp(known->target.fp.arch, arch) == 0)
      return (Device *)known;
  }
  if (!toolchain->identity.count) {
    add_fingerprint(toolchain, "compiler build", toolchain->library);
    add_fingerprint(toolchain, "compiler's libraries", toolchain->companion);
  }
  const ToolchainSearch *search = toolchain->backend->search;
  Device *device = mem_zeroed(sizeof *device);
  device->target = (Target){.backend = toolchain->backend,
                            .locator = mem_string(toolchain->library),
                            .fp = {.table = toolchain->backend->option_table,
                                   .kind = search->kind,
                                   .compiler = mem_string(search->compiler),
                                   .version = toolchain->major,
                                   .arch = mem_string(arch)}};
  device->id = gpu ? mem_format("%s:%td", toolchain->backend->name, gpu - gpu->driver->gpus.items)
                   : mem_format("%s:%s", toolchain->backend->name, arch);
  device->name = mem_string(gpu ? gpu->name : arch);
  device->driver = mem_string(gpu ? gpu->driver->version : "none");
  device->type = gpu ? "gpu" : "target";
  device->vendor = mem_string(search->vendor);
  device->toolchain = mem_format(toolchain->minor < 0 ? "%s %d" : "%s %d.%d", search->compiler,
                                 toolchain->major, toolchain->minor);
  // The minor version comes from a file's name, so it is no part of the identity.
  pairs_add(&device->identity, "compiler", search->compiler);
  pairs_set_all(&device->identity, &toolchain->identity);
  pairs_add(&device->identity, "architecture", arch);
  search->add_headers(toolchain, device);
  device->arch_unchecked = !search->has_arch(toolchain, arch);
  if (gpu)
    gpu_describe(gpu, device);
  *LIST_ADD(&toolchain->devices) = device;
  return device;
}

bool toolchain_available(const Backend *backend, Inventory *inventory, Error *error) {
  return find(backend, inventory, error) != NULL;
}

bool toolchain_list(const Backend *backend, Inventory *inventory, Devices *out, Error *error) {
  const ToolchainSearch *search = backend->search;
  Toolchain *toolchain =
      !search->has_gpu || search->has_gpu(error) ? find(backend, inventory, error) : NULL;
  library_lock();
  Driver *driver = toolchain ? search->start(inventory, toolchain, error) : NULL;
  library_unlock();
  for (size_t i = 0; driver && i < driver->gpus.count; i++) {
    Gpu *gpu = &driver->gpus.items[i];
    // Code built without features runs under any, and is what a cross-compile stores.
    char *arch = mem_substring(gpu->arch, strcspn(gpu->arch, ":"));
    Device *device = device_for(toolchain, arch, gpu);
    device->arch_unchecked = false;
    *LIST_ADD(out) = device;
    free(arch);
  }
  return driver != NULL;
}

const Device *toolchain_for_arch(const Backend *backend, Inventory *inventory, const char *arch,
                                 const Device *real, Error *error) {
  Toolchain *toolchain = find(backend, inventory, error);
  return toolchain ? device_for(toolchain, arch, real ? real->native : NULL) : NULL;
}
