// Finds the program and the parameters of a kernel that is being launched.
#include "compile/library/result.h"
#include "intercept/capture/request.h"
#include "intercept/opencl/capture/capturing.h"

#include <string.h>

static char *name_of(cl_kernel kernel) {
  size_t size = 0;
  if (uncaptured.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS)
    return NULL;
  char *name = mem_zeroed(size + 1);
  uncaptured.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  return name;
}

static void describe_build(const DeviceBuild *build, const GpuluaResult *result, cl_kernel kernel,
                           const char *name, Capture *capture, GivenBuffers *buffers) {
  const Compilation *compilation = result_compilation(result);
  const Symbol *symbol = artifact_find_symbol(compilation->artifact, name);
  if (!symbol) {
    capture_refuse(capture, "the driver does not describe its parameters");
    return;
  }
  capture_set_device(capture, compilation->device->name);
  capture_set_request(capture, &build->request, result);
  settings_describe(kernel, symbol, capture, buffers);
}

// A binary from the application's own cache is ours again if its request still gives just that.
static void describe_binary(const DeviceBuild *build, cl_kernel kernel, const char *name,
                            Capture *capture, GivenBuffers *buffers) {
  const GpuluaResult *result = intercept_compile(&build->request);
  if (!result->error && result->binary_size == build->binary.size &&
      memcmp(result->binary, text_string(&build->binary), result->binary_size) == 0)
    describe_build(build, result, kernel, name, capture, buffers);
  else
    capture_refuse(capture, "its program came as a binary that its source no longer gives; empty "
                            "the application's own cache");
  gpulua_result_free(result);
}

Capture *describe_launch(cl_command_queue queue, cl_kernel kernel, GivenBuffers *buffers) {
  cl_device_id device = NULL;
  uncaptured.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), (void *)&device,
                                   NULL);
  char *name = device ? name_of(kernel) : NULL;
  Capture *capture = name ? capture_begin(LAYER_API, name) : NULL;
  const LayerProgram *program = capture ? layer_program_of(kernel) : NULL;
  const DeviceBuild *build = program ? layer_build_for(program, device) : NULL;
  if (build && build->result && !build->result->error)
    describe_build(build, build->result, kernel, name, capture, buffers);
  else if (build && build->request.count > 0)
    describe_binary(build, kernel, name, capture, buffers);
  else if (capture)
    capture_refuse(capture, "gpulua did not build its program from one source");
  free(name);
  return capture;
}
