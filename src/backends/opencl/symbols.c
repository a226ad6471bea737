// Reads the kernels of an OpenCL program, and the types of their parameters.
#include "backends/opencl/opencl.h"
#include "fpguard/math/names.h"

#include <string.h>

// Drivers give a typedef's own name, which leaves the type to types.c.
static void read_type(Param *param) {
  static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
  char *name = mem_substring(param->type_name, strcspn(param->type_name, "*"));
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    for (size_t i = 0; i < SCALAR_SPELLINGS; i++) {
      const char *stem = scalar_rows[type].opencl[i];
      for (size_t k = 0; stem && starts_with(name, stem) && k < COUNT_OF(widths); k++)
        if (strcmp(name + strlen(stem), widths[k]) == 0)
          param_name_type(param, type, k ? (uint32_t)strtoul(widths[k], NULL, 10) : 1,
                          ends_with(param->type_name, "*"));
    }
  if (starts_with(name, MATH_ACCUMULATORS))
    param_name_type(param, SCALAR_U64, 1, ends_with(param->type_name, "*"));
  free(name);
}

static char *param_string(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what) {
  size_t size = 0;
  if (clGetKernelArgInfo(kernel, index, what, 0, NULL, &size) != CL_SUCCESS)
    return NULL;
  char *string = mem_zeroed(size + 1);
  clGetKernelArgInfo(kernel, index, what, size, string, NULL);
  return string;
}

static void read_param(cl_kernel kernel, cl_uint index, Param *param) {
  param->type_name = param_string(kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  if (!param->type_name)
    return;
  param->name = param_string(kernel, index, CL_KERNEL_ARG_NAME);
  read_type(param);

  cl_uint space = 0, access = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL);
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                     NULL);
  // Only images and pipes have an access qualifier, whatever their type is called.
  if (access != 0 && access != CL_KERNEL_ARG_ACCESS_NONE) {
    param->kind = PARAM_IMAGE;
    param->read_only = access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  } else if (strcmp(param->type_name, "sampler_t") == 0) {
    param->kind = PARAM_SAMPLER;
  } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    param->kind = PARAM_LOCAL;
  } else if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
    param->kind = PARAM_BUFFER;
    param->read_only =
        space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST);
  } else {
    param->kind = PARAM_VALUE;
    // A vector of three takes the room of four.
    param->size = (uint32_t)scalar_size(param->scalar) * (param->lanes == 3 ? 4 : param->lanes);
  }
}

static bool read_symbol(cl_kernel kernel, Artifact *out, Error *error) {
  size_t size = 0;
  cl_uint count = 0;
  if (!opencl_check(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size),
                    "read a kernel's name", error) ||
      !opencl_check(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
                    "count a kernel's parameters", error))
    return false;
  char *name = mem_zeroed(size + 1);
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  // PoCL's headers put this before the name of any built-in function, such as `step`.
  const char *renamed = "_cl_";
  Symbol *symbol =
      artifact_add_symbol(out, name + (starts_with(name, renamed) ? strlen(renamed) : 0), name);
  free(name);
  for (cl_uint i = 0; i < count; i++)
    read_param(kernel, i, LIST_ADD(&symbol->params));
  return true;
}

bool opencl_read_symbols(cl_program program, Artifact *out, Error *error) {
  cl_uint count = 0;
  if (!opencl_check(clCreateKernelsInProgram(program, 0, NULL, &count), "count the kernels", error))
    return false;
  if (count == 0)
    return true;
  cl_kernel *kernels = mem_zeroed(count * sizeof(cl_kernel));
  bool made = opencl_check(clCreateKernelsInProgram(program, count, kernels, NULL),
                           "make the kernels", error);
  bool ok = made;
  for (cl_uint i = 0; made && i < count; i++) {
    ok = ok && read_symbol(kernels[i], out, error);
    clReleaseKernel(kernels[i]);
  }
  free(kernels);
  return ok;
}
