#include "backends/rtc/toolchain.h"

#include <string.h>

void toolchain_file_version(const char *path, int *major, int *minor) {
  char *next = strstr(basename(path), ".so.");
  *major = next ? (int)strtol(next + strlen(".so."), &next, 10) : -1;
  *minor = next && *next == '.' ? (int)strtol(next + 1, NULL, 10) : -1;
}

// A library's own name has its major version. For the minor one, a companion of the same series is
// surer than the file's name: every NVRTC from 11.2 to 11.8 may be called libnvrtc.so.11.2.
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
  if (major == toolchain->major && minor >= 0)
    toolchain->minor = minor;
  return true;
}

static Toolchain *toolchain_at(const Backend *backend, Inventory *inventory, const char *path,
                               Error *error) {
  // Workers run in another directory.
  char *real = realpath(path, NULL);
  real = real ? real : mem_string(path);
  for (size_t i = 0; i < inventory->toolchains.count; i++) {
    Toolchain *known = inventory->toolchains.items[i];
    if (known->backend == backend && strcmp(known->library, real) == 0) {
      free(real);
      return known;
    }
  }
  Toolchain *toolchain = mem_zeroed(sizeof *toolchain);
  *toolchain = (Toolchain){backend, inventory->hashes, .library = real};
  if (identify(toolchain, error))
    return *LIST_ADD(&inventory->toolchains) = toolchain;
  toolchain_free(toolchain);
  return NULL;
}

// The search for the toolchain that best suits an architecture and a GPU. Either may be NULL.
typedef struct {
  const Backend *backend;
  Inventory *inventory;
  const char *arch;
  const Gpu *gpu;
  Toolchain *best;
  Fit fit;
  Error first_error;
} Choice;

// Of two that suit equally, the earlier stays. Says whether no other can be better.
static bool weigh(Choice *choice, Toolchain *toolchain) {
  const ToolchainSearch *search = choice->backend->search;
  Fit fit =
      choice->arch && search->fit ? search->fit(toolchain, choice->arch, choice->gpu) : FIT_EXACT;
  if (!choice->best || fit > choice->fit) {
    choice->best = toolchain;
    choice->fit = fit;
  }
  return fit == FIT_EXACT;
}

static bool weigh_path(void *context, const char *path) {
  Choice *choice = context;
  Error error = {0};
  Toolchain *toolchain = toolchain_at(choice->backend, choice->inventory, path, &error);
  if (!toolchain && choice->first_error.kind == ERROR_NONE)
    error_move(&choice->first_error, &error);
  error_free(&error);
  if (toolchain)
    toolchain->is_found = true;
  return toolchain && weigh(choice, toolchain);
}

static Toolchain *find(const Backend *backend, Inventory *inventory, const char *arch,
                       const Gpu *gpu, Error *error) {
  Choice choice = {backend, inventory, arch, gpu, .best = NULL};
  // The inventory has them in the order of the search.
  for (size_t i = 0; i < inventory->toolchains.count; i++)
    if (inventory->toolchains.items[i]->backend == backend &&
        inventory->toolchains.items[i]->is_found && weigh(&choice, inventory->toolchains.items[i]))
      return choice.best;
  toolchain_search(backend->search, weigh_path, &choice);
  if (!choice.best && choice.first_error.kind != ERROR_NONE)
    error_move(error, &choice.first_error);
  else if (!choice.best)
    toolchain_not_found(backend->search, error);
  error_free(&choice.first_error);
  return choice.best;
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
  return find(backend, inventory, NULL, NULL, error) != NULL;
}

bool toolchain_list(const Backend *backend, Inventory *inventory, Devices *out, Error *error) {
  const ToolchainSearch *search = backend->search;
  Toolchain *toolchain = !search->has_gpu || search->has_gpu(error)
                             ? find(backend, inventory, NULL, NULL, error)
                             : NULL;
  library_lock();
  Driver *driver = toolchain ? search->start(inventory, toolchain, error) : NULL;
  library_unlock();
  for (size_t i = 0; driver && i < driver->gpus.count; i++) {
    Gpu *gpu = &driver->gpus.items[i];
    // Code built without features runs under any, and is what a cross-compile stores.
    char *arch = mem_substring(gpu->arch, strcspn(gpu->arch, ":"));
    Device *device = device_for(find(backend, inventory, arch, gpu, error), arch, gpu);
    device->arch_unchecked = false;
    *LIST_ADD(out) = device;
    free(arch);
  }
  return driver != NULL;
}

const Device *toolchain_for_arch(const Backend *backend, Inventory *inventory, const char *arch,
                                 const Device *real, Error *error) {
  Gpu *gpu = real ? real->native : NULL;
  Toolchain *toolchain = find(backend, inventory, arch, gpu, error);
  return toolchain ? device_for(toolchain, arch, gpu) : NULL;
}

const Device *toolchain_of_library(const Backend *backend, Inventory *inventory,
                                   const char *library, const char *arch, Error *error) {
  Toolchain *toolchain = toolchain_at(backend, inventory, library, error);
  return toolchain ? device_for(toolchain, arch, NULL) : NULL;
}
