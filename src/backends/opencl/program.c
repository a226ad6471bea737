// Makes OpenCL programs, from source in a worker and from binaries in the script's process.
#include "backends/opencl/opencl.h"

#include <string.h>

static void read_log(cl_program program, cl_device_id id, Text *log) {
  size_t size = 0;
  if (clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
    return;
  char *raw = mem_zeroed(size + 1);
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, raw, NULL);
  text_add(log, raw);
  free(raw);
}

// Every OpenCL build passes through here. Releases the program if it fails.
static cl_program build_guarded(cl_program program, const Device *device, const Policy *policy,
                                const Strings *options, Text *log, Error *error) {
  bool ok = fpguard_verify(policy, &device->target.fp, options, error);
  if (ok) {
    cl_device_id id = opencl_device_id(device);
    char *line = strings_join(options, " ");
    cl_int status = clBuildProgram(program, 1, &id, line, NULL, NULL);
    free(line);
    ok = opencl_check(status, "build the program", error);
    if (log)
      read_log(program, id, log);
    if (log && (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS))
      error->kind = ERROR_COMPILE;
  }
  if (!ok)
    clReleaseProgram(program);
  return ok ? program : NULL;
}

cl_program opencl_compile_program(cl_context context, const Device *device,
                                  const CompileInput *input, Text *log, Error *error) {
  cl_int status = CL_SUCCESS;
  const char *source = input->source;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  if (!opencl_check(status, "pass the source to the driver", error))
    return NULL;
  return build_guarded(program, device, input->policy, input->options, log, error);
}

cl_program opencl_load_program(cl_context context, const Device *device, const LoadInput *input,
                               Error *error) {
  if (input->source) {
    CompileInput again = {
        .policy = input->policy, .source = input->source, .options = input->options};
    return opencl_compile_program(context, device, &again, NULL, error);
  }
  const Text *binary = &input->artifact->binary;
  const unsigned char *bytes = (const unsigned char *)text_string(binary);
  cl_device_id id = opencl_device_id(device);
  cl_int status = CL_SUCCESS;
  cl_program program =
      clCreateProgramWithBinary(context, 1, &id, &binary->size, &bytes, NULL, &status);
  if (!opencl_check(status, "load the binary", error))
    return NULL;
  return build_guarded(program, device, input->policy, input->options, NULL, error);
}
