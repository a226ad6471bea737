// OpenCL's Runtime, with its modules and memory.
#include "backends/opencl/queue.h"

static DeviceModule *load(DeviceQueue *queue, const LoadInput *input, Error *error) {
  DeviceModule loaded = {0};
  loaded.program = pocl_load_program(queue->context, queue->device, input, &loaded.pocl, error);
  if (!loaded.program)
    return NULL;
  DeviceModule *module = mem_zeroed(sizeof *module);
  *module = loaded;
  return module;
}

static void unload(DeviceQueue *queue, void *handle) {
  (void)queue;
  DeviceModule *module = handle;
  clReleaseProgram(module->program);
  pocl_program_free(module->pocl);
  free(module);
}

static DeviceMemory *wrap(DeviceQueue *queue, cl_mem buffer) {
  DeviceMemory *memory = mem_zeroed(sizeof *memory);
  *memory = (DeviceMemory){.buffer = buffer, .serial = ++queue->last_serial};
  return memory;
}

static DeviceMemory *create(DeviceQueue *queue, cl_mem_flags flags, size_t size, Error *error) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(queue->context, CL_MEM_READ_WRITE | flags, size, NULL, &status);
  return opencl_check(status, "allocate a buffer", error) ? wrap(queue, buffer) : NULL;
}

static DeviceMemory *allocate(DeviceQueue *queue, size_t size, Error *error) {
  return create(queue, 0, size, error);
}

static DeviceMemory *slice(DeviceQueue *queue, DeviceMemory *whole, size_t offset, size_t size,
                           Error *error) {
  cl_int status = CL_SUCCESS;
  cl_mem part = clCreateSubBuffer(whole->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){offset, size}, &status);
  return opencl_check(status, "slice a buffer", error) ? wrap(queue, part) : NULL;
}

static void release_memory(DeviceQueue *queue, void *handle) {
  DeviceMemory *memory = handle;
  if (memory->mapped) {
    clEnqueueUnmapMemObject(queue->commands, memory->buffer, memory->mapped, 0, NULL, NULL);
    clFinish(queue->commands);
  }
  clReleaseMemObject(memory->buffer);
  free(memory);
}

static DeviceMemory *allocate_pinned(DeviceQueue *queue, size_t size, void **host, Error *error) {
  DeviceMemory *memory = create(queue, CL_MEM_ALLOC_HOST_PTR, size, error);
  if (!memory)
    return NULL;
  cl_int status = CL_SUCCESS;
  *host = clEnqueueMapBuffer(queue->commands, memory->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                             0, size, 0, NULL, NULL, &status);
  if (!opencl_check(status, "map page-locked memory", error)) {
    release_memory(queue, memory);
    return NULL;
  }
  memory->mapped = *host;
  return memory;
}

static bool write_memory(DeviceQueue *queue, DeviceMemory *to, size_t offset, const void *host,
                         size_t size, Error *error) {
  return opencl_check(
      clEnqueueWriteBuffer(queue->commands, to->buffer, CL_TRUE, offset, size, host, 0, NULL, NULL),
      "write a buffer", error);
}

static bool read_memory(DeviceQueue *queue, DeviceMemory *from, size_t offset, void *host,
                        size_t size, Error *error) {
  return opencl_check(clEnqueueReadBuffer(queue->commands, from->buffer, CL_TRUE, offset, size,
                                          host, 0, NULL, NULL),
                      "read a buffer", error);
}

static bool copy(DeviceQueue *queue, DeviceMemory *to, size_t to_offset, DeviceMemory *from,
                 size_t from_offset, size_t size, DeviceTimer **timer, Error *error) {
  return opencl_check(clEnqueueCopyBuffer(queue->commands, from->buffer, to->buffer, from_offset,
                                          to_offset, size, 0, NULL, opencl_event_slot(timer)),
                      "copy a buffer", error);
}

static bool fill(DeviceQueue *queue, DeviceMemory *to, size_t offset, size_t size,
                 const void *pattern, size_t pattern_size, DeviceTimer **timer, Error *error) {
  return opencl_check(clEnqueueFillBuffer(queue->commands, to->buffer, pattern, pattern_size,
                                          offset, size, 0, NULL, opencl_event_slot(timer)),
                      "fill a buffer", error);
}

static void release_timer(DeviceQueue *queue, DeviceTimer *timer) {
  (void)queue;
  clReleaseEvent((cl_event)timer);
}

const Runtime opencl_runtime = {
    .has_local_arguments = true,
    .has_offsets = true,
    .most_pending = 8192, // A driver keeps every pending command in memory.
    .most_retired_bytes = (size_t)64 << 20,
    .close_seconds = 3,
    // PoCL may compile on its own threads at a launch, and crashes if the process exits under
    // it. Intel's runtime waits for its kernels when it is unloaded, even for one that never ends.
    .winds_down_at_exit = true,
    .open = opencl_open,
    .poll = opencl_poll,
    .close = opencl_close,
    .load = load,
    .unload = unload,
    .find_function = opencl_find_function,
    .release_function = opencl_release_function,
    .launch = opencl_launch,
    .check_launch = opencl_check_launch,
    .allocate = allocate,
    .slice = slice,
    .release_memory = release_memory,
    .write = write_memory,
    .read = read_memory,
    .copy = copy,
    .fill = fill,
    .allocate_pinned = allocate_pinned,
    .read_timer = opencl_read_timer,
    .release_timer = release_timer,
    .make_image = opencl_make_image,
    .write_image = opencl_write_image,
    .read_image = opencl_read_image,
    .make_sampler = opencl_make_sampler,
    .release_object = opencl_release_object,
};
