// The list of back ends, and the end of what a session found through them.
#include "backends/offline/offline.h"
#include "backends/rtc/toolchain.h"

#include <string.h>
#include <strings.h>

const Backend *const backends[] = {&opencl_backend, &hip_backend, &cuda_backend, NULL};

static void free_devices(Devices *devices) {
  for (size_t i = 0; i < devices->count; i++) {
    Device *device = (Device *)devices->items[i];
    const char *strings[] = {device->id,
                             device->name,
                             device->vendor,
                             device->driver,
                             device->toolchain,
                             device->target.locator,
                             device->target.fp.compiler,
                             device->target.fp.arch};
    for (size_t s = 0; s < COUNT_OF(strings); s++)
      free((char *)strings[s]);
    pairs_free(&device->identity);
    strings_free(&device->system_dirs);
    pairs_free(&device->system_headers);
    free(device);
  }
  free((void *)devices->items);
}

void inventory_free(Inventory *inventory) {
  free_devices(&inventory->opencl);
  for (size_t i = 0; i < inventory->toolchains.count; i++) {
    free_devices(&inventory->toolchains.items[i]->devices);
    toolchain_free(inventory->toolchains.items[i]);
  }
  free((void *)inventory->toolchains.items);
  for (size_t i = 0; i < inventory->installations.count; i++) {
    free_devices(&inventory->installations.items[i]->devices);
    installation_free(inventory->installations.items[i]);
    free(inventory->installations.items[i]);
  }
  free((void *)inventory->installations.items);
  *inventory = (Inventory){0};
}

const Compiler *target_compiler(const Target *target) {
  return target->program ? target->backend->offline->compiler : target->backend->compiler;
}

const Backend *backend_named(const char *name, Error *error) {
  for (size_t i = 0; backends[i]; i++)
    if (strcasecmp(backends[i]->name, name) == 0)
      return backends[i];
  Text names = {0};
  for (size_t i = 0; backends[i]; i++)
    text_format(&names, "%s%s", i ? ", " : "", backends[i]->name);
  error_format(error, ERROR_USAGE, "there is no back end '%s'; the back ends are %s", name,
               names.data);
  text_free(&names);
  return NULL;
}
