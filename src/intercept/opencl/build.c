// clBuildProgram, and the steps that compiling and linking share with it.
#include "intercept/opencl/layer.h"

#include <string.h>

#define MOST_PLATFORMS 64

// The compile library numbers the whole devices of every platform in the loader's order.
static char *device_id(cl_device_id device) {
  for (cl_device_id parent; (parent = layer_parent_device(device));)
    device = parent;
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint platform_count = 0;
  layer_next.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
  size_t number = 0;
  bool is_found = false;
  for (cl_uint i = 0; !is_found && i < platform_count && i < MOST_PLATFORMS; i++) {
    cl_uint count = 0;
    layer_next.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    cl_device_id *devices = (cl_device_id *)mem_zeroed((count + 1) * sizeof(cl_device_id));
    layer_next.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, count, devices, NULL);
    for (cl_uint j = 0; j < count && !(is_found = devices[j] == device); j++)
      number++;
    free((void *)devices);
  }
  return mem_format("opencl:%zu", number);
}

// Drivers differ on whether a program lists a part of a device, or only the whole.
static cl_int choose(const Attempt *attempt, cl_uint count, const cl_device_id *devices) {
  const LayerProgram *program = attempt->program;
  for (cl_uint i = 0; i < (count ? count : program->device_count); i++) {
    const DeviceBuild *old = count ? layer_build_for(program, devices[i]) : &program->builds[i];
    if (!old)
      return CL_INVALID_DEVICE;
    attempt->builds[old - program->builds].status = CL_BUILD_IN_PROGRESS;
  }
  return CL_SUCCESS;
}

cl_int layer_begin(Attempt *attempt, LayerProgram *program, cl_uint count,
                   const cl_device_id *devices, const char *options) {
  if ((count == 0) != (devices == NULL))
    return CL_INVALID_VALUE;
  *attempt = (Attempt){program, mem_zeroed((program->device_count + 1) * sizeof(DeviceBuild))};
  for (cl_uint i = 0; i < program->device_count; i++)
    attempt->builds[i].status = CL_BUILD_NONE;
  cl_int status = choose(attempt, count, devices);
  layer_lock();
  if (status == CL_SUCCESS && (program->is_building || program->kernels > 0))
    status = CL_INVALID_OPERATION;
  program->is_building |= status == CL_SUCCESS;
  for (cl_uint i = 0; status == CL_SUCCESS && i < program->device_count; i++)
    if (attempt->builds[i].status == CL_BUILD_IN_PROGRESS) {
      program->builds[i].status = CL_BUILD_IN_PROGRESS;
      attempt->builds[i].options = mem_string(options ? options : "");
    }
  layer_unlock();
  if (status != CL_SUCCESS)
    free(attempt->builds);
  return status;
}

void layer_compile(DeviceBuild *build, cl_device_id device, const Piece *piece,
                   const char *more_options) {
  Pairs *request = &build->request;
  *LIST_ADD(request) = (Pair){mem_string("device"), device_id(device)};
  pairs_add(request, "source", piece->source);
  for (size_t i = 0; i < piece->headers.count; i++) {
    const Pair *header = &piece->headers.items[i];
    *LIST_ADD(request) = (Pair){mem_format("header:%s", header->name), mem_string(header->value)};
  }
  // Drivers look for a header in the current directory first.
  if (strstr(piece->source, "include"))
    pairs_add(request, "options", "-I.");
  layer_add_options(request, piece->options);
  if (more_options)
    layer_add_options(request, more_options);
  build->result = intercept_compile(request);
}

void layer_settle(DeviceBuild *build) {
  const GpuluaResult *result = build->result;
  intercept_record(LAYER_API, NULL, result);
  intercept_log(result, &build->log);
  build->status = result->error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
  if (result->error)
    return;
  build->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  build->load_options = mem_string(result->load_options);
  text_add_bytes(&build->binary, result->binary, result->binary_size);
}

// The device's build as it will be after the attempt, if that is an executable.
static const DeviceBuild *executable_at(const Attempt *attempt, cl_uint i) {
  const DeviceBuild *build = attempt->builds[i].status == CL_BUILD_NONE
                                 ? &attempt->program->builds[i]
                                 : &attempt->builds[i];
  bool is_executable = build->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return is_executable && build->status == CL_BUILD_SUCCESS ? build : NULL;
}

