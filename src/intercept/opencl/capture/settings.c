#include "intercept/opencl/capture/capturing.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

cl_icd_dispatch uncaptured;

typedef struct {
  bool is_set, is_svm;
  size_t size;
  Text bytes; // Empty if the application passed NULL.
} Setting;

typedef struct {
  cl_kernel kernel;
  LIST(Setting) arguments;
  bool reaches_svm;
} KernelSettings;

// Only the driver knows when a kernel ends, so an entry stays until another has the same handle.
static void *tree;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_kernels(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const KernelSettings *)left)->kernel;
  uintptr_t b = (uintptr_t)((const KernelSettings *)right)->kernel;
  return (a > b) - (a < b);
}

// OpenCL lets only one thread at a time set or launch a kernel, so the entry needs no lock.
static KernelSettings *settings_of(cl_kernel kernel) {
  KernelSettings *fresh = mem_zeroed(sizeof *fresh);
  fresh->kernel = kernel;
  pthread_mutex_lock(&lock);
  KernelSettings **node = tsearch(fresh, &tree, compare_kernels);
  if (!node)
    abort();
  KernelSettings *settings = *node;
  pthread_mutex_unlock(&lock);
  if (settings != fresh)
    free(fresh);
  return settings;
}

static cl_kernel forget(cl_kernel kernel) {
  KernelSettings *settings = settings_of(kernel);
  for (size_t i = 0; i < settings->arguments.count; i++)
    text_free(&settings->arguments.items[i].bytes);
  free(settings->arguments.items);
  *settings = (KernelSettings){.kernel = kernel};
  return kernel;
}

static Setting *remember(cl_kernel kernel, size_t index, size_t size, const void *value) {
  KernelSettings *settings = settings_of(kernel);
  while (settings->arguments.count <= index)
    (void)LIST_ADD(&settings->arguments);
  Setting *setting = &settings->arguments.items[index];
  text_free(&setting->bytes);
  *setting = (Setting){.is_set = true, .size = size};
  if (value)
    text_add_bytes(&setting->bytes, value, size);
  return setting;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
  cl_kernel kernel = uncaptured.clCreateKernel(program, name, status);
  return kernel ? forget(kernel) : NULL;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count) {
  cl_uint made = 0;
  count = count ? count : &made;
  cl_int status = uncaptured.clCreateKernelsInProgram(program, room, kernels, count);
  for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count && i < room; i++)
    forget(kernels[i]);
  return status;
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *status) {
  cl_kernel kernel = uncaptured.clCloneKernel(original, status);
  if (!kernel)
    return NULL;
  const KernelSettings *from = settings_of(original);
  settings_of(forget(kernel))->reaches_svm = from->reaches_svm;
  for (size_t i = 0; i < from->arguments.count; i++) {
    const Setting *setting = &from->arguments.items[i];
    Setting *copy = remember(kernel, i, setting->size, setting->bytes.data);
    copy->is_set = setting->is_set, copy->is_svm = setting->is_svm;
  }
  return kernel;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  cl_int status = uncaptured.clSetKernelArg(kernel, index, size, value);
  if (status == CL_SUCCESS)
    remember(kernel, index, size, value);
  return status;
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *address) {
  cl_int status = uncaptured.clSetKernelArgSVMPointer(kernel, index, address);
  if (status == CL_SUCCESS)
    remember(kernel, index, 0, NULL)->is_svm = address != NULL;
  return status;
}

static cl_int set_reach(cl_kernel kernel, cl_uint name, size_t size, const void *value) {
  cl_int status = uncaptured.clSetKernelExecInfo(kernel, name, size, value);
  if (status == CL_SUCCESS && name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
    settings_of(kernel)->reaches_svm = size > 0;
  return status;
}

void settings_install(cl_icd_dispatch *table) {
  table->clCreateKernel = create_kernel;
  table->clCreateKernelsInProgram = create_kernels;
  table->clCloneKernel = clone_kernel;
  table->clSetKernelArg = set_argument;
  table->clSetKernelArgSVMPointer = set_svm_argument;
  table->clSetKernelExecInfo = set_reach;
}

static bool locate(cl_mem memory, CapturePointer *pointer) {
  cl_mem parent = NULL;
  bool ok = uncaptured.clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                                          &parent, NULL) == CL_SUCCESS &&
            uncaptured.clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof(size_t), &pointer->start,
                                          NULL) == CL_SUCCESS &&
            uncaptured.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof(size_t), &pointer->size,
                                          NULL) == CL_SUCCESS;
  pointer->allocation = (uintptr_t)(parent ? parent : memory);
  pointer->target = pointer->start;
  return ok;
}

static void *handle_in(const Setting *setting) {
  void *handle = NULL;
  if (setting->bytes.size == sizeof handle)
    memcpy((void *)&handle, setting->bytes.data, sizeof handle);
  return handle;
}

static const char *add_buffer(GivenBuffer *given, Capture *capture) {
  if (given->memory && !locate(given->memory, &given->pointer))
    return "a buffer that the driver does not describe";
  capture_add_pointer(capture, given->memory ? &given->pointer : NULL);
  return NULL;
}

// Gives what the argument is, if that cannot be captured.
static const char *add_memory(const Setting *setting, bool is_image, Capture *capture,
                              GivenBuffers *buffers) {
  GivenBuffer given = {.memory = handle_in(setting)};
  const char *obstacle = (is_image ? objects_add_image : add_buffer)(&given, capture);
  for (size_t i = 0; i < buffers->count; i++)
    if (buffers->items[i].memory == given.memory)
      return obstacle;
  if (given.memory)
    *LIST_ADD(buffers) = given;
  return obstacle;
}

// The same.
static const char *add_argument(const Setting *setting, const Param *param, Capture *capture,
                                GivenBuffers *buffers) {
  if (!setting || !setting->is_set)
    return "not set, or set through a vendor's extension";
  if (setting->is_svm)
    return "a pointer to shared virtual memory";
  switch (param->kind) {
  case PARAM_BUFFER:
  case PARAM_IMAGE:
    return add_memory(setting, param->kind == PARAM_IMAGE, capture, buffers);
  case PARAM_LOCAL:
    capture_add_local(capture, setting->size);
    return NULL;
  case PARAM_VALUE:
    if (!setting->bytes.size || (param->type_name && strcmp(param->type_name, "queue_t") == 0))
      return "a queue, or has no value";
    capture_add_value(capture, setting->bytes.data, setting->size);
    return NULL;
  case PARAM_SAMPLER:
    return objects_add_sampler(handle_in(setting), capture);
  default:
    return "of a kind that the driver does not tell";
  }
}

void settings_describe(cl_kernel kernel, const Symbol *symbol, Capture *capture,
                       GivenBuffers *buffers) {
  const KernelSettings *settings = settings_of(kernel);
  if (settings->reaches_svm)
    capture_refuse(capture, "it reaches shared virtual memory through clSetKernelExecInfo");
  for (size_t i = 0; i < symbol->params.count; i++) {
    const Setting *setting = i < settings->arguments.count ? &settings->arguments.items[i] : NULL;
    const char *obstacle = add_argument(setting, &symbol->params.items[i], capture, buffers);
    if (obstacle)
      capture_refuse(capture, "argument %zu is %s", i + 1, obstacle);
  }
}
