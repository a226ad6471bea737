// OpenCL's images and samplers.
#include "backends/opencl/queue.h"

static const size_t origin[3] = {0};

static cl_image_format to_opencl(const ImageFormat *format) {
  static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
  // Plain, then normalized.
  static const cl_channel_type types[SCALAR_COUNT][2] = {
      [SCALAR_F16] = {CL_HALF_FLOAT},
      [SCALAR_F32] = {CL_FLOAT},
      [SCALAR_I8] = {CL_SIGNED_INT8, CL_SNORM_INT8},
      [SCALAR_I16] = {CL_SIGNED_INT16, CL_SNORM_INT16},
      [SCALAR_I32] = {CL_SIGNED_INT32},
      [SCALAR_U8] = {CL_UNSIGNED_INT8, CL_UNORM_INT8},
      [SCALAR_U16] = {CL_UNSIGNED_INT16, CL_UNORM_INT16},
      [SCALAR_U32] = {CL_UNSIGNED_INT32},
  };
  return (cl_image_format){orders[format->channels], types[format->scalar][format->normalized]};
}

static cl_mem_object_type type_of(const ImageFormat *format) {
  return format->dimensions == 1   ? CL_MEM_OBJECT_IMAGE1D
         : format->dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D
                                   : CL_MEM_OBJECT_IMAGE3D;
}

static bool is_supported(cl_context context, cl_mem_object_type type, cl_image_format wanted) {
  cl_uint count = 0;
  clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, type, 0, NULL, &count);
  cl_image_format *formats = mem_zeroed(count * sizeof *formats);
  clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, type, count, formats, NULL);
  bool found = false;
  for (cl_uint i = 0; i < count && !found; i++)
    found = formats[i].image_channel_order == wanted.image_channel_order &&
            formats[i].image_channel_data_type == wanted.image_channel_data_type;
  free(formats);
  return found;
}

static bool check_format(const DeviceQueue *queue, const ImageFormat *format, Error *error) {
  // A 1-D image may be as wide as a 2-D one.
  static const cl_device_info flat[3] = {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT},
                              solid[3] = {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                          CL_DEVICE_IMAGE3D_MAX_DEPTH};
  static const char *const names[] = {"width", "height", "depth"};
  const size_t sizes[] = {format->width, format->height, format->depth};
  for (size_t d = 0; d < 3 && d < format->dimensions; d++) {
    size_t most = 0;
    clGetDeviceInfo(opencl_device_id(queue->device), (format->dimensions == 3 ? solid : flat)[d],
                    sizeof most, &most, NULL);
    if (sizes[d] > most)
      return FAIL(error, ERROR_LIMIT, "the %s of a %u-D image on %s may be %zu at most, not %zu",
                  names[d], format->dimensions, queue->device->id, most, sizes[d]);
  }
  return is_supported(queue->context, type_of(format), to_opencl(format)) ||
         FAIL(error, ERROR_UNAVAILABLE, "%s has no %u-D images with %u channels of %s%s",
              queue->device->id, format->dimensions, format->channels,
              format->normalized ? "normalized " : "", scalar_name(format->scalar));
}

static DeviceObject *wrap(DeviceQueue *queue, DeviceObject made) {
  DeviceObject *object = mem_zeroed(sizeof *object);
  *object = made;
  object->serial = ++queue->last_serial;
  return object;
}

DeviceObject *opencl_make_image(DeviceQueue *queue, const ImageFormat *format, Error *error) {
  if (!check_format(queue, format, error))
    return NULL;
  cl_image_format pixels = to_opencl(format);
  cl_image_desc shape = {.image_type = type_of(format),
                         .image_width = format->width,
                         .image_height = format->height,
                         .image_depth = format->depth};
  cl_int status = CL_SUCCESS;
  cl_mem image = clCreateImage(queue->context, CL_MEM_READ_WRITE, &pixels, &shape, NULL, &status);
  if (!opencl_check(status, "make the image", error))
    return NULL;
  return wrap(queue, (DeviceObject){.image = image,
                                    .region = {format->width, format->height, format->depth}});
}

bool opencl_write_image(DeviceQueue *queue, DeviceObject *image, const void *host, Error *error) {
  return opencl_check(clEnqueueWriteImage(queue->commands, image->image, CL_TRUE, origin,
                                          image->region, 0, 0, host, 0, NULL, NULL),
                      "write the image", error);
}

bool opencl_read_image(DeviceQueue *queue, DeviceObject *image, void *host, Error *error) {
  return opencl_check(clEnqueueReadImage(queue->commands, image->image, CL_TRUE, origin,
                                         image->region, 0, 0, host, 0, NULL, NULL),
                      "read the image", error);
}

DeviceObject *opencl_make_sampler(DeviceQueue *queue, const SamplerSettings *settings,
                                  Error *error) {
  static const cl_addressing_mode modes[] = {
      [ADDRESS_NONE] = CL_ADDRESS_NONE,
      [ADDRESS_CLAMP_TO_EDGE] = CL_ADDRESS_CLAMP_TO_EDGE,
      [ADDRESS_CLAMP] = CL_ADDRESS_CLAMP,
      [ADDRESS_REPEAT] = CL_ADDRESS_REPEAT,
      [ADDRESS_MIRRORED_REPEAT] = CL_ADDRESS_MIRRORED_REPEAT,
  };
  cl_int status = CL_SUCCESS;
  cl_sampler sampler =
      clCreateSampler(queue->context, settings->normalized, modes[settings->addressing],
                      settings->linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
  if (!opencl_check(status, "make the sampler", error))
    return NULL;
  return wrap(queue, (DeviceObject){.sampler = sampler});
}

void opencl_release_object(DeviceQueue *queue, void *handle) {
  (void)queue;
  DeviceObject *object = handle;
  if (object->image)
    clReleaseMemObject(object->image);
  else
    clReleaseSampler(object->sampler);
  free(object);
}
