// The OpenCL back end, and what its files share.
#pragma once

#include "backends/runtime.h"

#include <CL/cl.h>

extern const Compiler opencl_compiler;
extern const Runtime opencl_runtime;
extern const TypeQuestions opencl_type_questions;

static inline cl_device_id opencl_device_id(const Device *device) {
  return device->native;
}

// Those of the inventory, which the first call finds.
const Devices *opencl_devices(Inventory *inventory, const Backend *backend);
// The path of the device's driver. It is empty if that is unknown.
const char *opencl_driver_library(cl_device_id id);

// True for CL_SUCCESS. Otherwise fills a `driver` error, "cannot ACTION: CL_...", with its `code`.
bool opencl_check(cl_int status, const char *action, Error *error);

// These give a built program, which the caller releases. `log`, if not NULL, gets the compiler's
// output either way.
cl_program opencl_compile_program(cl_context context, const Device *device,
                                  const CompileInput *input, Text *log, Error *error);
cl_program opencl_load_program(cl_context context, const Device *device, const LoadInput *input,
                               Error *error);

// Adds each kernel of a built program, with what the driver tells of its parameters.
bool opencl_read_symbols(cl_program program, Artifact *out, Error *error);