static cl_int load(const Attempt *attempt, cl_program *loaded) {
  const LayerProgram *program = attempt->program;
  LIST(cl_device_id) devices = {0};
  LIST(size_t) sizes = {0};
  LIST(const unsigned char *) binaries = {0};
  Strings options = {0};
  bool options_differ = false;
  for (cl_uint i = 0; i < program->device_count; i++) {
    const DeviceBuild *build = executable_at(attempt, i);
    if (!build)
      continue;
    *LIST_ADD(&devices) = program->devices[i];
    *LIST_ADD(&sizes) = build->binary.size;
    *LIST_ADD(&binaries) = (const unsigned char *)text_string(&build->binary);
    strings_add(&options, build->load_options);
    options_differ |= strcmp(options.items[0], build->load_options) != 0;
  }
  cl_int status = CL_SUCCESS;
  cl_uint count = (cl_uint)devices.count, at_once = options_differ ? 1 : count;
  *loaded = count ? layer_next.clCreateProgramWithBinary(program->context, count, devices.items,
                                                         sizes.items, binaries.items, NULL, &status)
                  : NULL;
  for (cl_uint i = 0; status == CL_SUCCESS && i < count; i += at_once)
    status = layer_next.clBuildProgram(*loaded, at_once, &devices.items[i], options.items[i], NULL,
                                       NULL);
  if (status != CL_SUCCESS && *loaded) {
    layer_next.clReleaseProgram(*loaded);
    *loaded = NULL;
  }
  free((void *)devices.items);
  free(sizes.items);
  free((void *)binaries.items);
  strings_free(&options);
  return status;
}

void layer_fail(const Attempt *attempt, const char *message) {
  GpuluaResult failure = {.error = "driver",
                          .message = message,
                          .log = "",
                          .warnings = &(const char *){NULL},
                          .kernels = &(GpuluaPair){0},
                          .rules = &(GpuluaPair){0}};
  intercept_record(LAYER_API, NULL, &failure);
  for (cl_uint i = 0; i < attempt->program->device_count; i++)
    if (attempt->builds[i].status != CL_BUILD_NONE) {
      attempt->builds[i].status = CL_BUILD_ERROR;
      intercept_log(&failure, &attempt->builds[i].log);
    }
}

bool layer_finish(Attempt *attempt) {
  LayerProgram *program = attempt->program;
  cl_program loaded;
  cl_int status = load(attempt, &loaded);
  if (status != CL_SUCCESS) {
    char *message = mem_format("the driver takes no binary of this program (status %d)", status);
    layer_fail(attempt, message);
    free(message);
  }
  bool ok = true;
  layer_lock();
  for (cl_uint i = 0; i < program->device_count; i++)
    if (attempt->builds[i].status != CL_BUILD_NONE) {
      ok &= attempt->builds[i].status == CL_BUILD_SUCCESS;
      layer_free_build(&program->builds[i]);
      program->builds[i] = attempt->builds[i];
    }
  cl_program replaced = program->loaded;
  program->loaded = loaded;
  program->is_building = program->is_described = false;
  layer_unlock();
  if (replaced)
    layer_next.clReleaseProgram(replaced);
  free(attempt->builds);
  return ok;
}

// The application's options are not used, since the verdict holds only with our own.
static void reuse_binary(const DeviceBuild *old, DeviceBuild *build) {
  build->status = CL_BUILD_SUCCESS;
  build->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  build->load_options = mem_string(old->load_options);
  text_add_bytes(&build->binary, text_string(&old->binary), old->binary.size);
  for (size_t i = 0; i < old->request.count; i++)
    pairs_add(&build->request, old->request.items[i].name, old->request.items[i].value);
  intercept_record_binary(LAYER_API, NULL, build->binary.data, build->binary.size);
}

static cl_int build_ours(LayerProgram *program, cl_uint count, const cl_device_id *devices,
                         const char *options) {
  Attempt attempt;
  cl_int status = program->origin == FROM_LINK
                      ? CL_INVALID_OPERATION
                      : layer_begin(&attempt, program, count, devices, options);
  if (status != CL_SUCCESS)
    return status;
  for (cl_uint i = 0; i < program->device_count; i++) {
    DeviceBuild *build = &attempt.builds[i];
    if (build->status == CL_BUILD_NONE)
      continue;
    if (program->origin == FROM_OUR_BINARY) {
      reuse_binary(&program->builds[i], build);
    } else {
      layer_compile(build, program->devices[i], &(Piece){program->source, build->options, {0}},
                    NULL);
      layer_settle(build);
    }
  }
  return layer_finish(&attempt) ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

// The callback may release the program, so it runs last.
static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                            const char *options, LayerNotify notify, void *user_data) {
  if (handle && !notify && user_data)
    return CL_INVALID_VALUE;
  LayerProgram *program = layer_find(handle);
  cl_int status;
  if (program && program->origin != FROM_ELSEWHERE) {
    status = build_ours(program, count, devices, options);
  } else {
    status = layer_next.clBuildProgram(handle, count, devices, options, NULL, NULL);
    if (status == CL_SUCCESS)
      layer_record_unverified(handle, program ? program->reason : "an extension made it");
  }
  if (notify && (status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE))
    notify(handle, user_data);
  return status;
}

void layer_add_build(cl_icd_dispatch *table) {
  table->clBuildProgram = build_program;
}
