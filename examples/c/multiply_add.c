// Builds a kernel with gpulua's C library, and runs it in an OpenCL context of its own.
//
//   cc multiply_add.c $(pkg-config --cflags --libs gpulua OpenCL)
//   ./a.out                                             two roundings, as written
//   ./a.out waive contraction reason "to see it fused"  any more settings, in pairs
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <gpulua/gpulua.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_SETTINGS 16

static const char source[] = "__kernel void multiply_add(__global float *x) {\n"
                             "  x[0] = x[0] * x[0] + x[1];\n"
                             "}\n";

static void print_warning(const char *message, void *stream) {
  fprintf(stream, "warning: %s\n", message);
}

static void check(cl_int status) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(EXIT_FAILURE);
  }
}

static cl_program load(cl_context context, cl_device_id device, const GpuluaResult *built) {
  cl_int status;
  const unsigned char *binary = built->binary;
  cl_program program =
      clCreateProgramWithBinary(context, 1, &device, &built->binary_size, &binary, NULL, &status);
  check(status);
  check(clBuildProgram(program, 1, &device, built->load_options, NULL, NULL));
  return program;
}

static float run(const GpuluaResult *built) {
  // The square is 1 + 2^-11 + 2^-24, whose last bit only a fused operation keeps.
  float x[] = {1 + 0x1p-12F, -1 - 0x1p-11F};
  cl_int status;
  cl_device_id device = built->opencl_device;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status);
  cl_program program = load(context, device, built);
  cl_kernel kernel = clCreateKernel(program, "multiply_add", &status);
  check(status);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, &status);
  check(status);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, x, 0, NULL, NULL));
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return x[0];
}

int main(int argc, char **argv) {
  GpuluaPair request[MOST_SETTINGS + 1] = {{"device", "opencl"}, {"source", source}};
  for (int word = 1, count = 2; word + 1 < argc && count < MOST_SETTINGS; word += 2)
    request[count++] = (GpuluaPair){argv[word], argv[word + 1]};

  GpuluaSession *session = gpulua_session_new(print_warning, stderr);
  const GpuluaResult *built = gpulua_compile(session, request);
  int status = built->error ? EXIT_FAILURE : EXIT_SUCCESS;
  if (built->error) {
    fprintf(stderr, "%s error: %s\n%s", built->error, built->message, built->log);
  } else {
    for (const GpuluaPair *rule = built->rules; rule->key; rule++)
      printf("%-18s%s\n", rule->key, rule->value);
    printf("%-18s%s\n", "cache", built->cache);
    printf("%-18s%a\n", "result", run(built));
  }
  gpulua_result_free(built);
  gpulua_session_free(session);
  return status;
}
