// Answers for a program as if the driver had built its handle.
#include "intercept/opencl/layer.h"

#include <pthread.h>
#include <string.h>

typedef struct {
  size_t room;
  void *value;
  size_t *size;
} Reply;

static cl_int answer(Reply reply, const void *value, size_t size) {
  if (reply.value && reply.room < size)
    return CL_INVALID_VALUE;
  if (reply.value)
    memcpy(reply.value, value, size);
  if (reply.size)
    *reply.size = size;
  return CL_SUCCESS;
}

static cl_int answer_string(Reply reply, const char *string) {
  return string ? answer(reply, string, strlen(string) + 1) : answer(reply, "", 1);
}

// An object has no binary until somebody asks. It is then the driver's, and comes back unverified.
static void make_object_binary(const LayerProgram *program, cl_uint i) {
  DeviceBuild *build = &program->builds[i], copy = {0};
  layer_lock();
  copy.type = build->type;
  if (build->status == CL_BUILD_SUCCESS && build->binary.size == 0)
    layer_copy_pieces(&copy.pieces, &build->pieces);
  layer_unlock();
  cl_program object =
      copy.pieces.count ? layer_driver_object(program->context, program->devices[i], &copy) : NULL;
  if (object) {
    layer_read_binary(object, &copy.binary);
    layer_next.clReleaseProgram(object);
    layer_lock();
    if (build->pieces.count > 0 && build->binary.size == 0)
      text_add_bytes(&build->binary, text_string(&copy.binary), copy.binary.size);
    layer_unlock();
  }
  layer_free_build(&copy);
}

static void remember(const DeviceBuild *build) {
  Pairs kept = {0};
  pairs_add(&kept, "load_options", build->load_options);
  for (size_t i = 0; i < build->request.count; i++)
    pairs_add(&kept, build->request.items[i].name, build->request.items[i].value);
  intercept_remember(build->binary.data, build->binary.size, NULL, build->result, &kept);
  pairs_free(&kept);
}

static cl_int answer_binaries(const LayerProgram *program, bool wants_bytes, Reply reply) {
  size_t size = program->device_count * (wants_bytes ? sizeof(char *) : sizeof(size_t));
  if (reply.value && reply.room < size)
    return CL_INVALID_VALUE;
  if (reply.size)
    *reply.size = size;
  for (cl_uint i = 0; reply.value && i < program->device_count; i++) {
    make_object_binary(program, i);
    const DeviceBuild *build = &program->builds[i];
    layer_lock();
    if (!wants_bytes) {
      ((size_t *)reply.value)[i] = build->binary.size;
    } else if (((char **)reply.value)[i] && build->binary.size > 0) {
      memcpy(((char **)reply.value)[i], build->binary.data, build->binary.size);
      if (build->result && build->load_options)
        remember(build);
    }
    layer_unlock();
  }
  return CL_SUCCESS;
}

// The caller releases it.
static cl_program hold_loaded(const LayerProgram *program) {
  layer_lock();
  cl_program loaded = program->loaded;
  if (loaded)
    layer_next.clRetainProgram(loaded);
  layer_unlock();
  return loaded;
}

static cl_int ask_executable(const LayerProgram *program, cl_program_info what, Reply reply) {
  cl_program loaded = hold_loaded(program);
  if (!loaded)
    return CL_INVALID_PROGRAM_EXECUTABLE;
  cl_int status = layer_next.clGetProgramInfo(loaded, what, reply.room, reply.value, reply.size);
  layer_next.clReleaseProgram(loaded);
  return status;
}

// The driver's count has the layer's one reference, and the kernels of a program that it built.
static cl_int answer_references(const LayerProgram *program, Reply reply) {
  cl_uint count = 1;
  layer_next.clGetProgramInfo(program->handle, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count,
                              NULL);
  layer_lock();
  count += program->references + program->kernels - 1;
  layer_unlock();
  return answer(reply, &count, sizeof count);
}

