// Images and samplers, as the settings that ctx:image and ctx:sampler take.
#include "intercept/opencl/capture/capturing.h"

#include <stdio.h>

#define SETTINGS_BYTES 160

static const struct {
  cl_channel_type code;
  ScalarType scalar;
  bool is_normalized;
} channel_types[] = {
    {CL_HALF_FLOAT, SCALAR_F16, false},     {CL_FLOAT, SCALAR_F32, false},
    {CL_SIGNED_INT8, SCALAR_I8, false},     {CL_SNORM_INT8, SCALAR_I8, true},
    {CL_SIGNED_INT16, SCALAR_I16, false},   {CL_SNORM_INT16, SCALAR_I16, true},
    {CL_UNSIGNED_INT8, SCALAR_U8, false},   {CL_UNORM_INT8, SCALAR_U8, true},
    {CL_UNSIGNED_INT16, SCALAR_U16, false}, {CL_UNORM_INT16, SCALAR_U16, true},
    {CL_SIGNED_INT32, SCALAR_I32, false},   {CL_UNSIGNED_INT32, SCALAR_U32, false},
};

const char *objects_add_image(GivenBuffer *given, Capture *capture) {
  cl_mem image = given->memory, parent = NULL;
  cl_mem_object_type shape = 0;
  uncaptured.clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof shape, &shape, NULL);
  if (shape != CL_MEM_OBJECT_IMAGE2D)
    return "a pipe, or an image that is not 2-D";
  uncaptured.clGetMemObjectInfo(image, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), (void *)&parent,
                                NULL);
  if (parent)
    return "an image over another object's memory";
  cl_image_format format = {0};
  uncaptured.clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
  uncaptured.clGetImageInfo(image, CL_IMAGE_WIDTH, sizeof(size_t), &given->width, NULL);
  uncaptured.clGetImageInfo(image, CL_IMAGE_HEIGHT, sizeof(size_t), &given->height, NULL);
  cl_channel_order order = format.image_channel_order;
  size_t channels = order == CL_R ? 1 : order == CL_RG ? 2 : order == CL_RGBA ? 4 : 0, row = 0;
  while (row < COUNT_OF(channel_types) && channel_types[row].code != format.image_channel_data_type)
    row++;
  if (!channels || row == COUNT_OF(channel_types))
    return "an image with packed channels, or others than R, RG or RGBA";
  ScalarType type = channel_types[row].scalar;
  given->pointer.allocation = (uintptr_t)image;
  given->pointer.size = given->width * given->height * channels * scalar_size(type);
  char settings[SETTINGS_BYTES];
  snprintf(settings, sizeof settings,
           "{\"type\": \"%s\", \"width\": %zu, \"height\": %zu, \"channels\": %zu, "
           "\"normalized\": %s}",
           scalar_name(type), given->width, given->height, channels,
           channel_types[row].is_normalized ? "true" : "false");
  capture_add_object(capture, settings, &given->pointer);
  return NULL;
}

const char *objects_add_sampler(cl_sampler sampler, Capture *capture) {
  // In the order of OpenCL's numbers.
  static const char *const modes[] = {"none", "clamp_to_edge", "clamp", "repeat",
                                      "mirrored_repeat"};
  cl_uint mode = 0, filter = 0, is_normalized = 0;
  uncaptured.clGetSamplerInfo(sampler, CL_SAMPLER_ADDRESSING_MODE, sizeof mode, &mode, NULL);
  uncaptured.clGetSamplerInfo(sampler, CL_SAMPLER_FILTER_MODE, sizeof filter, &filter, NULL);
  uncaptured.clGetSamplerInfo(sampler, CL_SAMPLER_NORMALIZED_COORDS, sizeof is_normalized,
                              &is_normalized, NULL);
  if (mode - CL_ADDRESS_NONE >= COUNT_OF(modes))
    return "a sampler that the driver does not describe";
  char settings[SETTINGS_BYTES];
  snprintf(settings, sizeof settings,
           "{\"addressing\": \"%s\", \"filter\": \"%s\", \"normalized\": %s}",
           modes[mode - CL_ADDRESS_NONE], filter == CL_FILTER_LINEAR ? "linear" : "nearest",
           is_normalized ? "true" : "false");
  capture_add_object(capture, settings, NULL);
  return NULL;
}
