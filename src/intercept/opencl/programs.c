// Follows programs and their kernels from creation to release. The layer holds one of the driver's
// references to each program, and counts the application's itself.
#include "intercept/opencl/layer.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

typedef struct {
  cl_kernel handle;
  LayerProgram *program;
  cl_uint references;
} LayerKernel;

cl_icd_dispatch layer_next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *programs, *kernels; // Trees of search.h.

void layer_lock(void) {
  pthread_mutex_lock(&lock);
}

void layer_unlock(void) {
  pthread_mutex_unlock(&lock);
}

static int compare_handles(const void *a, const void *b) {
  return memcmp(a, b, sizeof(void *));
}

static void *find(void *const *tree, const void *handle) {
  layer_lock();
  void **node = tfind((const void *)&handle, tree, compare_handles);
  void *found = node ? *node : NULL;
  layer_unlock();
  return found;
}

LayerProgram *layer_find(cl_program handle) {
  return find(&programs, handle);
}

LayerProgram *layer_find_ours(cl_program handle) {
  LayerProgram *program = layer_find(handle);
  return program && program->origin != FROM_ELSEWHERE ? program : NULL;
}

LayerProgram *layer_program_of(cl_kernel kernel) {
  const LayerKernel *found = find(&kernels, kernel);
  return found ? found->program : NULL;
}

cl_device_id layer_parent_device(cl_device_id device) {
  cl_device_id parent = NULL;
  layer_next.clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), (void *)&parent,
                             NULL);
  return parent;
}

DeviceBuild *layer_build_for(const LayerProgram *program, cl_device_id device) {
  for (; device; device = layer_parent_device(device))
    for (cl_uint i = 0; i < program->device_count; i++)
      if (program->devices[i] == device)
        return &program->builds[i];
  return NULL;
}

LayerProgram *layer_track(cl_program handle, cl_context context, Origin origin) {
  if (!handle)
    return NULL;
  LayerProgram *program = mem_zeroed(sizeof *program);
  *program = (LayerProgram){handle, context, origin, .references = 1};
  cl_uint count = 0;
  layer_next.clGetProgramInfo(handle, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
  program->device_count = count;
  program->devices = (cl_device_id *)mem_zeroed((count + 1) * sizeof(cl_device_id));
  layer_next.clGetProgramInfo(handle, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id),
                              (void *)program->devices, NULL);
  program->builds = mem_zeroed((count + 1) * sizeof *program->builds);
  for (cl_uint i = 0; i < count; i++)
    program->builds[i].status = CL_BUILD_NONE;
  layer_lock();
  *(void **)tsearch(program, &programs, compare_handles) = program;
  layer_unlock();
  return program;
}

void layer_copy_pieces(Pieces *to, const Pieces *from) {
  for (size_t i = 0; i < from->count; i++) {
    Piece *copy = LIST_ADD(to);
    copy->source = mem_string(from->items[i].source);
    copy->options = mem_string(from->items[i].options);
    pairs_set_all(&copy->headers, &from->items[i].headers);
  }
}

void layer_free_pieces(Pieces *pieces) {
  for (size_t i = 0; i < pieces->count; i++) {
    free(pieces->items[i].source);
    free(pieces->items[i].options);
    pairs_free(&pieces->items[i].headers);
  }
  free(pieces->items);
  *pieces = (Pieces){0};
}

void layer_free_build(DeviceBuild *build) {
  free(build->options);
  free(build->load_options);
  text_free(&build->log);
  text_free(&build->binary);
  layer_free_pieces(&build->pieces);
  pairs_free(&build->request);
  gpulua_result_free(build->result);
  *build = (DeviceBuild){.status = CL_BUILD_NONE};
}

