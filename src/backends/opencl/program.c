// Makes OpenCL programs, from source in a worker and from binaries in the script's process.
#include "backends/opencl/opencl.h"
#include "fpguard/repairs/halves.h"
#include "fpguard/repairs/intel.h"
#include "fpguard/repairs/intel_casts.h"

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
static cl_program build_guarded(cl_program program, const Device *device, const CompileInput *input,
                                bool with_types, Text *log, Error *error) {
  const Strings *options = input->options;
  bool ok = fpguard_verify(input->policy, &device->target.fp, options, error);
  if (ok) {
    Text line = {0};
    for (size_t i = 0; i < options->count; i++)
      if (with_types || strcmp(options->items[i], "-cl-kernel-arg-info") != 0)
        text_format(&line, "%s%s", line.size ? " " : "", options->items[i]);
    Strings added = {0};
    if (input->source)
      halves_options(input->policy, &device->target.fp, &added);
    for (size_t i = 0; i < added.count; i++)
      text_format(&line, " %s", added.items[i]);
    strings_free(&added);
    cl_device_id id = opencl_device_id(device);
    cl_int status = clBuildProgram(program, 1, &id, text_string(&line), NULL, NULL);
    text_free(&line);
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

static cl_program from_source(cl_context context, const Device *device, const CompileInput *input,
                              bool with_types, Text *log, Error *error) {
  cl_int status = CL_SUCCESS;
  Text text = {0};
  halves_prelude(input->policy, &device->target.fp, &text);
  text_add(&text, input->source);
  const char *source = text_string(&text);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  text_free(&text);
  if (!opencl_check(status, "pass the source to the driver", error))
    return NULL;
  return build_guarded(program, device, input, with_types, log, error);
}

cl_program opencl_compile_program(cl_context context, const Device *device,
                                  const CompileInput *input, Text *log, Error *error) {
  Text output = {0};
  cl_program program = from_source(context, device, input, true, &output, error);
  // NVIDIA's driver writes malformed PTX when asked for the types of a kernel with no parameters.
  if (!program && strstr(text_string(&output), "Parsing error near '}'")) {
    error_free(error);
    text_truncate(&output, 0);
    text_add(&output, "note: this driver gives no parameter types when a kernel has no parameters, "
                      "so the other kernels need typed scalars\n");
    program = from_source(context, device, input, false, &output, error);
  }
  if (log)
    text_add(log, text_string(&output));
  text_free(&output);
  return program;
}

cl_program opencl_load_program(cl_context context, const Device *device, const LoadInput *input,
                               Error *error) {
  if (input->source && (intel_rules(input->policy, &device->target.fp) ||
                        intel_casts_matter(input->policy, &device->target.fp))) {
    error_format(
        error, ERROR_DRIVER,
        "%s takes no binary, and keeps sums in order and zeros right only when a worker compiles",
        device->toolchain);
    return NULL;
  }
  CompileInput again = {
      .policy = input->policy, .source = input->source, .options = input->options};
  if (input->source)
    return opencl_compile_program(context, device, &again, NULL, error);
  const Text *binary = &input->artifact->binary;
  const unsigned char *bytes = (const unsigned char *)text_string(binary);
  cl_device_id id = opencl_device_id(device);
  cl_int status = CL_SUCCESS;
  cl_program program =
      clCreateProgramWithBinary(context, 1, &id, &binary->size, &bytes, NULL, &status);
  if (!opencl_check(status, "load the binary", error))
    return NULL;
  return build_guarded(program, device, &again, true, NULL, error);
}
