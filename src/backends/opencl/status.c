#include "backends/opencl/opencl.h"

// The build takes these from the OpenCL headers.
static const struct {
  cl_int status;
  const char *name;
} names[] = {
#include "opencl_statuses.inc"
};

static char *status_name(cl_int status) {
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (names[i].status == status)
      return mem_string(names[i].name);
  return mem_format("OpenCL status %d", status);
}

bool opencl_check(cl_int status, const char *action, Error *error) {
  if (status == CL_SUCCESS)
    return true;
  char *name = status_name(status);
  error_format(error, ERROR_DRIVER, "cannot %s: %s", action, name);
  error->code = name;
  return false;
}