static cl_int get_program_info(cl_program handle, cl_program_info what, size_t room, void *value,
                               size_t *size) {
  const Reply reply = {room, value, size};
  const LayerProgram *program = layer_find(handle);
  if (program && what == CL_PROGRAM_REFERENCE_COUNT)
    return answer_references(program, reply);
  switch (program && program->origin != FROM_ELSEWHERE ? what : 0) {
  case CL_PROGRAM_SOURCE:
    return answer_string(reply, program->source);
  case CL_PROGRAM_BINARY_SIZES:
  case CL_PROGRAM_BINARIES:
    return answer_binaries(program, what == CL_PROGRAM_BINARIES, reply);
  case CL_PROGRAM_NUM_KERNELS:
  case CL_PROGRAM_KERNEL_NAMES:
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
    return ask_executable(program, what, reply);
  default:
    return layer_next.clGetProgramInfo(handle, what, room, value, size);
  }
}

static cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info what,
                             size_t room, void *value, size_t *size) {
  const LayerProgram *program = layer_find_ours(handle);
  const DeviceBuild *build = program ? layer_build_for(program, device) : NULL;
  if (!build)
    return layer_next.clGetProgramBuildInfo(handle, device, what, room, value, size);
  const Reply reply = {room, value, size};
  cl_int status = CL_SUCCESS;
  bool is_ours = true;
  layer_lock();
  if (what == CL_PROGRAM_BUILD_STATUS)
    status = answer(reply, &build->status, sizeof build->status);
  else if (what == CL_PROGRAM_BINARY_TYPE)
    status = answer(reply, &build->type, sizeof build->type);
  else if (what == CL_PROGRAM_BUILD_OPTIONS)
    status = answer_string(reply, build->options);
  else if (what == CL_PROGRAM_BUILD_LOG)
    status = answer_string(reply, build->log.data);
  else
    is_ours = false;
  layer_unlock();
  if (is_ours)
    return status;
  cl_program loaded = hold_loaded(program);
  status =
      layer_next.clGetProgramBuildInfo(loaded ? loaded : handle, device, what, room, value, size);
  if (loaded)
    layer_next.clReleaseProgram(loaded);
  return status;
}

// A kernel of the same name from the driver's own build of the source, or NULL.
static cl_kernel make_twin(LayerProgram *program, cl_kernel kernel) {
  static pthread_mutex_t building = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&building);
  for (cl_uint i = 0; !program->is_described && i < program->device_count; i++)
    if (program->builds[i].load_options)
      layer_next.clBuildProgram(program->handle, 1, &program->devices[i],
                                program->builds[i].options, NULL, NULL);
  program->is_described = true;
  pthread_mutex_unlock(&building);
  size_t size = 0;
  layer_next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  char *name = mem_zeroed(size + 1);
  layer_next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  cl_kernel twin = layer_next.clCreateKernel(program->handle, name, NULL);
  free(name);
  return twin;
}

// A binary has no attributes, so they cost a compile.
static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info what, size_t room, void *value,
                              size_t *size) {
  LayerProgram *program = layer_program_of(kernel);
  if (program && what == CL_KERNEL_PROGRAM)
    return answer((Reply){room, value, size}, (const void *)&program->handle, sizeof(cl_program));
  bool needs_twin = program && what == CL_KERNEL_ATTRIBUTES && program->origin == FROM_SOURCE;
  cl_kernel twin = needs_twin ? make_twin(program, kernel) : NULL;
  cl_int status = layer_next.clGetKernelInfo(twin ? twin : kernel, what, room, value, size);
  if (twin)
    layer_next.clReleaseKernel(twin);
  return status;
}

// A driver need not describe the parameters of a kernel that came from a binary.
static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what,
                                size_t room, void *value, size_t *size) {
  cl_int status = layer_next.clGetKernelArgInfo(kernel, index, what, room, value, size);
  LayerProgram *program =
      status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE ? layer_program_of(kernel) : NULL;
  cl_kernel twin = program && program->origin == FROM_SOURCE ? make_twin(program, kernel) : NULL;
  if (twin) {
    status = layer_next.clGetKernelArgInfo(twin, index, what, room, value, size);
    layer_next.clReleaseKernel(twin);
  }
  return status;
}

void layer_add_queries(cl_icd_dispatch *table) {
  table->clGetProgramInfo = get_program_info;
  table->clGetProgramBuildInfo = get_build_info;
  table->clGetKernelInfo = get_kernel_info;
  table->clGetKernelArgInfo = get_argument_info;
}
