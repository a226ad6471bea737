// What the files of OpenCL's Runtime share, and its entries by name.
#ifndef GPULUA_BACKENDS_OPENCL_QUEUE_H
#define GPULUA_BACKENDS_OPENCL_QUEUE_H

#include "backends/opencl/opencl.h"

// One of these is set.
typedef struct {
  cl_mem memory;
  cl_kernel kernel;
  cl_program program;
} Retired;

struct DeviceQueue {
  const Device *device;
  cl_context context;
  cl_command_queue commands;
  size_t pending;        // Commands queued since the last finish.
  bool was_abandoned;    // The last wait was given up.
  LIST(Retired) retired; // To release once nothing is pending.
  size_t retired_bytes;
  bool has_epoch;
  cl_ulong epoch;
  // Of the buffers, images and samplers. A driver reuses the address of a released object, so only
  // a serial number tells that an argument is still the same.
  uint64_t last_serial;
};

struct DeviceMemory {
  cl_mem buffer;
  uint64_t serial;
  void *mapped; // Of pinned memory.
};

struct DeviceObject {
  cl_mem image;
  cl_sampler sampler;
  uint64_t serial;
  size_t region[3];
};

// A DeviceTimer is the cl_event itself.
static inline cl_event *opencl_event_slot(DeviceTimer **timer) {
  return (cl_event *)timer;
}

DeviceQueue *opencl_open(const Device *device, Error *error);
bool opencl_finish(DeviceQueue *queue, Error *error);
void opencl_close(DeviceQueue *queue);
// Releases an object as soon as nothing is pending. Before that, NVIDIA's driver would
// wait for the work that uses it, deaf to Ctrl-C.
void opencl_retire(DeviceQueue *queue, Retired object);
// Comes before making an object, and waits if much has been retired.
bool opencl_reclaim(DeviceQueue *queue, Error *error);
bool opencl_read_timer(DeviceQueue *queue, DeviceTimer *timer, double *start, double *seconds,
                       Error *error);

// Comes before each command that does not block. A driver keeps every pending command in memory,
// so a script that runs far ahead of its device is made to wait.
static inline bool opencl_make_room(DeviceQueue *queue, Error *error) {
  const size_t most_pending = 8192;
  if (queue->pending >= most_pending && !opencl_finish(queue, error))
    return false;
  queue->pending++;
  return true;
}

DeviceFunction *opencl_find_function(DeviceQueue *queue, DeviceModule *module, const Symbol *symbol,
                                     size_t *max_group, Error *error);
void opencl_release_function(DeviceQueue *queue, DeviceFunction *function);
bool opencl_check_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                         const Arg *args, Error *error);
bool opencl_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                   const Arg *args, DeviceTimer **timer, Error *error);

DeviceObject *opencl_make_image(DeviceQueue *queue, const ImageFormat *format, Error *error);
bool opencl_write_image(DeviceQueue *queue, DeviceObject *image, const void *host, Error *error);
bool opencl_read_image(DeviceQueue *queue, DeviceObject *image, void *host, Error *error);
DeviceObject *opencl_make_sampler(DeviceQueue *queue, const SamplerSettings *settings,
                                  Error *error);
void opencl_release_object(DeviceQueue *queue, DeviceObject *object);

#endif
