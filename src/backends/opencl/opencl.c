#include "backends/opencl/pocl.h"

#include <string.h>

static bool has_pocl(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(COUNT_OF(platforms), platforms, &count);
  for (size_t i = 0; i < count && i < COUNT_OF(platforms); i++) {
    char name[sizeof POCL_PLATFORM] = "";
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (memcmp(name, POCL_PLATFORM, sizeof name) == 0)
      return true;
  }
  return false;
}

static bool available(const Backend *self, Inventory *inventory, Error *error) {
  if (opencl_devices(inventory, self)->count > 0)
    return true;
  return (!has_pocl() || pocl_cache_make(error)) &&
         FAIL(error, ERROR_UNAVAILABLE,
              "no OpenCL device was found; install your GPU's OpenCL driver, or pocl-opencl-icd "
              "to run on the CPU");
}

static bool list_devices(const Backend *self, Inventory *inventory, Devices *out, Error *error) {
  bool found = available(self, inventory, error);
  for (size_t i = 0; i < inventory->opencl.count; i++)
    *LIST_ADD(out) = inventory->opencl.items[i];
  return found;
}

const Backend opencl_backend = {
    .name = "opencl",
    .extension = "cl",
    .option_table = &opencl_option_table,
    .front_end = {LANGUAGE_OPENCL, .is_clang = true, .cpp_option = "-cl-std=CLC++",
                  .renames_by_macro = true, .library_fuses = true, .loops_on_cycles = true},
    .loads_source = true,
    .available = available,
    .list_devices = list_devices,
    .compiler = &opencl_compiler,
    .runtime = &opencl_runtime,
};
