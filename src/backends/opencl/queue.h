// What the files of OpenCL's Runtime share, and its entries by name.
#pragma once

#include "backends/opencl/pocl.h"

struct DeviceQueue {
  const Device *device;
  cl_context context;
  cl_command_queue commands;
  cl_event marker; // Of the wait for all work, while one is unfinished.
  bool calls_back; // The driver will tell when the present wait can end.
  bool has_epoch;
  cl_ulong epoch;
  // Of the buffers, images and samplers. A driver reuses the address of a released object, so only
  // a serial number tells that an argument is still the same.
  uint64_t last_serial;
};

struct DeviceModule {
  cl_program program;
  PoclProgram *pocl; // NULL where the driver needs no help with a launch.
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
WorkState opencl_poll(DeviceQueue *queue, DeviceTimer *timer, bool is_first, Error *error);
void opencl_close(DeviceQueue *queue);
bool opencl_read_timer(DeviceQueue *queue, DeviceTimer *timer, double *start, double *seconds,
                       Error *error);

DeviceFunction *opencl_find_function(DeviceQueue *queue, DeviceModule *module, const Symbol *symbol,
                                     size_t *max_group, Error *error);
Release opencl_release_function;
bool opencl_check_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                         const Arg *args, Error *error);
bool opencl_launch(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                   const Arg *args, DeviceTimer **timer, Error *error);

DeviceObject *opencl_make_image(DeviceQueue *queue, const ImageFormat *format, Error *error);
bool opencl_write_image(DeviceQueue *queue, DeviceObject *image, const void *host, Error *error);
bool opencl_read_image(DeviceQueue *queue, DeviceObject *image, void *host, Error *error);
DeviceObject *opencl_make_sampler(DeviceQueue *queue, const SamplerSettings *settings,
                                  Error *error);
Release opencl_release_object;
