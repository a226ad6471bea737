// OpenCL's kernels and their launches.
#include "backends/opencl/queue.h"

#include <inttypes.h>
#include <string.h>

#define WIDE_GROUP 256

// What a parameter was last set to: a value's bytes, or an object's serial number.
typedef struct {
  bool is_set;
  ArgKind kind;
  size_t size;
  uint64_t bits;
} Setting;

struct DeviceFunction {
  cl_kernel kernel;
  PoclProgram *pocl; // Its module's.
  const Symbol *symbol;
  size_t max_group;
  size_t required_group[3]; // All 0 unless the source has reqd_work_group_size.
  cl_ulong declared_local;
  Setting settings[];
};

DeviceFunction *opencl_find_function(DeviceQueue *queue, DeviceModule *module, const Symbol *symbol,
                                     size_t *max_group, Error *error) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(module->program, symbol->lowered, &status);
  if (!opencl_check(status, "make the kernel", error))
    return NULL;
  DeviceFunction *function = mem_zeroed(sizeof *function + symbol->params.count * sizeof(Setting));
  function->kernel = kernel;
  function->pocl = module->pocl;
  function->symbol = symbol;
  cl_device_id id = opencl_device_id(queue->device);
  *max_group = queue->device->max_group;
  // NVIDIA may answer 256 for a kernel that runs in larger groups, and cleanly refuses a launch
  // that really is too large.
  if (!starts_with(queue->device->vendor, "NVIDIA"))
    clGetKernelWorkGroupInfo(kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof *max_group, max_group,
                             NULL);
  function->max_group = *max_group;
  clGetKernelWorkGroupInfo(kernel, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                           sizeof function->required_group, function->required_group, NULL);
  clGetKernelWorkGroupInfo(kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof function->declared_local,
                           &function->declared_local, NULL);
  return function;
}

void opencl_release_function(DeviceQueue *queue, void *function) {
  (void)queue;
  clReleaseKernel(((DeviceFunction *)function)->kernel);
  free(function);
}

// Only values of the two usual sizes are remembered; others give a setting that is not set.
static Setting setting_of(const Arg *arg) {
  Setting setting = {.is_set = true, .kind = arg->kind, .size = arg->size};
  if (arg->kind == ARG_MEMORY)
    setting.bits = arg->memory ? arg->memory->serial : 0;
  else if (arg->kind == ARG_OBJECT)
    setting.bits = arg->object->serial;
  else if (arg->kind == ARG_VALUE && arg->size == sizeof(uint32_t))
    setting.bits = *(const uint32_t *)memcpy(&(uint32_t){0}, arg->value, sizeof(uint32_t));
  else if (arg->kind == ARG_VALUE && arg->size == sizeof(uint64_t))
    setting.bits = *(const uint64_t *)memcpy(&(uint64_t){0}, arg->value, sizeof(uint64_t));
  else if (arg->kind == ARG_VALUE)
    setting.is_set = false;
  return setting;
}

static cl_int pass(cl_kernel kernel, cl_uint index, const Arg *arg) {
  if (arg->kind == ARG_VALUE || arg->kind == ARG_LOCAL)
    return clSetKernelArg(kernel, index, arg->size, arg->kind == ARG_VALUE ? arg->value : NULL);
  if (arg->kind == ARG_OBJECT && arg->object->sampler)
    return clSetKernelArg(kernel, index, sizeof(cl_sampler), &arg->object->sampler);
  cl_mem memory = arg->kind == ARG_OBJECT ? arg->object->image
                  : arg->memory           ? arg->memory->buffer
                                          : NULL;
  return clSetKernelArg(kernel, index, sizeof(cl_mem), &memory);
}

// Only the driver knows the size of a struct or of a typedef.
static bool refuse_argument(const Symbol *symbol, size_t index, const Arg *arg, cl_int status,
                            Error *error) {
  const char *name = symbol->params.items[index].name;
  char *action = mem_format("pass %zu bytes as argument %zu%s%s%s of kernel %s",
                            arg->size ? arg->size : sizeof(cl_mem), index + 1, name ? " (" : "",
                            name ? name : "", name ? ")" : "", symbol->name);
  opencl_check(status, action, error);
  free(action);
  if (status != CL_OUT_OF_RESOURCES && status != CL_OUT_OF_HOST_MEMORY)
    error->kind = ERROR_USAGE;
  return false;
}

