// Finds devices by id, across the back ends.
#include "compile/session.h"

#include "backends/rtc/toolchain.h"

#include <string.h>

#define ARCH_CHECK_SECONDS 60

static void list_quietly(Session *session, const Backend *backend, Devices *out) {
  Error absent = {0};
  backend->list_devices(backend, &session->inventory, out, &absent);
  error_free(&absent);
}

void devices_list(Session *session, Devices *out) {
  session_lock(session);
  cache_recall_hashes(session_cache(session));
  for (const Backend *const *backend = backends; *backend; backend++)
    list_quietly(session, *backend, out);
  session_unlock(session);
}

bool devices_can_compile(Session *session, const Backend *backend, Error *error) {
  session_lock(session);
  bool available = backend->available(backend, &session->inventory, error);
  session_unlock(session);
  return available;
}

static const Device *first_gpu(const Devices *devices) {
  for (size_t i = 0; i < devices->count; i++)
    if (strcmp(devices->items[i]->type, "gpu") == 0)
      return devices->items[i];
  return NULL;
}

// The first GPU in the registry's order, so later back ends need not be loaded; else any device.
static const Device *best_device(Session *session, Error *error) {
  Devices devices = {0};
  for (const Backend *const *backend = backends; *backend && !first_gpu(&devices); backend++)
    list_quietly(session, *backend, &devices);
  const Device *best = first_gpu(&devices);
  if (!best && devices.count > 0)
    best = devices.items[0];
  free(devices.items);
  if (!best)
    error_format(error, ERROR_UNAVAILABLE,
                 "no device was found; install a GPU's driver, or pocl-opencl-icd to run on the "
                 "CPU, or name a compile-only target such as \"hip:gfx90a\" or \"cuda:sm_90\"");
  return best;
}

static const Device *numbered_device(Session *session, const Backend *backend, const char *number,
                                     Error *error) {
  Devices devices = {0};
  const Device *device = NULL;
  if (backend->list_devices(backend, &session->inventory, &devices, error)) {
    size_t index = strtoul(number, NULL, 10);
    if (index < devices.count)
      device = devices.items[index];
    else
      error_format(error, ERROR_UNAVAILABLE, "there is no device %s:%s; the last is %s:%zu",
                   backend->name, number, backend->name, devices.count - 1);
  }
  free(devices.items);
  return device;
}

// Accepts NULL.
static const Device *check_arch(Session *session, const Device *device, Error *error) {
  if (!device || !device->arch_unchecked)
    return device;
  Job job = {.kind = JOB_CHECK_ARCH, .target = &device->target, .timeout = ARCH_CHECK_SECONDS};
  bool ok = pool_run(&session->pool, &job, error);
  job_free(&job);
  return ok ? device : NULL;
}

static const Device *with_arch(Session *session, const Backend *backend, const char *arch,
                               const Device *real, Error *error) {
  if (!backend->for_arch) {
    error_format(error, ERROR_USAGE,
                 "%s compiles only for the devices that are present, so it cannot target '%s'",
                 backend->name, arch);
    return NULL;
  }
  char *lower = mem_lower_case(arch);
  const Device *device = backend->for_arch(backend, &session->inventory, lower, real, error);
  free(lower);
  return check_arch(session, device, error);
}

static const Device *override_arch(Session *session, const Device *real, const char *arch,
                                   Error *error) {
  const Backend *backend = real->target.backend;
  const Device *device = with_arch(session, backend, arch, real, error);
  if (device || error->kind != ERROR_USAGE || !backend->for_arch)
    return device;
  warn_once(&session->warnings, "%s uses its own architecture, %s: %s", real->id,
            real->target.fp.arch, error->message);
  error_free(error);
  return real;
}

static const Device *named_device(Session *session, const char *id, const char *arch,
                                  Error *error) {
  size_t name_size = strcspn(id, ":");
  char *name = mem_substring(id, name_size);
  const Backend *backend = backend_named(name, error);
  free(name);
  if (!backend)
    return NULL;

  bool is_bare = id[name_size] == '\0';
  const char *detail = is_bare ? "0" : id + name_size + 1;
  if (*detail == '\0' || detail[strspn(detail, "0123456789")] != '\0') {
    if (!arch)
      return with_arch(session, backend, detail, NULL, error);
    error_format(error, ERROR_USAGE, "'%s' already names an architecture, so leave out arch", id);
    return NULL;
  }
  const Device *real = numbered_device(session, backend, detail, error);
  if (real)
    return arch ? override_arch(session, real, arch, error) : real;
  if (!arch || !is_bare)
    return NULL;
  error_free(error);
  return with_arch(session, backend, arch, NULL, error);
}

static const Device *default_device(Session *session, const char *arch, Error *error) {
  const char *chosen = getenv("GPULUA_DEVICE");
  if (chosen && *chosen) {
    const Device *device = named_device(session, chosen, arch, error);
    if (!device)
      error_prefix(error, "GPULUA_DEVICE: ");
    return device;
  }
  const Device *best = best_device(session, error);
  return best && arch ? override_arch(session, best, arch, error) : best;
}

const Device *device_find(Session *session, const char *id, const char *arch, Error *error) {
  session_lock(session);
  cache_recall_hashes(session_cache(session));
  const Device *device =
      id ? named_device(session, id, arch, error) : default_device(session, arch, error);
  session_unlock(session);
  return device;
}

const Device *device_of_library(Session *session, const char *id, const char *library,
                                Error *error) {
  const char *detail = id ? strchr(id, ':') : NULL;
  char *name = detail ? mem_substring(id, (size_t)(detail++ - id)) : NULL;
  const Backend *backend = name ? backend_named(name, error) : NULL;
  free(name);
  if (!backend || !backend->search) {
    error_format(error, ERROR_USAGE, "library needs a device such as cuda:sm_90 or hip:0");
    return NULL;
  }
  session_lock(session);
  cache_recall_hashes(session_cache(session));
  if (*detail >= '0' && *detail <= '9') {
    const Device *real = numbered_device(session, backend, detail, error);
    detail = real ? real->target.fp.arch : NULL;
  }
  char *arch = mem_lower_case(detail);
  const Device *device =
      arch ? toolchain_of_library(backend, &session->inventory, library, arch, error) : NULL;
  free(arch);
  device = check_arch(session, device, error);
  session_unlock(session);
  return device;
}
