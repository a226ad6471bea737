// The list of back ends.
#include "backends/cuda/cuda.h"
#include "backends/hip/hip.h"
#include "backends/opencl/opencl.h"

#include <string.h>

const Backend *const backends[] = {&opencl_backend, &hip_backend, &cuda_backend, NULL};

void inventory_free(Inventory *inventory) {
  *inventory = (Inventory){0};
}

const Backend *backend_named(const char *name, Error *error) {
  for (size_t i = 0; backends[i]; i++)
    if (strcmp(backends[i]->name, name) == 0)
      return backends[i];
  Text names = {0};
  for (size_t i = 0; backends[i]; i++)
    text_format(&names, "%s%s", i ? ", " : "", backends[i]->name);
  error_format(error, ERROR_USAGE, "there is no back end '%s'; the back ends are %s", name,
               names.data);
  text_free(&names);
  return NULL;
}