static bool set_arguments(const DeviceQueue *queue, DeviceFunction *function, const Arg *args,
                          Error *error) {
  uint64_t local = function->declared_local;
  for (size_t i = 0; i < function->symbol->params.count; i++) {
    if (args[i].kind == ARG_OBJECT && !args[i].object)
      continue;
    Setting now = setting_of(&args[i]), *last = &function->settings[i];
    local += now.kind == ARG_LOCAL ? now.size : 0;
    if (last->is_set && last->kind == now.kind && last->size == now.size && last->bits == now.bits)
      continue;
    last->is_set = false;
    cl_int status = pass(function->kernel, (cl_uint)i, &args[i]);
    if (status != CL_SUCCESS)
      return refuse_argument(function->symbol, i, &args[i], status, error);
    *last = now;
  }
  return local <= queue->device->shared_bytes ||
         FAIL(error, ERROR_LIMIT,
              "kernel %s would use %" PRIu64 " bytes of shared memory with its own __local "
              "variables, and %s has %" PRIu64,
              function->symbol->name, local, queue->device->id, queue->device->shared_bytes);
}

static bool check_required_group(const DeviceFunction *function, const Range *range, Error *error) {
  const size_t *required = function->required_group;
  for (size_t i = 0; required[0] && i < 3; i++)
    if ((range->group[0] && range->group[i] != required[i]) || range->global[i] % required[i] != 0)
      return FAIL(error, ERROR_USAGE, "kernel %s requires whole groups of { %zu, %zu, %zu }",
                  function->symbol->name, required[0], required[1], required[2]);
  return true;
}

// NVIDIA's PTX reads the offset from %envreg3, as a signed 32-bit number. The whole range is held
// to that, since nothing says what else the driver adds to the register.
static bool check_offset(const Device *device, const Range *range, Error *error) {
  for (size_t i = 0; i < 3 && starts_with(device->vendor, "NVIDIA"); i++)
    if (range->offset[i] > 0 && range->offset[i] + range->global[i] - 1 > INT32_MAX)
      return FAIL(error, ERROR_LIMIT, "with an offset, each global id on %s must be below 2^31",
                  device->id);
  return true;
}

static bool refuse_launch(const DeviceFunction *function, cl_int status, Error *error) {
  bool too_large = status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES;
  char *action = mem_format("launch kernel %s%s", function->symbol->name,
                            too_large ? ", whose groups may be too large for the device" : "");
  opencl_check(status, action, error);
  free(action);
  return false;
}

// Leaves `group` all 0 for the driver to choose. PoCL counts groups in 32 bits, and crashes past
// that; so a launch that could have so many gets its group here, and is refused if it still has.
static bool choose_group(const DeviceFunction *function, const Range *range, size_t group[3],
                         Error *error) {
  memcpy(group, range->group[0] ? range->group : function->required_group, sizeof range->group);
  size_t items = range->global[0] * range->global[1] * range->global[2];
  if (items <= UINT32_MAX)
    return true;
  if (!group[0]) {
    group[0] = function->max_group < WIDE_GROUP ? function->max_group : WIDE_GROUP;
    group[1] = group[2] = 1;
    while (range->global[0] % group[0] != 0)
      group[0]--;
  }
  size_t groups = items / (group[0] * group[1] * group[2]);
  return groups <= UINT32_MAX ||
         FAIL(error, ERROR_LIMIT, "an OpenCL launch must have fewer than 2^32 groups, not %zu",
              groups);
}

static bool prepare(const DeviceQueue *queue, DeviceFunction *function, const Range *range,
                    const Arg *args, size_t group[3], Error *error) {
  return check_required_group(function, range, error) &&
         (!range->has_offset || check_offset(queue->device, range, error)) &&
         choose_group(function, range, group, error) &&
         set_arguments(queue, function, args, error) &&
         (!function->pocl || pocl_prepare_launch(function->pocl, function->kernel, function->symbol,
                                                 range, group, error));
}

bool opencl_check_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                         const Arg *args, Error *error) {
  size_t group[3];
  return prepare(queue, function, range, args, group, error);
}

bool opencl_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                   const Arg *args, DeviceTimer **timer, Error *error) {
  size_t group[3];
  if (!prepare(queue, function, range, args, group, error))
    return false;
  cl_int status =
      clEnqueueNDRangeKernel(queue->commands, function->kernel, range->dimensions,
                             range->has_offset ? range->offset : NULL, range->global,
                             group[0] ? group : NULL, 0, NULL, opencl_event_slot(timer));
  return status == CL_SUCCESS || refuse_launch(function, status, error);
}