// Takes one from a count of the program's.
static void drop(LayerProgram *program, cl_uint *count) {
  layer_lock();
  --*count;
  bool is_last = program->references + program->kernels == 0;
  if (is_last)
    tdelete(program, &programs, compare_handles);
  layer_unlock();
  if (!is_last)
    return;
  if (program->loaded)
    layer_next.clReleaseProgram(program->loaded);
  layer_next.clReleaseProgram(program->handle);
  for (cl_uint i = 0; i < program->device_count; i++)
    layer_free_build(&program->builds[i]);
  free(program->builds);
  free((void *)program->devices);
  free(program->source);
  free(program);
}

static cl_int retain_program(cl_program handle) {
  LayerProgram *program = layer_find(handle);
  if (!program)
    return layer_next.clRetainProgram(handle);
  layer_lock();
  program->references++;
  layer_unlock();
  return CL_SUCCESS;
}

cl_int layer_release(cl_program handle) {
  LayerProgram *program = layer_find(handle);
  if (!program)
    return layer_next.clReleaseProgram(handle);
  if (!program->is_kept)
    drop(program, &program->references);
  return CL_SUCCESS;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status) {
  cl_program handle =
      layer_next.clCreateProgramWithSource(context, count, strings, lengths, status);
  if (!handle)
    return NULL;
  // A length often counts the NUL at the end.
  Text source = {0};
  for (cl_uint i = 0; i < count; i++)
    text_add_bytes(&source, strings[i],
                   lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
  layer_track(handle, context, FROM_SOURCE)->source = text_take(&source);
  return handle;
}

// What queries.c has remembered: the options for loading, and then the request.
static bool recall(const unsigned char *binary, size_t size, DeviceBuild *build) {
  Pairs kept = {0};
  bool is_ours = intercept_recall(binary, size, &kept) && kept.count > 0;
  if (is_ours) {
    build->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    build->load_options = mem_string(kept.items[0].value);
    text_add_bytes(&build->binary, binary, size);
    for (size_t i = 1; i < kept.count; i++)
      pairs_add(&build->request, kept.items[i].name, kept.items[i].value);
  }
  pairs_free(&kept);
  return is_ours;
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status) {
  cl_program handle = layer_next.clCreateProgramWithBinary(context, count, devices, sizes, binaries,
                                                           statuses, status);
  LayerProgram *program = layer_track(handle, context, FROM_OUR_BINARY);
  for (cl_uint i = 0; program && i < count; i++) {
    DeviceBuild *build = layer_build_for(program, devices[i]);
    if (!build || (!build->binary.size && !recall(binaries[i], sizes[i], build))) {
      program->origin = FROM_ELSEWHERE;
      program->reason = "it arrived as a binary that gpulua did not build";
    }
  }
  return handle;
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *status) {
  cl_program handle = layer_next.clCreateProgramWithIL(context, il, size, status);
  if (handle)
    layer_track(handle, context, FROM_ELSEWHERE)->reason = "it arrived as SPIR-V";
  return handle;
}

static cl_program create_built_in(cl_context context, cl_uint count, const cl_device_id *devices,
                                  const char *names, cl_int *status) {
  cl_program handle =
      layer_next.clCreateProgramWithBuiltInKernels(context, count, devices, names, status);
  if (handle)
    intercept_record_unverified(LAYER_API, names, "it is built into the device");
  return handle;
}

// Counts a kernel that is about to be made, so that no build replaces `loaded` meanwhile.
static cl_program reserve_kernel(LayerProgram *program) {
  layer_lock();
  program->kernels++;
  cl_program loaded = program->is_building ? NULL : program->loaded;
  layer_unlock();
  return loaded;
}

static cl_kernel track_kernel(LayerProgram *program, cl_kernel handle) {
  if (!handle)
    return NULL;
  LayerKernel *kernel = mem_zeroed(sizeof *kernel);
  *kernel = (LayerKernel){handle, program, 1};
  layer_lock();
  program->kernels++;
  *(void **)tsearch(kernel, &kernels, compare_handles) = kernel;
  layer_unlock();
  return handle;
}

void layer_record_unverified(cl_program handle, const char *reason) {
  LayerProgram *program = layer_find(handle);
  layer_lock();
  if (program)
    program->is_listed = true;
  layer_unlock();
  size_t size = 0;
  layer_next.clGetProgramInfo(handle, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  char *names = mem_zeroed(size + 1);
  layer_next.clGetProgramInfo(handle, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
  intercept_record_unverified(LAYER_API, *names ? names : NULL, reason);
  free(names);
}

// Some drivers make kernels from a binary that was never built.
static void list_if_unlisted(cl_program handle) {
  const LayerProgram *program = layer_find(handle);
  layer_lock();
  bool is_unlisted = program && !program->is_listed;
  layer_unlock();
  if (is_unlisted)
    layer_record_unverified(handle, program->reason);
}

static cl_kernel create_kernel(cl_program handle, const char *name, cl_int *status) {
  LayerProgram *program = layer_find_ours(handle);
  if (!program) {
    cl_kernel kernel = layer_next.clCreateKernel(handle, name, status);
    if (kernel)
      list_if_unlisted(handle);
    return kernel;
  }
  cl_program loaded = reserve_kernel(program);
  if (!loaded && status)
    *status = CL_INVALID_PROGRAM_EXECUTABLE;
  cl_kernel kernel =
      loaded ? track_kernel(program, layer_next.clCreateKernel(loaded, name, status)) : NULL;
  drop(program, &program->kernels);
  return kernel;
}

static cl_int create_kernels(cl_program handle, cl_uint room, cl_kernel *made, cl_uint *count) {
  LayerProgram *program = layer_find_ours(handle);
  if (!program) {
    cl_int status = layer_next.clCreateKernelsInProgram(handle, room, made, count);
    if (status == CL_SUCCESS)
      list_if_unlisted(handle);
    return status;
  }
  cl_program loaded = reserve_kernel(program);
  cl_uint found = 0;
  cl_int status = loaded ? layer_next.clCreateKernelsInProgram(loaded, room, made, &found)
                         : CL_INVALID_PROGRAM_EXECUTABLE;
  for (cl_uint i = 0; status == CL_SUCCESS && made && i < found; i++)
    track_kernel(program, made[i]);
  if (status == CL_SUCCESS && count)
    *count = found;
  drop(program, &program->kernels);
  return status;
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *status) {
  LayerProgram *program = layer_program_of(original);
  cl_kernel clone = layer_next.clCloneKernel(original, status);
  return program ? track_kernel(program, clone) : clone;
}

static cl_int retain_kernel(cl_kernel handle) {
  LayerKernel *kernel = find(&kernels, handle);
  layer_lock();
  if (kernel)
    kernel->references++;
  layer_unlock();
  return layer_next.clRetainKernel(handle);
}

// It leaves the tree first, since another thread's new kernel may get its address.
static cl_int release_kernel(cl_kernel handle) {
  LayerKernel *kernel = find(&kernels, handle);
  layer_lock();
  bool is_last = kernel && --kernel->references == 0;
  if (is_last)
    tdelete(kernel, &kernels, compare_handles);
  layer_unlock();
  cl_int status = layer_next.clReleaseKernel(handle);
  if (is_last) {
    drop(kernel->program, &kernel->program->kernels);
    free(kernel);
  }
  return status;
}

void layer_add_programs(cl_icd_dispatch *table) {
  pthread_atfork(layer_lock, layer_unlock, layer_unlock);
  table->clCreateProgramWithSource = create_with_source;
  table->clCreateProgramWithBinary = create_with_binary;
  table->clCreateProgramWithIL = create_with_il;
  table->clCreateProgramWithBuiltInKernels = create_built_in;
  table->clRetainProgram = retain_program;
  table->clReleaseProgram = layer_release;
  table->clCreateKernel = create_kernel;
  table->clCreateKernelsInProgram = create_kernels;
  table->clCloneKernel = clone_kernel;
  table->clRetainKernel = retain_kernel;
  table->clReleaseKernel = release_kernel;
}
