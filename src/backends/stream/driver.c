#include "backends/stream/driver.h"

#include <string.h>

// From here to STREAM_LAUNCH_FAILED, CUDA numbers the faults of a kernel's instructions.
#define FIRST_INSTRUCTION_FAULT 714

// Such a fault leaves the context unusable.
static bool is_kernel_fault(int status) {
  return status == STREAM_ILLEGAL_ADDRESS || status == STREAM_ASSERT ||
         (status >= FIRST_INSTRUCTION_FAULT && status <= STREAM_LAUNCH_FAILED);
}

bool driver_fail(const Driver *driver, int status, const char *action, Error *error) {
  const char *name = driver->kind->status_name(&driver->api, status);
  char *code = name ? mem_string(name) : mem_format("error %d", status);
  error_format(error, ERROR_DRIVER, "%s could not %s: %s%s", driver->kind->name, action, code,
               is_kernel_fault(status)
                   ? " (a kernel faulted, and this process cannot use the GPU any more)"
                   : "");
  error->code = code;
  return false;
}

static int query_gpu(const Driver *driver, int ordinal, Gpu *gpu) {
  const StreamApi *api = &driver->api;
  char name[256] = "";
  int status = api->device_get(&gpu->handle, ordinal);
  if (status == STREAM_OK)
    status = api->device_name(name, sizeof name - 1, gpu->handle);
  if (status == STREAM_OK)
    status = api->device_memory(&gpu->memory_bytes, gpu->handle);
  for (size_t i = 0; i < ATTRIBUTE_COUNT && status == STREAM_OK; i++) {
    int value = 0;
    status = api->device_attribute(&value, driver->kind->attributes[i], gpu->handle);
    gpu->attributes[i] = (unsigned)value;
  }
  int has_clusters = 0;
  if (api->launch_configured && api->clusters_at_once)
    api->device_attribute(&has_clusters, STREAM_CUDA_HAS_CLUSTERS, gpu->handle);
  gpu->has_clusters = has_clusters;
  gpu->arch = status == STREAM_OK ? driver->kind->gpu_arch(api, gpu->handle) : NULL;
  gpu->name = gpu->arch ? mem_string(name[0] ? name : gpu->arch) : NULL;
  return status;
}

bool driver_start(Driver *driver, const char *library, Error *error) {
  const DriverKind *kind = driver->kind;
  if (driver->gpus.count)
    return true;
  if (!library_load(library, kind->symbols, kind->symbol_count, &driver->api, error))
    return false;
  library_load_optional(library, kind->later_symbols, kind->later_symbol_count, &driver->api);
  int version = 0, count = 0;
  int status = driver->api.init(0);
  if (status == STREAM_OK)
    status = driver->api.driver_version(&version);
  if (status == STREAM_OK)
    status = driver->api.device_count(&count);
  for (int i = 0; i < count; i++) {
    Gpu gpu = {.driver = driver};
    status = query_gpu(driver, i, &gpu);
    if (gpu.arch)
      *LIST_ADD(&driver->gpus) = gpu;
  }
  if (driver->gpus.count) {
    driver->version_number = version;
    driver->version = kind->describe_version(version);
    return true;
  }
  if (driver_check(driver, status, "find a GPU", error))
    error_format(error, ERROR_UNAVAILABLE, "%s found no GPU", kind->name);
  error->kind = ERROR_UNAVAILABLE;
  return false;
}

bool driver_check_code(const DriverKind *kind, const Text *binary, const char *arch, Error *error) {
  char *code_arch = kind->code_arch(binary);
  if (!code_arch)
    return FAIL(error, ERROR_DRIVER, "the binary is not a whole code object for %s", kind->name);
  bool ok =
      kind->runs_on(code_arch, arch) ||
      FAIL(error, ERROR_DRIVER, "the code object is for %s, but the device is %s", code_arch, arch);
  free(code_arch);
  return ok;
}

bool gpu_enter(Gpu *gpu, Error *error) {
  const Driver *driver = gpu->driver;
  if (!gpu->context) {
    // Two threads that both get here are given the same context.
    Handle primary = NULL;
    if (!driver_check(driver, driver->api.context_retain(&primary, gpu->handle), "open the GPU",
                      error))
      return false;
    gpu->context = primary;
  }
  // Asking costs one read of thread-local storage, and other libraries may have changed it.
  Handle current = NULL;
  return (driver->api.context_get(&current) == STREAM_OK && current == gpu->context) ||
         driver_check(driver, driver->api.context_set(gpu->context), "select the GPU", error);
}

Handle gpu_load(Gpu *gpu, const Text *binary, Error *error) {
  const Driver *driver = gpu->driver;
  // Neither driver's refusal names an architecture, and some versions of HIP abort instead.
  if (!driver_check_code(driver->kind, binary, gpu->arch, error) || !gpu_enter(gpu, error))
    return NULL;
  Handle module = NULL;
  int status = driver->api.module_load(&module, binary->data);
  if (status == STREAM_OK)
    return module;
  char *code_arch = driver->kind->code_arch(binary);
  char *action = mem_format("load code for %s on a device that is %s", code_arch, gpu->arch);
  driver_fail(driver, status, action, error);
  free(action);
  free(code_arch);
  return NULL;
}

bool driver_trial_load(Driver *driver, const Text *binary, Error *error) {
  for (size_t i = 0; i < driver->gpus.count; i++) {
    Gpu *gpu = &driver->gpus.items[i];
    if (!driver_check_code(driver->kind, binary, gpu->arch, error)) {
      error_free(error);
      continue;
    }
    Handle module = gpu_load(gpu, binary, error);
    if (module)
      driver->api.module_unload(module);
    return module != NULL;
  }
  return true;
}

void gpu_describe(Gpu *gpu, Device *device) {
  device->memory_bytes = device->max_buffer_bytes = gpu->memory_bytes;
  device->shared_bytes = gpu->attributes[ATTRIBUTE_SHARED_ON_REQUEST];
  device->max_group = gpu->attributes[ATTRIBUTE_GROUP];
  memcpy(device->max_group_sizes, &gpu->attributes[ATTRIBUTE_GROUP_X],
         sizeof device->max_group_sizes);
  device->compute_units = (uint32_t)gpu->attributes[ATTRIBUTE_UNITS];
  device->slice_alignment = 1;
  device->has_f16 = device->has_f64 = true;
  device->has_cooperative =
      gpu->attributes[ATTRIBUTE_COOPERATIVE] && gpu->driver->api.launch_cooperative;
  device->has_clusters = gpu->has_clusters;
  device->native = gpu;
}
